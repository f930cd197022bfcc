"""Finding room for the labels of a map, in per cent of its sides, so that none hides another."""

from collections.abc import Iterable
from unicodedata import east_asian_width

_MOST_LETTERS = 22
_LETTER_WIDTH, _LINE_HEIGHT = 1.9, 5  # on a phone, where the map is smallest
_MARKER_RADIUS, _GAUGE_RADIUS = 4, 1.6


class LabelSpace:
    """The parts of a map that markers and labels have taken."""

    def __init__(self, markers: list[tuple[float, float]]) -> None:
        self._taken = [(x - 3, y - 4, x + 3, y + 4) for x, y in markers]
        self._taken.append((0, 0, 100, _LINE_HEIGHT))  # the longitudes

    @staticmethod
    def shortened(name: str) -> str:
        """Cut a name to the length of a label."""
        return name if len(name) <= _MOST_LETTERS else name[: _MOST_LETTERS - 1] + "…"

    def beside_marker(self, x: float, y: float, label: str) -> str:
        """Take room for a label on a side of a marker, and name the side; blank if none is free."""
        return self._beside(x, y, label, _MARKER_RADIUS)

    def beside_gauge(self, x: float, y: float, label: str) -> str:
        """Do the same for a gauge. The label stands close, unless a marker lies on the gauge."""
        if not self._is_free(x, y, x, y):
            return self.beside_marker(x, y, label)
        side = self._beside(x, y, label, _GAUGE_RADIUS)
        self._taken.append((x - 1, y - 1.5, x + 1, y + 1.5))
        return side and f"close {side}"

    def first_free(self, spots: Iterable[tuple[int, int]], label: str) -> tuple[int, int] | None:
        """Take room for a label at the first of some spots that has it."""
        return next((spot for spot in spots if self._take(*spot, label)), None)

    def _beside(self, x: float, y: float, label: str, radius: float) -> str:
        across, down = radius + _width(label) / 2, 1.5 * radius + _LINE_HEIGHT / 2
        sides = {
            "above": (0, -down),
            "below": (0, down),
            "right": (across, 0),
            "left": (-across, 0),
        }
        return next(
            (side for side, (dx, dy) in sides.items() if self._take(x + dx, y + dy, label)), ""
        )

    def _take(self, x: float, y: float, label: str) -> bool:
        across, down = _width(label) / 2, _LINE_HEIGHT / 2
        box = x - across, y - down, x + across, y + down
        if fits := min(box) > 0 and max(box) < 100 and self._is_free(*box):
            self._taken.append(box)
        return fits

    def _is_free(self, left: float, top: float, right: float, bottom: float) -> bool:
        return not any(
            left < r and right > x and top < b and bottom > y for x, y, r, b in self._taken
        )


def _width(label: str) -> float:
    return _LETTER_WIDTH * sum(1 + (east_asian_width(letter) == "W") for letter in label)
