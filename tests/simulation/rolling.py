"""The rain of a site that rolls, hour by hour, by the manual. It shares no code with warnd.

An hour goes by its start. Each method that takes a day gives the rain of that day's hours.
"""

from collections import ChainMap
from functools import cache
from itertools import islice
from math import inf
from statistics import fmean

from tests.simulation.days import DAY_S, HOUR_S, day_at, hours_s
from tests.simulation.sources import TAKEOVER_S

_SHORT_GAP_S = 2.4 * HOUR_S
_MOST_STRETCH = 10


class HourlyRain:
    """The hours of a `Rainfall`. The sources that replaced it may give a total its shape."""

    def __init__(self, rainfall, successors=()):
        self.rainfall, self.records, self._successors = rainfall, rainfall.records, successors
        self.known_um, self._best_gap_um = cache(self._known_um), cache(self._best_gap_um)

    def _known_um(self, day):
        """None for an hour that no source covers."""
        rain_um = dict.fromkeys(hours_s(day))
        for rank, record in enumerate(self.records):
            missing_s = [hour_s for hour_s, um in rain_um.items() if um is None]
            if record.source.is_hourly:
                rain_um.update(zip(missing_s, map(record.rain_um.get, missing_s), strict=True))
            elif missing_s and record.has_total(day):
                rest_um = self.rainfall.rain_um(day) - _total_um(rain_um.values())
                shapes = [*self.records[rank + 1 :], *self._successors]
                rain_um |= _shaped_um(rest_um, missing_s, shapes)
        return list(rain_um.values())

    def assumed_um(self, hour_s):
        """For a gap in the best source. A fallback does not dry one of under 72 hours."""
        best = self.records[0]
        return 0 if best.rate_at(hour_s) is not None else self._best_gap_um(*best.silence(hour_s))

    def _best_gap_um(self, first_s, stop_s):
        if stop_s - first_s >= (TAKEOVER_S if self.records[1:] else inf):
            return 0
        return _gap_um(self.rainfall.rate_at, first_s, stop_s)


class SiteHours:
    """A site's hours, where the days before an edit keep the old sources' if they were wetter."""

    def __init__(self, rainfall, pasts, lookback_days):
        self._own, self._lookback_days = HourlyRain(rainfall), lookback_days
        self._pasts = [(HourlyRain(past, rainfall.records), edit_s) for past, edit_s in pasts]
        self._records = [r for one in [rainfall, *(p for p, _ in pasts)] for r in one.records]
        self.known_um, self._gap_um = cache(self._known_um), cache(self._gap_um)

    def _known_um(self, day):
        """Hours that the old sources lack stay as the new ones read them."""
        known_um, has_total = self._own.known_um(day), self._own.records[0].has_total(day)
        for old, edit_s in self._pasts:
            age_days = day_at(edit_s) - day
            if age_days < 0 or (age_days > self._lookback_days and None not in known_um):
                continue
            old_um = old.known_um(day)
            whole_day = has_total or None not in old_um
            new_um = [
                um if whole_day or hour_s < edit_s else None
                for hour_s, um in zip(hours_s(day), known_um, strict=True)
            ]
            if _weight(old_um) > _weight(new_um):
                rest_um = [0] * len(old_um) if has_total else known_um
                known_um = [b if a is None else a for a, b in zip(old_um, rest_um, strict=True)]
        return known_um

    def rain_um(self, day):
        """With gaps counted as dry."""
        return [um or 0 for um in self.known_um(day)]

    def wet_um(self, day, despite_kept=False):
        """When lowering. The old sources' rain closes a gap in the best, unless `despite_kept`."""
        wet_um = []
        for hour_s, um in zip(hours_s(day), self.known_um(day), strict=True):
            assumed_um = self._own.assumed_um(hour_s)
            if assumed_um and not despite_kept and self._is_partly_kept(hour_s):
                assumed_um = 0
            if um is None:
                silences = zip(*(record.silence(hour_s) for record in self._records), strict=True)
                um = self._gap_um(max(next(silences)), min(next(silences)))
            wet_um.append(max(um, assumed_um))
        return wet_um

    def wettest_um(self, day):
        return self.wet_um(day, despite_kept=True)

    def first_held(self, until_s, hold_hours):
        """The number of the oldest hour that fewer than a hold of readings had followed by then."""
        newest_first_s = (
            hour_s
            for day in range(day_at(until_s), 0, -1)
            for hour_s, um in zip(hours_s(day)[::-1], self.known_um(day)[::-1], strict=True)
            if um is not None and hour_s < until_s
        )
        return next(islice(newest_first_s, hold_hours - 1, None)) // HOUR_S

    def _is_partly_kept(self, hour_s):
        """Of the gap in the best source that holds an hour."""
        first_s, stop_s = self._own.records[0].silence(hour_s)
        days = range(day_at(first_s), day_at(stop_s - 1) + 1) if self._pasts else ()
        return any(self.known_um(day) is not self._own.known_um(day) for day in days)

    def _gap_um(self, first_s, stop_s):
        """Of a gap in all the sources. There is none before the first reading or after the last."""
        return _gap_um(self._rate_at, first_s, stop_s) if 0 < stop_s - first_s < inf else 0

    def _rate_at(self, hour_s):
        day = day_at(hour_s)
        if self.known_um(day) is self._own.known_um(day):
            return self._own.rainfall.rate_at(hour_s)
        return self.known_um(day)[hours_s(day).index(hour_s)]


def _total_um(hours_um):
    return sum(filter(None, hours_um))


def _weight(hours_um):
    """Of two accounts of a day, the wetter counts, or else the fuller."""
    return round(_total_um(hours_um)), -hours_um.count(None)


def _gap_um(rate_at, first_s, stop_s):
    """An hour of a gap: the wetter side or, if the gap is long, the mean of the day before it."""
    rates = [rate_at(first_s - HOUR_S) or 0, rate_at(stop_s) or 0]
    if stop_s - first_s > _SHORT_GAP_S:
        rates.append(_total_um(map(rate_at, range(first_s - DAY_S, first_s, HOUR_S))) / 24)
    return max(rates)


def _shaped_um(total_um, hours, records):
    """A total, shared among some hours as the best hourly source saw them."""
    hourly = ChainMap(*(record.rain_um for record in records if record.source.is_hourly))
    mean_um = fmean([hourly[hour_s] for hour_s in hours if hour_s in hourly] or [0])
    shape_um = [hourly.get(hour_s, mean_um) for hour_s in hours]
    stretch = min(total_um / sum(shape_um), _MOST_STRETCH) if any(shape_um) else 0
    even_um = (total_um - stretch * sum(shape_um)) / len(hours)
    return {s: stretch * um + even_um for s, um in zip(hours, shape_um, strict=True)}
