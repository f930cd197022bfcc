"""Scale the rain of the last few days, which is the forecast model's, to the archive's.

Levels are calibrated on the archive, but it lags by days, so alerts rest on the other model. The
factor is the ratio of their totals over the hours that both have. A new factor applies only to
hours still to come, so it never takes back rain that has been stored.
"""

import json
import math
from typing import NamedTuple, Self

import numpy as np

from warnd.core.readings import Readings, usable
from warnd.core.units import DAY_S, UM_PER_MM
from warnd.ingest.feeds.rain import rain_readings

REFIT_S = 14 * DAY_S  # longer than the recent rain, so that two factors cover it
MIN_TOTAL_MM = 100  # in each model; the ratio of a few showers is chance
MAX_FACTOR = 3.0
_MEMORY_S = 365 * DAY_S  # over which a total fades to 1/e


class Scale(NamedTuple):
    """What is known of the two models at one cell. It is kept as a receipt."""

    models: str = ""
    fitted_to_s: int = 0
    archive_mm: float = 0.0
    recent_mm: float = 0.0
    from_s: int = 0  # when `factor` took over from `earlier_factor`
    earlier_factor: float = 1.0

    @classmethod
    def of(cls, receipt: str | None) -> Self:
        """Load a cell's scale from its receipt, if it has one."""
        return cls(*json.loads(receipt or "[]"))

    @property
    def factor(self) -> float:
        """The number by which the forecast model's rain is multiplied."""
        if min(self.archive_mm, self.recent_mm) < MIN_TOTAL_MM:
            return 1.0
        return round(min(max(self.archive_mm / self.recent_mm, 1 / MAX_FACTOR), MAX_FACTOR), 2)

    def is_due(self, models: str, archive_end_s: int) -> bool:
        """Tell whether it is time to fit it again."""
        return self.models != models or archive_end_s - self.fitted_to_s >= REFIT_S

    def refitted(
        self, models: str, archive: Readings, recent: Readings, end_s: int, from_s: int
    ) -> "Scale":
        """Add the hours up to `end_s` that are new to it, for a factor that holds from `from_s`."""
        known = self if self.models == models else Scale()
        since_s = known.fitted_to_s if known.recent_mm else 0  # the last reply may have been null
        pair = [one[usable(one) & (one["start_s"] >= since_s)] for one in (archive, recent)]
        hours = np.intersect1d(pair[0]["start_s"], pair[1]["start_s"])
        hours = hours[hours < end_s]
        added_mm = [one["value"][np.isin(one["start_s"], hours)].sum() / UM_PER_MM for one in pair]
        kept = math.exp((known.fitted_to_s - end_s) / _MEMORY_S)
        archive_mm = float(known.archive_mm * kept + added_mm[0])
        recent_mm = float(known.recent_mm * kept + added_mm[1])
        return Scale(models, end_s, archive_mm, recent_mm, from_s, self.factor)

    def applied(self, readings: Readings) -> Readings:
        """Multiply each reading by the factor of its hour."""
        factors = np.where(readings["start_s"] >= self.from_s, self.factor, self.earlier_factor)
        depth_mm = readings["value"] * factors / UM_PER_MM
        return rain_readings(readings["start_s"], readings["length_s"], depth_mm)[0]
