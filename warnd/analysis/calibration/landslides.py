"""The landslides that a calibration may use, and those of each gauge."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from warnd.analysis.calibration.selection import LEAST_LANDSLIDE_DAYS, LEAST_YEARS
from warnd.analysis.landslides import Inventory, Landslide
from warnd.analysis.placeholders import Dates
from warnd.analysis.replay.period import Period


@dataclass(frozen=True)
class UsableLandslides:
    """The landslides of the period, less those whose dates are placeholders."""

    dates: Dates  # of all in the period, placeholders too
    by_site: dict[str | None, list[Landslide]]  # without the placeholders
    left_out: list[str]  # a sentence for each reason

    @classmethod
    def of(cls, inventory: Inventory, period: Period) -> Self:
        """Sort an inventory's landslides by site, and set aside those that cannot be used."""
        inventory = inventory.within(period.first_day, period.last_day)
        dates = np.array([slide.date for slide in inventory.landslides], "datetime64[D]")
        inventory, by_site = inventory.without_placeholders(), defaultdict(list)
        for slide in inventory.landslides:
            by_site[slide.site].append(slide)
        return cls(dates, dict(by_site), inventory.remarks)

    def at_sites(self, site_ids: Collection[str]) -> list[Landslide]:
        """List the landslides of these sites, and those with no place, which may be theirs."""
        return [slide for site in (None, *site_ids) for slide in self.by_site.get(site, ())]

    def warnings(self, gauge_count: int, local_was_tried: bool) -> list[str]:
        """Say which landslides were left out, and whether the rest were enough."""
        warnings = list(self.left_out)
        if None in self.by_site and gauge_count > 1:
            warnings.append(
                f"Landslides with no place: {len(self.by_site[None]):,}. They are counted at "
                "every gauge, and raise no site's factor. Give each a site, or lat and lon."
            )
        if not local_was_tried:
            warnings.append(
                f"No local score was tried: that takes {LEAST_LANDSLIDE_DAYS} landslide days, in "
                f"{LEAST_YEARS} or more water years of the rain history."
            )
        return warnings
