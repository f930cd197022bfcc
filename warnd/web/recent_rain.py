"""The rain of the last 24 hours that each site and gauge has on record, for the map."""

from base64 import b64encode
from functools import lru_cache
from io import BytesIO
from sqlite3 import Error as DatabaseError

import numpy as np
import structlog
from PIL import Image

from warnd.alerts.storms import rain_24h_mm
from warnd.charts.colours import RAIN_COLOURS, rgb
from warnd.core.units import DAY_S, HOUR_S
from warnd.engine.series.record import SeriesNeeds, SiteRecord, TimeSpan, build_series
from warnd.service.sites.records import SiteRecords
from warnd.store import decisions, ranking
from warnd.store.gauges import GaugeState
from warnd.web.context import console, request_store
from warnd.web.map_frame import ASPECT, FRAMES_KEPT, MapFrame, Numbers
from warnd.web.signs import site_states
from warnd.web.site_index import SiteIndex

RAIN_STEPS_MM = (1, 10, 25, 50, 100)  # at which each of RAIN_COLOURS begins
_OLDEST_S = DAY_S + 12 * HOUR_S  # so that a daily reading lasts until the next has come
_WIDTH = 320
_RADIUS = 7  # around a site, in per cent of the map's width


def _rain_at_sites() -> Numbers:
    """Give each site's rain in mm, by its number. It is NaN if old, or if the site is blind."""
    store, numbers = request_store(), console.index.numbers
    scored_s = decisions.last_cycle_s(store) or 0

    def read() -> Numbers:
        rain_mm = np.full(len(numbers), np.nan)
        for site_id, mm in ranking.recent_rain(store, scored_s - _OLDEST_S):
            if site_id in numbers:
                rain_mm[numbers[site_id]] = mm
        return rain_mm

    return np.where(site_states().unseen(), np.nan, console.cache.get("rain", scored_s, read))


def rain_at_gauge(records: SiteRecords, gauge: GaugeState) -> float | None:
    """Give a gauge's rain in mm, or None if it is old or cannot be worked out."""
    placed, stored = records.watchlist.gauges.get(gauge.name), records.stored.get(gauge.name)
    if not (placed and stored) or stored.reached_s < console.clock() - _OLDEST_S:
        return None

    def add_up() -> float | None:
        now_s, first_day = console.clock(), placed.calendar.day_at(stored.reached_s) - 2
        record = SiteRecord(placed.calendar, [records.network.record(gauge.name, first_day)])
        span = TimeSpan(first_day, now_s, now_s)
        return rain_24h_mm(build_series(record, span, SeriesNeeds(hold_hours=1)))

    try:
        return records.remembered((gauge.name, "rain"), stored.last_arrival, add_up)
    except (DatabaseError, ValueError, IndexError):
        structlog.get_logger().exception("a gauge's rain could not be added up", gauge=gauge.name)
        return None


def rain_class(rain_mm: Numbers | float) -> np.ndarray:
    """Number the colour of some amounts from 1, with 0 for those too small to have one."""
    return np.digitize(rain_mm, RAIN_STEPS_MM)


def draw_rain(frame: MapFrame) -> str:
    """Shade the ground near each site by its rain, as an image. It is blank if all are dry."""
    return _draw_rain(console.index, frame, _rain_at_sites().tobytes())


@lru_cache(maxsize=FRAMES_KEPT)
def _draw_rain(index: SiteIndex, frame: MapFrame, packed_mm: bytes) -> str:
    from scipy.ndimage import distance_transform_edt

    x, y, rain_mm = frame.x(index.lon), frame.y(index.lat), np.frombuffer(packed_mm)
    shown = (np.abs(x - 50) < 50) & (np.abs(y - 50) < 50) & ~np.isnan(rain_mm)
    if not (classes := rain_class(rain_mm[shown])).any():
        return ""
    wettest = np.full((round(_WIDTH / ASPECT), _WIDTH), -1)
    at = np.array([y[shown] / ASPECT, x[shown]]) * (_WIDTH / 100)
    np.maximum.at(wettest, tuple(at.astype(int)), classes)
    distances, nearest = distance_transform_edt(wettest < 0, return_indices=True)
    pixels = wettest[tuple(nearest)] * (distances <= _RADIUS * _WIDTH / 100)
    image = Image.fromarray(pixels.astype(np.uint8))
    image.putpalette(b"".join(map(rgb, (RAIN_COLOURS[0], *RAIN_COLOURS))))
    return as_data_url(image)


def as_data_url(image: Image.Image) -> str:
    """Write an image with a palette, whose first colour is left clear, into an address."""
    image.save(png := BytesIO(), "PNG", transparency=0, compress_level=3)
    return f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
