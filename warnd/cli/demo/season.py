"""The real service, stepped through the synthetic monsoon by a clock of our own."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np

from warnd.cli.demo import monsoon
from warnd.cli.demo.standins import StandIns
from warnd.core import times
from warnd.core.csv_output import write_csv
from warnd.core.errors import InputError
from warnd.core.progress import tracked
from warnd.core.threads import repeating
from warnd.core.units import DAY_S, HOUR_S
from warnd.service.runner import Service, load_checked

_HERE = Path(__file__).parent
SETTINGS = (_HERE / "warnd.toml").read_text(encoding="utf-8")
END_S = monsoon.START_S + monsoon.LIVE_DAYS * DAY_S
_TICK_S, _TICKS_A_PULL = 2, 150
_SAY_EVERY_S = 10
_ZONE = "Asia/Kuala_Lumpur"
_GAUGE_LONS = {"lower": 101.28, "valley": 101.275, "upper": 101.35}
_FIRST_S = monsoon.START_S - monsoon.HISTORY_DAYS * DAY_S


class Season:
    """The demo's folder and clock, and the gauge files that grow as the clock moves."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.config, self.now_s = folder, folder / "warnd.toml", monsoon.START_S

    @contextmanager
    def running(self, settings: str = SETTINGS) -> Iterator[Service]:
        """Write the settings, start the stand-in feeds, and give a service that uses them."""
        self._clear_folder()
        weather = (lambda: self.now_s, monsoon.satellite_mm_h, monsoon.soil_m3_m3)
        with StandIns(*weather, self.folder) as feeds:
            # Daily satellite runs alone keep the demo short.
            tables = feeds.feeds_toml().replace("[feeds.imerg]", '[feeds.imerg]\nruns = ["early"]')
            self.config.write_text(settings + tables, encoding="utf-8")
            for name in "wet_ground.toml", "slopes.geojson", "districts.geojson":
                shutil.copyfile(_HERE / name, self.folder / name)
            with repeating(self._say_day, _SAY_EVERY_S):  # the checks compile the first loops
                service = Service(load_checked(self.config), lambda: self.now_s)
            yield service

    def step(self, service: Service, until_s: int = END_S) -> None:
        """Run a cycle for every six hours up to an instant, as fast as they will go."""
        instants_s = range(self.now_s, until_s + 1, 6 * HOUR_S)
        # A pipe shows no bar, and a terminal's stands still while loops are compiled.
        with repeating(self._say_day, _SAY_EVERY_S):
            for self.now_s in tracked(instants_s, "A synthetic monsoon", len(instants_s)):
                self._write_gauges()
                service.run_once()

    def live(self, service: Service) -> None:
        """Go on at the pace of the real clock, until interrupted."""
        offset_s = self.now_s - int(time.monotonic())
        for tick in count(1):
            time.sleep(_TICK_S)
            self.now_s = offset_s + int(time.monotonic())
            if tick % _TICKS_A_PULL:
                service.score_and_send()
            else:
                self._write_gauges()
                service.run_once()

    def write_landslides(self) -> Path:
        """Write an inventory of two made-up landslides, and return its path."""
        path = self.folder / "synthetic-landslides.csv"
        slides = {
            "ft185-km42": monsoon.STORM_PEAK_S + 7 * HOUR_S,
            "ft185-km36": monsoon.STORM_PEAK_S + DAY_S,
        }
        rows = [
            (f"{times.local(at_s, _ZONE):%Y-%m-%d %H:%M}", site) for site, at_s in slides.items()
        ]
        write_csv(path, ["date", "site"], rows)
        return path

    def _say_day(self) -> None:
        days = (self.now_s - monsoon.START_S) // DAY_S
        print(f"Still working: {days} of {monsoon.LIVE_DAYS} days are done.", file=sys.stderr)

    def _write_gauges(self) -> None:
        # 08:00 in Malaysia is midnight in UTC.
        read_s = np.arange(_FIRST_S + DAY_S, self.now_s + 1, DAY_S)
        logged_s = np.arange(_FIRST_S + HOUR_S, self.now_s + 1, HOUR_S)
        upper_s = logged_s[(logged_s <= monsoon.OUTAGE_S[0]) | (logged_s > monsoon.OUTAGE_S[1])]
        for name, ends_s, length_s, stamps_s, column, stamp in (
            ("lower", read_s, DAY_S, read_s, "date", "%Y-%m-%d"),
            ("valley", logged_s, HOUR_S, logged_s - HOUR_S, "time", "%Y-%m-%d %H:%M"),
            ("upper", upper_s, HOUR_S, upper_s - HOUR_S, "time", "%Y-%m-%d %H:%M"),
        ):
            stamps = [times.local(at_s, _ZONE).strftime(stamp) for at_s in stamps_s.tolist()]
            rain_mm = monsoon.rain_mm(_GAUGE_LONS[name], ends_s - length_s, ends_s)
            rows = zip(stamps, rain_mm.round(1).tolist(), strict=True)
            write_csv(self.folder / "gauges" / f"{name}.csv", [column, "rain_mm"], rows)

    def _clear_folder(self) -> None:
        if self.folder.exists() and any(self.folder.iterdir()):
            heading = SETTINGS.splitlines()[0].encode()
            if not (self.config.exists() and self.config.read_bytes().startswith(heading)):
                raise InputError(self.folder, "it holds other files", "Give --out a new folder.")
            for made in ("state", "mail", "emails", "cap"):
                shutil.rmtree(self.folder / made, ignore_errors=True)
        (self.folder / "gauges").mkdir(parents=True, exist_ok=True)
