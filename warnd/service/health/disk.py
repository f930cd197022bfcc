"""How much of the state's disk is free, and how long that will last."""

import json
import shutil
import sqlite3
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from warnd.core.languages import N_
from warnd.core.units import DAY_S, HOUR_S, YEAR_DAYS
from warnd.store import feeds
from warnd.store.database import Store

FEWEST_DAYS, MOST_DAYS = 3, 30  # of measurements, from which the growth is worked out
_RECEIPT = "disk", "free bytes"
_LEAST_APART_S, _MOST_APART_S = 23 * HOUR_S, 3 * DAY_S  # further apart, the service was stopped
_LONGEST_TOLD_YEARS = 20


class DiskSpace(NamedTuple):
    """The free space of the disk that holds the state folder, whatever is filling it."""

    free_bytes: int
    growth_bytes_per_day: int | None  # None until enough days have been measured
    days_measured: int

    @property
    def days_left(self) -> int | None:
        """How long the space will last, or None if that is not known or it is not shrinking."""
        growth = self.growth_bytes_per_day or 0
        return self.free_bytes // growth if growth > 0 else None

    @property
    def text(self) -> str:
        """Say how much is free and for how long. Show it with the filter `translated`."""
        free_gb, days = self.free_bytes / 1e9, self.days_left
        free = N_("Free disk space: %(n)s GB.", n=f"{free_gb:,.{1 if free_gb >= 1 else 3}f}")
        if self.growth_bytes_per_day is None:
            lasts = N_("How long it lasts is known after %(n)s days of running.", n=FEWEST_DAYS)
        elif days is None:
            lasts = N_("It is not shrinking.")
        elif days > _LONGEST_TOLD_YEARS * YEAR_DAYS:
            lasts = N_("At the present rate it lasts over %(n)s years.", n=_LONGEST_TOLD_YEARS)
        elif days > 2 * YEAR_DAYS:
            lasts = N_("At the present rate it lasts about %(n)s years.", n=int(days / YEAR_DAYS))
        elif days >= 2:
            lasts = N_("At the present rate it lasts about %(n)s days.", n=days)
        else:
            lasts = N_("At the present rate it lasts under two days.")
        return f"{free} {lasts}"


def disk_space(state_dir: Path, store: Store | None) -> DiskSpace:
    """Measure the free space now, and work out its usual daily loss from the stored measurements.

    The largest and smallest tenth of the days, and at least one of each, are left out. So neither
    a load of history, a migration nor a clearing out passes for the usual rate.
    """
    losses = sorted(
        (before - after) * DAY_S / (after_s - before_s)
        for (before_s, before), (after_s, after) in pairwise(_measurements(store) if store else [])
        if after_s - before_s <= _MOST_APART_S
    )
    odd = max(len(losses) // 10, 1)
    growth = round(fmean(losses[odd:-odd])) if len(losses) >= FEWEST_DAYS else None
    return DiskSpace(_free_bytes(state_dir), growth, len(losses))


def note_free_space(store: Store, now_s: int) -> None:
    """Store the free space, if that has not been done for a day."""
    # Any that lie ahead were made before the clock was set back.
    kept = [(at_s, free) for at_s, free in _measurements(store) if at_s <= now_s + HOUR_S]
    if not kept or now_s - kept[-1][0] >= _LEAST_APART_S:
        (feed, key), newest = _RECEIPT, (now_s, _free_bytes(store.path.parent))
        with suppress(sqlite3.OperationalError):  # the cycle tells of a full or locked database
            feeds.save_receipts(store, feed, {key: json.dumps([*kept[-MOST_DAYS:], newest])})


def _measurements(store: Store) -> list[tuple[int, int]]:
    return json.loads(feeds.receipt(store, *_RECEIPT) or "[]")


def _free_bytes(state_dir: Path) -> int:
    """The space that a service may use on the disk where the state is, or will be."""
    for folder in (state_dir, *state_dir.absolute().parents):
        with suppress(OSError):
            return shutil.disk_usage(folder).free
    return 0
