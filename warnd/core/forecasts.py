"""Forecast rain: one series of amounts, or one for each member of an ensemble."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from warnd.core.readings import Readings, ends_s
from warnd.core.units import DAY_S

OLDEST_FORECAST_S = 2 * DAY_S  # since its issue


class ForecastRain(NamedTuple):
    """The rain that is forecast for one place. Its periods are in order, and do not overlap."""

    issued_s: int
    known_s: int  # when it arrived
    start_s: NDArray[np.int64]
    end_s: NDArray[np.int64]
    rain_um: NDArray[np.int32]  # members x periods
    feed: str = ""  # that it came by, once it is chosen for a site

    @classmethod
    def of_members(
        cls,
        issued_s: int,
        known_s: int,
        start_s: NDArray[np.int64],
        end_s: NDArray[np.int64],
        rain_um: NDArray[np.float64],
    ) -> Self | None:
        """Keep the periods that end after the issue, or give None if those hold no value.

        NaN is a blank. It takes the mean of the other members, so that it does not count as dry.
        """
        kept = (end_s > issued_s) & ~np.isnan(rain_um).all(axis=0)
        if not kept.any():
            return None
        rain_um = rain_um[:, kept]
        rain_um = rain_um[~np.isnan(rain_um).all(axis=1)]
        filled_um = np.where(np.isnan(rain_um), np.nanmean(rain_um, axis=0), rain_um)
        return cls(issued_s, known_s, start_s[kept], end_s[kept], filled_um.round().astype("i4"))

    @classmethod
    def of_readings(cls, readings: Readings) -> Iterator[Self]:
        """Make a forecast of one member from each arrival among some stored readings."""
        for own in np.split(readings, np.flatnonzero(np.diff(readings["arrival"])) + 1):
            if len(own):
                at_s = int(own["arrived_s"][0])
                yield cls(at_s, at_s, own["start_s"], ends_s(own), own["value"][None])

    def is_fresh(self, now_s: int) -> bool:
        """Whether it is new enough to give an outlook."""
        return self.issued_s >= now_s - OLDEST_FORECAST_S and self.end_s[-1] > now_s - DAY_S

    def updated(self, later: Self) -> Self:
        """Take in a forecast that came later. The older fills the periods that the newer lacks."""
        old, new = (later, self) if later.issued_s < self.issued_s else (self, later)
        next_start_s = np.append(new.start_s, old.end_s[-1])
        apart = next_start_s[np.searchsorted(new.end_s, old.start_s, "right")] >= old.end_s
        kept = apart & (old.end_s > later.known_s - DAY_S)
        members = np.arange(len(new.rain_um)) % len(old.rain_um)
        start_s = np.append(old.start_s[kept], new.start_s)
        order = start_s.argsort()
        return new._replace(
            known_s=later.known_s,
            start_s=start_s[order],
            end_s=np.append(old.end_s[kept], new.end_s)[order],
            rain_um=np.hstack([old.rain_um[:, kept][members], new.rain_um])[:, order],
        )
