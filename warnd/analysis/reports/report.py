"""A report, built block by block. All text is escaped; the page asks nothing of any host."""

import re
from base64 import b64encode
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from warnd.charts.colours import style_sheet
from warnd.core.numbers import number, write_results
from warnd.core.template_cache import TemplateCache


class Headline(NamedTuple):
    """A figure set large at the head of a report."""

    value: str
    label: str
    detail: str = ""


class Report:
    """A page of headings, text, tables and images, in the order in which they are added.

    In text, bullets, notes and warnings, words between backticks are set as code.
    """

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title, self.subtitle = title, subtitle
        self.images: list[tuple[bytes, str, str]] = []  # each with its media type and caption
        self._blocks: list[Markup] = []
        self._sections: list[str] = []

    def heading(self, text: str, level: int = 2) -> None:
        """Add a heading. Level 2 starts a section, which the table of contents lists."""
        if level == 2:
            self._sections.append(text)
            self._add("section", text, len(self._sections))
        else:
            self._add("subheading", text)

    def headlines(self, *figures: Headline) -> None:
        """Add a row of large figures."""
        self._add("headlines", figures)

    def text(self, paragraph: str) -> None:
        """Add a paragraph."""
        self._add("text", _prose(paragraph))

    def bullets(self, items: Iterable[str]) -> None:
        """Add a bulleted list."""
        self._add("bullets", list(map(_prose, items)))

    def code(self, text: str) -> None:
        """Add text in a fixed-width font, with its line breaks kept."""
        self._add("code", text)

    def note(self, text: str) -> None:
        """Add a remark in a box."""
        self._add("aside", _prose(text), "note")

    def warning(self, text: str) -> None:
        """Add a caveat in an amber box."""
        self._add("aside", _prose(text), "warning")

    def table(
        self,
        columns: Sequence[str],
        rows: Iterable[Sequence[Any]],
        caption: str = "",
        highlight: Collection[int] = (),
    ) -> None:
        """Add a table. `highlight` holds the positions of the rows to set in bold."""
        cells = [[_cell(value) for value in row] for row in rows]
        numeric = [all(_is_figure(row[place]) for row in cells) for place in range(len(columns))]
        self._add("table", columns, cells, numeric, caption, highlight)

    def records(
        self, rows: Iterable[Mapping[Any, Any]], caption: str = "", highlight: Collection[int] = ()
    ) -> None:
        """Add a table whose columns are the keys of its rows."""
        rows = list(rows)
        columns = list(dict.fromkeys(key for row in rows for key in row))
        self.table(columns, [[row.get(key) for key in columns] for row in rows], caption, highlight)

    def fields(
        self,
        headings: Mapping[str, str],
        rows: Iterable[Mapping[str, Any]],
        caption: str = "",
        highlight: Collection[int] = (),
    ) -> None:
        """Add a table of some keys of its rows, each under its heading."""
        cells = [[row[key] for key in headings] for row in rows]
        self.table(list(headings.values()), cells, caption, highlight)

    def image(self, content: bytes, media_type: str, caption: str) -> None:
        """Add a picture, which is embedded in the page."""
        self.images.append((content, media_type, caption))
        self._add("image", f"data:{media_type};base64,{b64encode(content).decode()}", caption)

    def markup(self, html: Markup) -> None:
        """Add what another autoescaped template made. A plain string is shown as text."""
        self._blocks.append(escape(html))

    @contextmanager
    def details(self, summary: str) -> Iterator[None]:
        """Fold away what is added inside the block, until the reader opens it."""
        start = len(self._blocks)
        yield
        inside = self._blocks[start:]
        del self._blocks[start:]
        self._add("details", summary, inside)

    def departures(self, changes: Iterable[str], as_published: bool = False) -> None:
        """Add the list of what a study does otherwise than its paper."""
        if as_published:
            self.note("This run follows the paper as published (--as-published).")
            return
        self.heading("Departures from the paper")
        self.bullets(changes)
        self.text("Run with --as-published to follow the paper to the letter.")

    def html(self) -> str:
        """Render the whole page."""
        page = _templates().get_template("page.html")
        return page.render(
            report=self, blocks=self._blocks, sections=self._sections, shared_css=style_sheet()
        )

    def write(self, folder: Path, results: Any) -> Path:
        """Write `report.html` and `results.json`, and give the path of the first."""
        folder.mkdir(parents=True, exist_ok=True)
        write_results(folder / "results.json", results)
        path = folder / "report.html"
        path.write_text(self.html(), encoding="utf-8")
        return path

    def _add(self, block: str, *contents: Any) -> None:
        macro = getattr(_templates().get_template("blocks.html").module, block)
        self._blocks.append(macro(*contents))


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("warnd.analysis.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=TemplateCache(__file__),
    )


def _prose(text: str) -> Markup:
    """Escape text, and set what stands between backticks as code."""
    return Markup(re.sub(r"`([^`<>]+)`", r"<code>\1</code>", str(escape(text))))


def _cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if value is None or isinstance(value, float | int | np.floating | np.integer):
        return number(value)
    return value if isinstance(value, str) else str(value)


def _is_figure(cell: str) -> bool:
    """Say whether a cell is short and starts like a number, as "12%" and "0.7 to 0.9" do."""
    return cell == "inf" or (len(cell) <= 30 and not cell[:1].isalpha())
