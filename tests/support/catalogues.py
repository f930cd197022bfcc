"""Bring the catalogues up to date with the marked texts: python -m tests.support.catalogues"""

import ast
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import read_po, write_po
from jinja2.ext import babel_extract

import warnd
from warnd.analysis.calibration.hazard_scores import general_formulas
from warnd.core.catalogues import LOCALE_FOLDER, STORED, fault_in
from warnd.core.languages import LANGUAGES
from warnd.core.levels import Level
from warnd.engine.rules.pack import load_pack, shipped_packs

SOURCE = Path(warnd.__file__).parent
TRANSLATED = [code for code in LANGUAGES if code != "en"]
_KEYWORDS = DEFAULT_KEYWORDS | {"lazy_gettext": None}
# What calibration calls its scores, beside the general score's own formulas.
_CALIBRATED = ["hazard", "mean_wetness_mm", "scale", "wetness_cos", "wetness_sin", "sub_daily"]
_CALIBRATED += ["local", "local_with_bursts", "local_with_soil", "factor"]


def marked_texts() -> Catalog:
    """Gather the marked texts of the code and the templates, and the shipped packs' words."""
    found = Catalog()
    for path in sorted(SOURCE.rglob("*.*")):
        if read := {".py": _in_code, ".txt": _in_template, ".html": _in_template}.get(path.suffix):
            where = [(path.relative_to(SOURCE).as_posix(), None)]
            for text, context, is_stored in read(path.read_bytes()):
                found.add(text, None, where, auto_comments=[STORED] * is_stored, context=context)
    for text in [*map(str, Level), "Actual", "Exercise", "Test", *_words_of_packs()]:
        found.add(text, None, auto_comments=[STORED])
    return found


def _in_template(content: bytes) -> Iterator[tuple]:
    options = {"trimmed": "true", "silent": "false", "extensions": "jinja2.ext.do"}
    for _, text, _, context in extract(babel_extract, BytesIO(content), _KEYWORDS, (), options):
        yield text, context, False


def _in_code(content: bytes) -> Iterator[tuple]:
    """Babel's own reader loses a marked text that is an argument of another."""
    for call in ast.walk(ast.parse(content if b"warnd.core.languages" in content else "")):
        if isinstance(call, ast.Call) and call.args and isinstance(call.args[0], ast.Constant):
            name, texts = ast.unparse(call.func), [getattr(a, "value", None) for a in call.args]
            if name in ("_", "N_"):
                yield texts[0], None, name == "N_"
            elif name == "ngettext":
                yield tuple(texts[:2]), None, False
            elif name == "pgettext":
                yield texts[1], texts[0], False


def _words_of_packs() -> Iterator[str]:
    for pack in map(load_pack, shipped_packs().values()):
        yield from pack.file.advice.model_dump().values()
        yield from map(pack.label, pack.formulas)
    yield from map(pack.label, [*general_formulas({True, False}), *_CALIBRATED])


def read_catalogue(language: str) -> Catalog:
    with (LOCALE_FOLDER / f"{language}.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def write_catalogue(language: str, catalogue: Catalog) -> None:
    with (LOCALE_FOLDER / f"{language}.po").open("wb") as file:
        write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)


def main() -> None:
    marked = marked_texts()
    for language in TRANSLATED:
        catalogue = read_catalogue(language)
        catalogue.update(marked, no_fuzzy_matching=True, update_creation_date=False)
        write_catalogue(language, catalogue)
        faulty = sum(bool(fault_in(entry)) for entry in catalogue if entry.id)
        print(f"{language}.po: {len(catalogue)} texts, {faulty} to translate or mend")


if __name__ == "__main__":
    main()
