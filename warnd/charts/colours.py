"""The colours of the mail, the console, the reports and the maps, each defined once.

Python code imports them from here. Web pages get them as CSS variables, from `style_sheet`.
"""

from colorsys import hls_to_rgb, rgb_to_hls
from functools import cache
from pathlib import Path

WHITE = "#ffffff"
INK = "#1c2733"  # text
MUTED = "#55616e"  # lesser text, and axes
LINE = "#e1e5ea"  # rules and grids
WASH = "#f1f4f7"  # the background of a box
FAINT = "#a9b4c0"  # points that are only context
NOTICE = "#34495e"  # the banner of a message that tells of no level
CAUTION = "#c9a24a"  # the bar beside a caveat

RAIN = "#2563a8"
FALLBACK_RAIN = "#9cc0e6"
GAP = "#e9e4da"

# By the level's name. Each is dark enough to be text on white, or to carry white text.
LEVEL_COLOURS = {"normal": "#2b6e46", "watch": "#a86400", "warning": "#b3261e", "unknown": MUTED}

# For the lines of one chart. After Okabe and Ito, so that colour-blind readers tell them apart.
SERIES = (RAIN, "#d55e00", "#009e73", "#b5639a", "#e69f00", "#56b4e9", MUTED, INK)

# Maps. Each scale runs from the least hazard to the most.
HEAT = ("#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#800026")
BAND_COLOURS = ("#ffeda0", "#feb24c", "#f03b20", "#800026")  # of `core.hazard_bands.BANDS`
RAIN_COLOURS = ("#c6e2f5", "#7dbbe6", "#3a8ad1", "#2151b5", "#4b1d95")
MAP_ROAD = "#857c70"  # a road that is no site, on a light or a dark page
RANGE_COLOURS = ("#f2f2f2", "#7b3294")  # inside and outside the range of the training data
REACH_COLOURS = {
    "further": "#f8e7b9",
    "upper": "#f2c14e",
    "median": "#e4702a",
    "lower": "#b3261e",
    "source": "#4a1210",
}
# The map in an earthquake's mail and report.
MAP_INK, MAP_MUTED, MAP_NO_DATA, MAP_EPICENTRE = "#1d2733", "#5c6876", "#e3e7ec", "#0b6aa2"


def rgb(colour: str) -> bytes:
    """Give the red, green and blue of a colour such as "#2563a8", each from 0 to 255."""
    return bytes.fromhex(colour.removeprefix("#"))


def shade(colour: str, lightness: float) -> str:
    """Give the same hue at another lightness, from 0 for black to 1 for white."""
    hue, _, saturation = rgb_to_hls(*(part / 255 for part in rgb(colour)))
    return "#" + bytes(round(255 * part) for part in hls_to_rgb(hue, lightness, saturation)).hex()


# For areas that touch, as on a map. The lower levels are paler, so that hue is not the only clue.
LEVEL_FILLS = {
    "normal": shade(LEVEL_COLOURS["normal"], 0.9),
    "watch": shade(LEVEL_COLOURS["watch"], 0.66),
    "warning": LEVEL_COLOURS["warning"],
}

# The variables of a web page. Each level also has a shade for text, and one to go behind that.
_LIGHT = {"ink": INK, "muted": MUTED, "line": LINE, "wash": WASH, "card": WHITE, "accent": RAIN}
_DARK = {
    "ink": shade(INK, 0.92),
    "muted": shade(MUTED, 0.68),
    "line": shade(INK, 0.23),
    "wash": shade(INK, 0.17),
    "card": shade(INK, 0.13),
    "accent": shade(RAIN, 0.72),
}
for _level, _colour in LEVEL_COLOURS.items():
    _LIGHT |= {_level: _colour, f"{_level}-ink": _colour, f"{_level}-wash": shade(_colour, 0.95)}
    _DARK |= {f"{_level}-ink": shade(_colour, 0.73), f"{_level}-wash": shade(_colour, 0.19)}
_LIGHT["watch-ink"] = shade(LEVEL_COLOURS["watch"], 0.29)  # or it is too pale on its wash
_DARK["watch-wash"] = shade(LEVEL_COLOURS["watch"], 0.11)  # or it outshines a warning
_LIGHT["watch-fill"] = LEVEL_FILLS["watch"]
_LIGHT |= {f"rain-{number}": colour for number, colour in enumerate(RAIN_COLOURS, 1)}


@cache
def style_sheet(follow_dark_mode: bool = False) -> str:
    """Write the CSS that every page starts from: variables such as `--watch`, and SVG's look."""
    css = _variables(_LIGHT)
    if follow_dark_mode:
        css += f"@media screen and (prefers-color-scheme: dark) {{\n{_variables(_DARK)}}}\n"
    return css + (Path(__file__).parent / "templates" / "svg.css").read_text(encoding="utf-8")


def _variables(colours: dict[str, str]) -> str:
    return f":root {{ {' '.join(f'--{name}: {value};' for name, value in colours.items())} }}\n"
