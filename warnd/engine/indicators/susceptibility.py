"""A place's susceptibility, as its rules and its alerts see it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warnd.core.languages import N_
from warnd.core.verdicts import NO_VERDICT, StudyVerdict

CLASS_NAMES = (N_("very low"), N_("low"), N_("moderate"), N_("high"), N_("very high"))
HIGH = 4
SPOTS = 3
WORST_SHARE = 0.25  # of a place's ground, by which it is rated


@dataclass(frozen=True)
class SusceptibilityPeak:
    """One of the most susceptible cells of a place."""

    index: float
    class_number: int
    lat: float
    lon: float

    def __str__(self) -> str:
        point, grade = f"{self.lat:.5f}, {self.lon:.5f}", CLASS_NAMES[self.class_number - 1]
        return N_("%(point)s (%(grade)s, %(n)s)", point=point, grade=grade, n=f"{self.index:.2f}")


@dataclass(frozen=True)
class Susceptibility:
    """How prone a place is to slide, by the ground on, around and above it on the operator's map.

    Its `index` is the map's index that the worst quarter of that ground reaches, and its class is
    the map's class of that index. So "high" says that a quarter or more of it is high or very high
    on the map. Nearly every road has one very high cell, so the worst cell tells few places apart.

    `ari95` is the 95th percentile of `ari` in mm, as the settings give it.
    """

    index: float  # from 0 to 1
    class_number: int  # from 1 to 5
    spots: tuple[SusceptibilityPeak, ...]  # the worst first, and well apart
    high_share: float  # of its mapped cells, in the two highest classes
    mapped_share: float  # of its cells
    ari95_mm: float | None = None
    verdict: StudyVerdict = NO_VERDICT  # on the model behind the map

    names = ("site_index", "site_class", "susceptibility", "susceptibility_class", "ari95")
    changes_s = np.empty(0, np.int64)

    @property
    def class_name(self) -> str | None:
        """Its class in words; None on a rejected map, which tells nothing."""
        return None if self.verdict.rejected else CLASS_NAMES[self.class_number - 1]

    @property
    def partly_mapped(self) -> bool:
        """Whether a twentieth or more of the place is off the map."""
        return self.mapped_share < 0.95

    @property
    def line(self) -> str:
        """Its rating in words, as in "high; 34% of its ground is high or very high"."""
        parts = [CLASS_NAMES[self.class_number - 1]]
        if 0 < self.high_share < 1:
            share = min(max(self.high_share, 0.01), 0.99)
            parts.append(N_("%(share)s of its ground is high or very high", share=f"{share:.0%}"))
        if self.partly_mapped:
            parts.append(N_("only %(share)s of it is on the map", share=f"{self.mapped_share:.0%}"))
        return "; ".join(parts)

    @property
    def remark(self) -> str:
        """What an alert says of it. A rejected map's worst spot would only mislead a patrol."""
        if self.verdict.rejected:
            return N_("Susceptibility is not known.") + f" {verdict_on_map(self.verdict)}"
        remark = N_("Susceptibility: %(rating)s", rating=self.line) + ". "
        remark += N_("The worst spot is at %(spot)s.", spot=self.spots[0])
        return remark if self.verdict == NO_VERDICT else f"{remark} {verdict_on_map(self.verdict)}"

    def values(
        self, name: str, day_end_s: NDArray[np.int64], known_s: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Give an indicator, which is the same on every day.

        `susceptibility` and its class stay those of the worst cell: a pack that was written for
        them would otherwise warn less.
        """
        worst, ari95_mm = self.spots[0], self.ari95_mm or np.nan
        values = (self.index, self.class_number, worst.index, worst.class_number, ari95_mm)
        return np.full(
            np.broadcast(day_end_s, known_s).shape, values[self.names.index(name)], float
        )

    def describe(self, name: str, known_s: int) -> None:
        """Give nothing, as a map has no age to report."""


def verdict_on_map(verdict: StudyVerdict) -> str:
    """Say what its study found of a map's model, and what is done about it."""
    consequence = N_("So all its ground is taken as very high.") * verdict.rejected
    return " ".join([verdict.sentence(N_("The map's model")), consequence]).strip()


def worst_spots(places: Iterable[Susceptibility]) -> list[SusceptibilityPeak]:
    """Give the worst spot of each of the worst sites, for a zone with no outline of its own."""
    usable = (place for place in places if not place.verdict.rejected)
    ranked = sorted(usable, key=lambda place: (place.index, place.spots[0].index), reverse=True)
    return list(dict.fromkeys(place.spots[0] for place in ranked))[:SPOTS]
