"""Reading a language's gettext catalogue, and finding translations in it.

The .po file is read as it is, so there is no compiled copy to go stale.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel.messages import Message

LOCALE_FOLDER = Path(__file__).parent.parent / "locale"
STORED = "stored"  # the comment on an entry that was marked with N_

_PLACEHOLDER = re.compile(r"%\((\w+)\)s")
_MARKUP = re.compile(r'<[^<>]*>|[<>&"]')
_CLAUSE_END = re.compile(r"(?<=[.;]) ")
_NUMBER = re.compile(r"-?\d[\d,]*(\.\d{1,4})?%?")  # not a coordinate, which is pasted into maps
_LEAST_TELLING = 15  # a text with fewer characters of its own could match by chance
# A placeholder's name may say what fills it: a number, a time, or a person's own words.
_VALUE_PATTERNS = dict.fromkeys(("n", "count"), r"\d[\d,.]*")
_VALUE_PATTERNS |= dict.fromkeys(("start", "end"), r"\d[^a-z]*:[^a-z]*")
_VERBATIM = {"name", "site", "gauge", "source", "who", "why"}


def forms_of(text: str | Iterable[str] | None) -> list[str]:
    """List an entry's one text, or its singular and plural."""
    return [text or ""] if text is None or isinstance(text, str) else list(text)


def fault_in(entry: "Message") -> str:
    """Say why an entry's translation cannot be used; blank if it can."""
    originals, translations = forms_of(entry.id), forms_of(entry.string)
    if entry.fuzzy or not all(translations) or len(translations) != len(originals):
        return "it is not translated"
    for original, translation in zip(originals, translations, strict=True):
        if _placeholders(translation) != _placeholders(original):
            return "its placeholders differ"
        if Counter(_MARKUP.findall(translation)) - Counter(_MARKUP.findall(original)):
            return "it adds markup"
    return ""


def _placeholders(text: str) -> set[str]:
    """Give a text's placeholders, and anything else that would be taken for one."""
    return set(re.findall(r"%(?:\(\w+\)s)?", text.replace("%%", "")))


class _StoredText:
    """A marked text, as a pattern that recognises it once its placeholders are filled."""

    def __init__(self, original: str, translation: str) -> None:
        self.original, self.translation = original, translation
        self.fixed = [part.replace("%%", "%") for part in _PLACEHOLDER.split(original)[::2]]
        self.longest, words = max(self.fixed, key=len), "".join(self.fixed)
        self.length, self.is_telling = len(words), len(words) >= _LEAST_TELLING or ":" in words

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """What it looks like when filled. A closing stop is no part of its last value."""
        names = _PLACEHOLDER.findall(self.original)
        groups = [f"(?P<{name}>{_VALUE_PATTERNS.get(name, '.+?')})" for name in names]
        ending = "" if self.fixed[-1] else "(?<![.;])"
        parts = zip(map(re.escape, self.fixed), [*groups, ending], strict=True)
        return re.compile("".join(fixed + group for fixed, group in parts))


class Catalogue:
    """The sound translations of one language. A faulty one is left out, and English stands."""

    def __init__(self, entries: Iterable["Message"] = (), point: str = ".", group: str = ","):
        sound = [entry for entry in entries if entry.id and not fault_in(entry)]
        self.separators = str.maketrans({".": point, ",": group})
        self._forms = {(e.context, forms_of(e.id)[0]): forms_of(e.string) for e in sound}
        self._stored = {str(e.id): str(e.string) for e in sound if STORED in e.auto_comments}
        self._match = lru_cache(4_096)(self._match_anew)  # most clauses recur at many sites

    def find(self, text: str, context: str | None = None, count: int = 1) -> str | None:
        """Give the translation of a text, if there is one."""
        forms = self._forms.get((context, text))
        return forms[0 if count == 1 else -1] if forms else None

    @cached_property
    def _by_clauses(self) -> dict[int, list[_StoredText]]:
        """The stored texts by their number of clauses, those with the most fixed text first."""
        found = defaultdict(list)
        texts = [_StoredText(*pair) for pair in self._stored.items()]
        for text in sorted(texts, key=lambda text: -text.length):
            found[len(_CLAUSE_END.split(text.original))].append(text)
        return dict(sorted(found.items(), reverse=True))

    def translate_filled(self, text: str) -> str:
        """Translate each run of sentences or clauses that is a marked text, filled in."""
        if not self._stored:
            return text
        clauses, done = _CLAUSE_END.split(text), []
        while clauses:
            # The stop in a name such as "S. Giovanni" makes one clause look like two.
            tries = [*((size, size) for size in self._by_clauses), (2, 1), (3, 1)]
            runs = ((n, self._run(" ".join(clauses[:n]), size)) for n, size in tries)
            taken, translation = next((run for run in runs if run[1]), (1, clauses[0]))
            done.append(translation)
            del clauses[:taken]
        return " ".join(done)

    def _run(self, text: str, size: int) -> str:
        """Translate some clauses, whose closing stop need not be part of the marked text."""
        bare = text.rstrip(".;")
        if whole := self._match(text, size):
            return whole
        found = self._match(bare, size)
        if not found and all(listed := [self._match(item, size) for item in bare.split(", ")]):
            found = ", ".join(listed)
        return found + text[len(bare) :] if found else ""

    def _match_anew(self, text: str, size: int = 1, is_value: bool = False) -> str:
        for stored in self._by_clauses.get(size, ()):
            if stored.longest not in text or not (match := stored.pattern.fullmatch(text)):
                continue
            if not (values := match.groupdict()):
                return stored.translation
            # An operator's own sentence must not be taken for "%(first)s and %(last)s".
            if is_value or stored.is_telling or all(map(self._is_plain, values.values())):
                own = {name: self._value(v) for name, v in values.items() if name not in _VERBATIM}
                return stored.translation % (values | own)
        return ""

    def _is_plain(self, value: str) -> bool:
        return value in self._stored or not any(map(str.islower, value))

    def _value(self, value: str) -> str:
        """Translate what filled a placeholder: a number, a marked text, or a list of names."""
        if _NUMBER.fullmatch(value):
            return value.translate(self.separators)
        listed = (self._match(item, is_value=True) or item for item in value.split(", "))
        return self._match(value, is_value=True) or ", ".join(listed)


@cache
def catalogue_of(language: str) -> Catalogue:
    """Read a shipped language's catalogue, once. One that cannot be read gives English."""
    if language == "en":
        return Catalogue()
    import structlog
    from babel.messages.pofile import read_po
    from babel.numbers import get_decimal_symbol, get_group_symbol

    try:
        with (LOCALE_FOLDER / f"{language}.po").open("rb") as file:
            entries = read_po(file, abort_invalid=True)
        return Catalogue(entries, get_decimal_symbol(language), get_group_symbol(language))
    except Exception as error:  # the alert must go out
        structlog.get_logger().error("a catalogue is damaged", language=language, fault=str(error))
        return Catalogue()
