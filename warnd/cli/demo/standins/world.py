"""The synthetic weather that the stand-ins report, and the products that carry it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from warnd.core.times import utc_text
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S

Rain = Callable[[Any, Any, Any, Any], ArrayLike]  # lat, lon, start_s, end_s -> mean mm/h
Soil = Callable[[str, Any, Any, int], ArrayLike]  # layer, lat, lon, at_s -> m3/m3


@dataclass
class World:
    """The clock, and the weather at any place and time.

    Places and times may be arrays that broadcast. NaN is served as a fill value or a null.
    """

    now_s: Callable[[], int]
    rain_mm_h: Rain
    soil: Soil
    forecast_mm_h: Rain
    # Each member of the ensemble is the forecast, times one of these. The first is the control.
    member_factors: Sequence[float] = (1, *(0.5 + n / 49 for n in range(50)))
    era5_factor: float = 1.0  # the reanalysis's rain, as a multiple of the forecast model's
    l3_flag: int = 0  # 1, "not recommended", in mountains and dense forest


@dataclass
class SyntheticProduct:
    """One of NASA's products: how long its granules are, how late, and what they are called."""

    version: str
    length_s: int
    latency_s: int
    size_mb: float
    pattern: str
    revision: str
    rain_factor: float = 1.0  # lets the runs differ, as the real ones do
    group: str = "/Grid/"  # of half-hourly IMERG; older OPeNDAP servers give it as "/"
    latitude_first: bool = False  # of half-hourly IMERG; usual in netCDF, but not in version 7

    def granule_name(self, start_s: int) -> str:
        """Return the file name of the granule that starts at an instant."""
        return self.pattern.format(
            day=utc_text(start_s, "%Y%m%d"),
            start=utc_text(start_s, "%H%M%S"),
            middle=utc_text(start_s + self.length_s // 2, "%H%M%S"),
            end=utc_text(start_s + self.length_s - 1, "%H%M%S"),
            minute=start_s % DAY_S // MINUTE_S,
            revision=self.revision,
        )

    def newest_start_s(self, now_s: int) -> int:
        """Return the start of the newest granule that has been published by now."""
        return ((now_s - self.latency_s) // self.length_s - 1) * self.length_s


def products() -> dict[str, SyntheticProduct]:
    """Return the products by short name, with their real names, sizes and usual delays."""
    period = ".MS.MRG.3IMERG.{day}-S{start}-E{end}"
    daily, half_hourly = period + ".{revision}.nc4", period + ".{minute:04}.{revision}.HDF5"
    l4, l3 = "SMAP_L4_SM_gph_{day}T{middle}_{revision}.h5", "SMAP_L3_SM_P_E_{day}_{revision}.h5"
    return {
        "GPM_3IMERGHHE": SyntheticProduct(
            "07", HOUR_S // 2, 4 * HOUR_S, 8, "3B-HHR-E" + half_hourly, "V07C"
        ),
        "GPM_3IMERGDE": SyntheticProduct("07", DAY_S, 5 * HOUR_S, 30, "3B-DAY-E" + daily, "V07C"),
        "GPM_3IMERGDL": SyntheticProduct("07", DAY_S, 15 * HOUR_S, 30, "3B-DAY-L" + daily, "V07C"),
        "GPM_3IMERGDF": SyntheticProduct("07", DAY_S, 105 * DAY_S, 30, "3B-DAY" + daily, "V07B"),
        "SPL4SMGP": SyntheticProduct("008", 3 * HOUR_S, 3 * DAY_S, 143, l4, "Vv8013_001"),
        "SPL3SMP_E": SyntheticProduct("006", DAY_S, 36 * HOUR_S, 630, l3, "R19240_001"),
    }
