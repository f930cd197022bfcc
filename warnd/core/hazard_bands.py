"""What a score means, in four bands that can be said in a subject line."""

from bisect import bisect_right
from dataclasses import dataclass

from warnd.core.languages import N_, _, decimal

BANDS = (N_("low"), N_("moderate"), N_("high"), N_("very high"))
HIGH = BANDS.index("high")


@dataclass(frozen=True)
class HazardBands:
    """One kind of score, and the values at which its bands begin."""

    name: str
    title: str
    least: float  # a map leaves lower scores blank
    edges: tuple[float, float, float]  # where moderate, high and very high begin
    form: str

    @property
    def starts(self) -> tuple[float, ...]:
        """Where each band's colour begins."""
        return self.least, *self.edges

    def band(self, score: float) -> int:
        """Give the band of a score, as an index of `BANDS`."""
        return bisect_right(self.edges, score)

    def show(self, score: float) -> str:
        """Write a score with its unit."""
        return self.form.format(score)

    def legend(self) -> list[str]:
        """Give a map's label for each band, as in "high, from 20 cm/s"."""
        starts = zip(BANDS, self.starts, strict=True)
        label = _("%(band)s, from %(score)s")
        return [label % {"band": _(band), "score": decimal(self.show(at))} for band, at in starts]


COVERAGE = HazardBands(
    "coverage", N_("Share of ground expected to slide"), 0.002, (0.005, 0.02, 0.1), "{:.1%}"
)
# The classes of the seismic paper. The model saw as many slides as not, so this only ranks.
PROBABILITY = HazardBands(
    "probability", N_("Landslide score, 0 to 1"), 0.2, (0.4, 0.6, 0.8), "{:.2f}"
)
SHAKING = HazardBands("pgv", N_("Peak ground velocity"), 5, (10, 20, 40), "{:.0f} cm/s")
