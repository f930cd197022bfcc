"""How well the levels matched the landslides."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.analysis.landslides import Inventory, Landslide
from warnd.analysis.replay.history import PlaceHistory
from warnd.analysis.replay.period import Period
from warnd.analysis.scores import Counts
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.core.units import HOUR_S
from warnd.engine.rules.scoring import Levels

Timing = Literal["issued", "hindsight", "rule"]
COLUMNS: dict[Timing, str] = {"issued": "level_issued", "hindsight": "level", "rule": "rule_level"}
Mask = NDArray[np.bool_]


class LeadTime(NamedTuple):
    """How long an alert had stood when a landslide came: a range, if its time is unknown."""

    least_h: float
    most_h: float


class Meeting(NamedTuple):
    """A landslide, the position of the site at which it is scored, and the level that it met."""

    slide: Landslide
    number: int
    level: int


class ScoredDays(NamedTuple):
    """The days that are scored: a row for each site or, if no landslide has a place, just one."""

    level: Levels  # that which its landslides met, if it had any, and else its highest
    highest: Levels
    happened: Mask
    known: Mask

    @classmethod
    def of(
        cls, sites: Sequence[PlaceHistory], met: Sequence[Meeting], timing: Timing, period: Period
    ) -> "ScoredDays":
        """Mark the sites' days with the best level that any of each day's landslides met."""
        highest = np.array([site.daily[COLUMNS[timing]] for site in sites])
        known = np.array([site.daily["level"] for site in sites]) != Level.UNKNOWN
        if regional := is_regional([meeting.slide for meeting in met]):
            highest, known = highest.max(axis=0, keepdims=True), known.any(axis=0, keepdims=True)
        level, happened = highest.copy(), np.zeros_like(known)
        for slide, number, in_force in sorted(met, key=lambda meeting: meeting.level):
            cell = 0 if regional else number, slide.day - period.first_day
            level[cell], happened[cell] = in_force, True
        return cls(level, highest, happened, known | happened)

    def counts(self, level: Level, row: int | slice = slice(None)) -> Counts:
        """Count the days of each kind, in one row or in all."""
        known = self.known[row]
        return Counts.of(self.happened[row][known], self.level[row][known] >= level)


def is_regional(landslides: Sequence[Landslide]) -> bool:
    """Tell whether days are counted once, and not at each site, as no landslide has a place."""
    return all(slide.site is None for slide in landslides)


def without_unwatched(
    inventory: Inventory, sites: Sequence[PlaceHistory], period: Period
) -> Inventory:
    """Leave out the landslides that came when their site had no level to score."""
    if not inventory.landslides:
        return inventory
    on_record = sites[0].decided is not None
    met = levels_met(sites, inventory.landslides, "issued" if on_record else "hindsight", period)
    why = "while warnd was not watching" if on_record else "before its site's first reading"
    return inventory.leaving_out((meeting.level == Level.UNKNOWN for meeting in met), why)


def verify(
    sites: Sequence[PlaceHistory],
    landslides: Sequence[Landslide],
    period: Period,
    timings: Iterable[Timing] = COLUMNS,
) -> Iterator[dict[str, Any]]:
    """Score the levels against the landslides: a row for each timing and level."""
    for timing in timings:
        met = levels_met(sites, landslides, timing, period)
        days = ScoredDays.of(sites, met, timing, period)
        for level in ALERT_LEVELS:
            alerted, caught = days.highest >= level, days.happened & (days.level >= level)
            hits = [
                lead_time(sites[number], slide, level, timing, period)
                for slide, number, in_force in met
                if in_force >= level
            ]
            by_episode = scores_of(_by_episode(alerted | caught, days.happened, caught, days.known))
            # Alerts and quiet spells take turns, so their rate would be a half for any rules.
            del by_episode["false_alarm_rate"], by_episode["tss"]
            yield {
                "timing": timing,
                "level": str(level),
                "landslides": {"caught": len(hits), "of": len(landslides)},
                "by_day": scores_of(days.counts(level)),
                "by_episode": by_episode,
                "days_under_alert": int(alerted.sum()),
                "share_of_days_under_alert": alerted.sum() / max(days.known.sum(), 1),
                "lead_time_h": _summarise(hits),
            }


def levels_met(
    sites: Sequence[PlaceHistory], landslides: Sequence[Landslide], timing: Timing, period: Period
) -> list[Meeting]:
    """Find the level that each landslide met at its site or, with no place, the highest at any.

    As issued, that is the level at its time, or else the highest from midnight to midnight of its
    date. For the other timings it is that of its site's day.
    """
    by_site = defaultdict(list)
    for row, slide in enumerate(landslides):
        by_site[slide.site].append(row)
    spans_s = np.array([slide.span_s for slide in landslides], np.int64).reshape(-1, 2)
    days = np.array([slide.day for slide in landslides], int) - period.first_day
    numbers, best = np.full((2, len(landslides)), Level.UNKNOWN - 1)
    for number, site in enumerate(sites):
        if not len(rows := np.array(by_site[site.id] + by_site[None], int)):
            continue
        if timing == "issued":
            levels = site.steps.highest(spans_s[rows, 0], spans_s[rows, 1])
        else:
            levels = site.daily[COLUMNS[timing]][days[rows]]
        higher = levels > best[rows]
        numbers[rows[higher]], best[rows[higher]] = number, levels[higher]
    return list(map(Meeting, landslides, numbers.tolist(), best.tolist()))


def scores_of(counts: Counts) -> dict[str, float]:
    """Give counts and their scores under the names that `results.json` uses."""
    return {
        "hits": counts.hits,
        "misses": counts.misses,
        "false_alarms": counts.false_alarms,
        "correct_negatives": counts.quiet,
        "pod": counts.recall,
        "false_alarm_ratio": counts.false_alarm_ratio,
        "false_alarm_rate": counts.false_alarm_rate,
        "tss": counts.true_skill,
    }


def _by_episode(alerted: Mask, happened: Mask, caught: Mask, known: Mask) -> Counts:
    """Count runs of days in place of days.

    A run of alert days is a hit if it caught a landslide, and else a false alarm. A run of
    landslide days of which none was caught is a miss, and a quiet run without one a correct
    negative.
    """
    hits, false_alarms = _runs_with(alerted, caught)
    _, misses = _runs_with(happened, caught)
    _, quiet = _runs_with(~alerted & known, happened)
    return Counts(hits, misses, false_alarms, quiet)


def _runs_with(days: Mask, marks: Mask) -> tuple[int, int]:
    """How many runs of `days` hold one of `marks`, and how many do not."""
    first = days.copy()
    first[:, 1:] &= ~days[:, :-1]
    starts = np.flatnonzero(first)
    marked = len(np.unique(np.searchsorted(starts, np.flatnonzero(days & marks), "right")))
    return marked, len(starts) - marked


def lead_time(
    site: PlaceHistory, slide: Landslide, level: Level, timing: Timing, period: Period
) -> LeadTime:
    """Work out how long `level` or above had stood at a site, for a landslide that it caught."""
    assert site.calendar
    earliest_s, latest_s = slide.span_s
    if timing == "issued":
        issued_s = (site.decided or site.steps).reached_s(level, earliest_s, latest_s)
    else:
        before = site.daily[COLUMNS[timing]][: slide.day - period.first_day]
        first_day = period.first_day + np.flatnonzero(before < level).max(initial=-1) + 1
        issued_s = site.calendar.start_s(first_day)
    latest_s += slide.at_s is None  # to the very end of its date
    return LeadTime(max(earliest_s - issued_s, 0) / HOUR_S, (latest_s - issued_s) / HOUR_S)


def _summarise(hits: list[LeadTime]) -> dict[str, float] | None:
    if not hits:
        return None
    least_h, most_h = np.array(hits).T
    return {
        "median_at_least": float(np.median(least_h)),
        "median_at_most": float(np.median(most_h)),
        "shortest": float(least_h.min()),
        "longest": float(most_h.max()),
    }
