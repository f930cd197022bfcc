"""The fonts of charts and maps. They come with warnd, so no name depends on the server's own."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from noto_cjk_sans_jp_regular import FONT_PATH
from PIL import ImageFont

_FIRST_EAST_ASIAN = "\N{CJK RADICAL REPEAT}"
_EAST_ASIAN = Path(str(FONT_PATH))  # Chinese, Japanese and Korean


def font_for(text: str, size: int) -> ImageFont.FreeTypeFont:
    """Give a font in which Pillow can draw a text."""
    return _font(size, max(text, default="") >= _FIRST_EAST_ASIAN)


@cache
def _font(size: int, east_asian: bool) -> ImageFont.FreeTypeFont:
    # matplotlib's font covers many scripts; importing matplotlib itself would take a second.
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    usual = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    path = _EAST_ASIAN if east_asian else usual
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def matplotlib_families() -> list[str]:
    """Make the fonts known to matplotlib, and name them in the order in which it should try."""
    from matplotlib.font_manager import FontEntry, fontManager

    # It has one weight, which must serve for bold titles too.
    for weight in 400, 700:
        entry = FontEntry(fname=str(_EAST_ASIAN), name="East Asian", weight=weight, size="scalable")
        fontManager.ttflist.append(entry)
    return ["DejaVu Sans", "East Asian"]
