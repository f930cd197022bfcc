"""A source's reach, in plain values and in words."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from warnd.core.languages import N_
from warnd.core.verdicts import NO_VERDICT, StudyVerdict

BY_SIZE, BY_PROFILE = "size", "profile"
MOST_NAMED = 4
# A map's sources slope by this much, and a site's lie this near to it.
GENTLEST_SOURCE_DEG, ABOVE_SITE_M = 15, 500
NO_SOURCE = N_(
    "no mapped slope of %(n)s° or more drains there from within %(count)s m, "
    "though debris could come from further off",
    n=GENTLEST_SOURCE_DEG,
    count=ABOVE_SITE_M,
)
SWISS_LABEL = N_(
    "by a law for small, shallow slides in Swiss rain: "
    "a large slide, or a flow in a channel, can go many times as far"
)
CAVEAT = "About one slide in twenty runs past the upper figure, and debris can leave the path."
_COUNTED = {  # by kind, and by whether some of that kind have been named
    ("road", False): (N_("1 road"), N_("%(count)s roads")),
    ("road", True): (N_("1 other road"), N_("%(count)s other roads")),
    ("building", False): (N_("1 building"), N_("%(count)s buildings")),
    ("building", True): (N_("1 other building"), N_("%(count)s other buildings")),
}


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
        median = _two_figures(self.median_m, round)
        return N_(
            "%(n)s m (%(lower)s to %(upper)s)",
            n=f"{median:,}",
            lower=f"{lower:,}",
            upper=f"{upper:,}",
        )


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
        upper_m = self.distances.stated_upper_m if self.further_m else math.inf
        near = tuple(asset for asset in self.in_the_way if asset.distance_m <= upper_m)
        clauses = [N_("debris could travel %(distance)s", distance=self.distances)]
        if near:
            reaching = N_("debris could travel %(distance)s and reach %(assets)s")
            clauses = [reaching % {"distance": self.distances, "assets": _listed(near)}]
        if self.steep_for_m is not None:
            steep = N_(
                "it could go further, as the ground is steep enough to carry it %(n)s m or more"
            )
            clauses.append(steep % {"n": f"{_two_figures(self.steep_for_m, round):,}"})
        elif self.method == BY_SIZE:
            clauses.append(N_("on a long slope it could go further"))
        if self.further_m and (far := self.in_the_way[len(near) :]):
            further = N_("further down, within %(n)s m, it could reach %(assets)s")
            far_m = _two_figures(far[-1].distance_m, math.ceil)
            clauses.append(further % {"n": f"{far_m:,}", "assets": _listed(far)})
        if self.leaves_dem_m is not None:
            clauses.append(
                N_("its path leaves the DEM after %(n)s m", n=f"{self.leaves_dem_m:,.0f}")
            )
        if self.by_swiss_law:
            clauses.append(N_("this is %(by_law)s", by_law=SWISS_LABEL))
        if self.synthetic:
            clauses.append(N_("the model is synthetic, and not for real use"))
        if self.extrapolated:
            clauses.append(N_("this is an extrapolation beyond the slides that the model knows"))
        if self.verdict.rejected:
            clauses.append(self.verdict.clause(N_("the model")))
            if self.further_m:
                far_m = _two_figures(self.further_m, math.ceil)
                clauses[-1] = N_(
                    "%(verdict)s, so allow for %(n)s m", verdict=clauses[-1], n=f"{far_m:,}"
                )
        return "; ".join(clauses)

    @property
    def remark(self) -> str:
        """What an alert says of it."""
        remark = N_("If the slope fails, %(reach)s", reach=self.line) + f". {self.origin}".rstrip()
        # The line itself gives a rejection, and where the shipped law holds.
        if self.verdict.rejected or self.by_swiss_law or self.verdict == NO_VERDICT:
            return remark
        return f"{remark} " + self.verdict.sentence(N_("The run-out model"))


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
        some_named = any(asset.kind == kind and asset.name in names for asset in assets)
        one, many = _COUNTED[kind, some_named]
        names.append(one if count == 1 else many % {"count": f"{count:,}"})
    if len(names) == 1:
        return names[0]
    return N_("%(first)s and %(second)s", first=", ".join(names[:-1]), second=names[-1])
