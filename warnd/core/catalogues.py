"""Reading a language's gettext catalogue, and finding translations in it."""

from functools import cache


class Catalogue:
    """The translations of one language."""

    separators: dict[int, str] = {}

    def find(self, text: str, context: str | None = None, count: int = 1) -> str | None:
        """Give the translation of a text, if there is one."""
        return None

    def translate_filled(self, text: str) -> str:
        """Translate a text whose placeholders have been filled."""
        return text


@cache
def catalogue_of(language: str) -> Catalogue:
    """Read a shipped language's catalogue, once."""
    return Catalogue()
