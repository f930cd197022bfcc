"""Translating text and numbers into the reader's language, with gettext catalogues.

Text that is shown at once is marked with `_`. Text that is stored is marked with `N_`, kept in
English, and passed through `translated` when it is shown, as its readers are not yet known.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from warnd.core.catalogues import Catalogue, catalogue_of

LANGUAGES = {"en": "English", "es": "Español", "it": "Italiano", "pt": "Português"}

_language = ContextVar("language", default="en")


def shipped_language(tag: str | None) -> str | None:
    """Give the shipped language of a tag such as "pt" or "pt-BR", or None if there is none."""
    code = re.split("[-_]", tag or "")[0].lower()
    return code if code in LANGUAGES else None


@contextmanager
def in_language(tag: str | None) -> Iterator[None]:
    """Translate into a language within a block. One that is not shipped gives English."""
    token = _language.set(shipped_language(tag) or "en")
    try:
        yield
    finally:
        _language.reset(token)


def current_language() -> str:
    """Give the code of the language in use."""
    return _language.get()


def _catalogue() -> Catalogue:
    return catalogue_of(_language.get())


def gettext(text: str) -> str:
    """Translate a text. Its placeholders, such as `%(name)s`, are left to be filled."""
    return _catalogue().find(text) or text


def pgettext(context: str, text: str) -> str:
    """Translate a word that has other meanings elsewhere."""
    return _catalogue().find(text, context) or text


def ngettext(singular: str, plural: str, count: int) -> str:
    """Translate the form of a text that suits a count."""
    return _catalogue().find(singular, count=count) or (singular if count == 1 else plural)


_ = gettext


def N_(text: str, **values: object) -> str:
    """Mark a text for the catalogues, and leave it in English, with any `values` filled in."""
    return text % values if values else text


def translated(text: str) -> str:
    """Translate stored English that was made from marked texts. Any other stays as it is."""
    return _catalogue().translate_filled(str(text))


def decimal(number: object) -> str:
    """Give a number such as "1,234.5" the language's own separators."""
    return str(number).translate(_catalogue().separators)
