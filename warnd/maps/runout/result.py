"""A source's reach, in plain values and in words."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from warnd.core.text import counted
from warnd.core.verdicts import NO_VERDICT, StudyVerdict

BY_SIZE, BY_PROFILE = "size", "profile"
MOST_NAMED = 4
# A map's sources slope by this much, and a site's lie this near to it.
GENTLEST_SOURCE_DEG, ABOVE_SITE_M = 15, 500
NO_SOURCE = (
    f"no mapped slope of {GENTLEST_SOURCE_DEG}° or more drains there from within {ABOVE_SITE_M} m, "
    "though debris could come from further off"
)
SWISS_LABEL = (
    "by a law for small, shallow slides in Swiss rain: "
    "a large slide, or a flow in a channel, can go many times as far"
)
CAVEAT = "About one slide in twenty runs past the upper figure, and debris can leave the path."


class DistanceRange(NamedTuple):
    """Horizontal distances from the crown: the median, and the ends of the 90% range."""

    median_m: float
    lower_m: float
    upper_m: float

    @property
    def stated_upper_m(self) -> float:
        """The upper distance, or the figure that the text rounds it up to."""
        return rounded_up_m(self.upper_m)

    def __str__(self) -> str:
        lower, upper = _two_figures(self.lower_m, math.floor), _two_figures(self.upper_m, math.ceil)
        return f"{_two_figures(self.median_m, round):,} m ({lower:,} to {upper:,})"


class Asset(NamedTuple):
    """A road or building in the way, and how far along the path it lies."""

    kind: str  # "road" or "building"
    name: str  # empty if its layer gives none
    distance_m: float


@dataclass(frozen=True)
class Reach:
    """How far a source's debris could travel, what it could meet, and how sure that is."""

    distances: DistanceRange
    method: str
    in_the_way: tuple[Asset, ...]  # the nearest first
    # Where the path is lost, if that is short of the upper distance.
    leaves_dem_m: float | None
    extrapolated: bool
    cautions: tuple[str, ...]
    synthetic: bool = False
    # Where the profile was set aside, yet its median lies past the upper distance.
    steep_for_m: float | None = None
    # How far `in_the_way` goes, where the upper distance cannot be relied on to bound the debris.
    further_m: float | None = None
    verdict: StudyVerdict = NO_VERDICT
    by_swiss_law: bool = False
    origin: str = ""  # sentences on a source that was taken from a map

    @property
    def lengths_m(self) -> dict[str, float]:
        """The length of each corridor, the longest first."""
        median_m, lower_m, upper_m = self.distances
        further = {"further": self.further_m} if self.further_m else {}
        return further | {"upper": upper_m, "median": median_m, "lower": lower_m}

    @property
    def longest_m(self) -> float:
        """The length of the longest corridor."""
        return self.further_m or self.distances.upper_m

    @property
    def line(self) -> str:
        """The reach in words, as in "debris could travel 120 m (80 to 190) and reach FT185"."""
        line = f"debris could travel {self.distances}"
        upper_m = self.distances.stated_upper_m if self.further_m else math.inf
        if near := tuple(asset for asset in self.in_the_way if asset.distance_m <= upper_m):
            line += f" and reach {_listed(near)}"
        if self.steep_for_m is not None:
            far_m = _two_figures(self.steep_for_m, round)
            line += f"; it could go further, as the ground is steep enough to carry it {far_m:,} m"
            line += " or more"
        elif self.method == BY_SIZE:
            line += "; on a long slope it could go further"
        if self.further_m and (far := self.in_the_way[len(near) :]):
            far_m = _two_figures(far[-1].distance_m, math.ceil)
            line += f"; further down, within {far_m:,} m, it could reach {_listed(far)}"
        if self.leaves_dem_m is not None:
            line += f"; its path leaves the DEM after {self.leaves_dem_m:,.0f} m"
        if self.by_swiss_law:
            line += f"; this is {SWISS_LABEL}"
        if self.synthetic:
            line += "; the model is synthetic, and not for real use"
        if self.extrapolated:
            line += "; this is an extrapolation beyond the slides that the model knows"
        if self.verdict.rejected:
            line += f"; {self.verdict.clause('the model')}"
            if self.further_m:
                line += f", so allow for {_two_figures(self.further_m, math.ceil):,} m"
        return line

    @property
    def remark(self) -> str:
        """What an alert says of it."""
        remark = f"If the slope fails, {self.line}. {self.origin}".strip()
        # The line itself gives a rejection, and where the shipped law holds.
        if self.verdict.rejected or self.by_swiss_law or self.verdict == NO_VERDICT:
            return remark
        return f"{remark} {self.verdict.sentence('The run-out model')}"


def rounded_up_m(metres: float) -> float:
    """Give the most that the text can make of a distance, which it rounds to two figures."""
    return max(metres, _two_figures(metres, math.ceil))


def _two_figures(metres: float, rounding: Callable[[float], int]) -> int:
    whole_m = round(metres)
    step = 10 ** max(len(str(whole_m)) - 2, 0)
    return rounding(whole_m / step) * step


def _listed(assets: tuple[Asset, ...]) -> str:
    """Roads and then the nearest buildings by name, and a count of the rest."""
    roads_first = sorted(assets, key=lambda asset: asset.kind != "road")
    names = list(dict.fromkeys(asset.name for asset in roads_first if asset.name))[:MOST_NAMED]
    rest = Counter(asset.kind for asset in roads_first if asset.name not in names)
    for kind, count in rest.items():
        other = "other " * any(asset.kind == kind and asset.name in names for asset in assets)
        names.append(counted(count, f"{other}{kind}"))
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
