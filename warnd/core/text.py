"""Turns of phrase that many parts need."""

import re
import unicodedata
from collections.abc import Sequence

from warnd.core.languages import N_

_NOT_A_LETTER = re.compile(r"[\W_]+")  # which takes in accents, once they stand apart
_UNSTROKED = str.maketrans("øłđħ\N{LATIN SMALL LETTER DOTLESS I}", "oldhi")


def one_line(text: str) -> str:
    """Make text fit for a subject line: no breaks and no control characters."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(text.split())


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 site" and "1,200 sites"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Sequence[str], most: int = 5) -> str:
    """List some names and count the rest, as in "km27, km31 and 12 more"."""
    shown, rest = ", ".join(names[:most]), len(names) - most
    return N_("%(names)s and %(count)s more", names=shown, count=f"{rest:,}") if rest > 0 else shown


def first_sentences(sentences: Sequence[str], most: int) -> list[str]:
    """Keep so many sentences, and add one that counts the rest."""
    rest = len(sentences) - most
    more = N_("And %(count)s more.", count=f"{rest:,}")
    return [*sentences[:most], more] if rest > 0 else list(sentences)


def folded(name: str) -> str:
    """Drop a name's case and spacing, so that "Monte Pennello" matches "MONTEPENNELLO"."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def searchable(text: str) -> str:
    """Keep only plain letters and digits, so that "sao sebastiao" matches "São-Sebastião"."""
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_UNSTROKED)
    return _NOT_A_LETTER.sub("", letters)


def storable(text: str) -> str:
    """Write out each byte of a file name that is not UTF-8, as in "citt\\xe0.csv"."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
