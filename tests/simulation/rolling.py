"""The rain of a site that rolls, hour by hour, by the manual. It shares no code with warnd.

An hour goes by its start. Each method that takes a day gives the rain of that day's hours.
"""

from collections import ChainMap
from functools import cache
from itertools import islice, takewhile
from math import inf
from statistics import fmean

from tests.simulation.days import DAY_S, HOUR_S, day_at, hours_s, start_s
from tests.simulation.sources import TAKEOVER_S

SHORT_GAP_S = 2.4 * HOUR_S
_MOST_STRETCH = 10


class HourlyRain:
    """The hours of a `Rainfall`, and those that it keeps from its `pasts`: (rain, edit's time).

    The `successors` that replaced its sources may give a daily total its shape.
    """

    def __init__(self, rainfall, pasts=(), lookback_days=0, successors=()):
        self._rainfall, self._records = rainfall, rainfall.records
        self._lookback_days, self._successors = lookback_days, successors
        self._pasts = [(HourlyRain(past, successors=self._records), at_s) for past, at_s in pasts]
        self._kept_um, self._gap_um = cache(self._kept_um), cache(self._gap_um)
        self._stand_ins_s = set()  # the hours that are kept from a former fallback
        self._shares_s = set()  # and those that are shares of a former source's daily total
        self._own_rate_at = cache(self._own_rate_at)
        self.known_um = cache(lambda day: self._filled_um(day, self._kept_um(day)))

    def rain_um(self, day):
        """With gaps counted as dry."""
        return [um or 0 for um in self.known_um(day).values()]

    def wet_um(self, day):
        """When lowering. A fallback does not dry a gap in the best source of under 72 hours."""
        wet_um, best, kept_um = [], self._records[0], self._kept_um(day)
        for hour_s, um in self.known_um(day).items():
            assumed_um = 0
            if hour_s not in kept_um and best.rate_at(hour_s) is None:
                assumed_um = self._gap_um(*self._silence(hour_s, [best]), TAKEOVER_S)
            if um is None:
                um = self._gap_um(*self._silence(hour_s, self._records), inf)
            if self._pasts and self._own_rate_at(hour_s) is None:
                assumed_um = max(assumed_um, self._own_gap_um(hour_s))
            wet_um.append(max(um, assumed_um))
        return wet_um

    def kept_to_s(self):
        """When the newest kept hour ends."""
        days = {day_at(edit_s) for _, edit_s in self._pasts}
        return max((hour_s + HOUR_S for day in days for hour_s in self._kept_um(day)), default=0)

    def first_held(self, until_s, hold_hours):
        """The number of the oldest hour that fewer than a hold of readings had followed by then."""
        newest_first_s = (
            hour_s
            for day in range(day_at(until_s), 0, -1)
            for hour_s, um in reversed(self.known_um(day).items())
            if um is not None and hour_s < until_s
        )
        return next(islice(newest_first_s, hold_hours - 1, None)) // HOUR_S

    def _filled_um(self, day, kept_um):
        """By hour: what was kept, or else the best source's rain. None where there is neither."""
        rain_um = dict.fromkeys(hours_s(day)) | kept_um
        for rank, record in enumerate(self._records):
            missing_s = [hour_s for hour_s, um in rain_um.items() if um is None]
            if record.source.is_hourly:
                rain_um.update(zip(missing_s, map(record.rain_um.get, missing_s), strict=True))
            elif missing_s and record.has_total(day):
                rest_um = max(record.rain_um[start_s(day)] - _total_um(rain_um.values()), 0)
                if rank and self._rainfall.is_short_gap(missing_s, day):
                    rest_um = min(rest_um, sum(map(self._rainfall.beside_um, missing_s)))
                shapes = _hours_of([*self._records[rank + 1 :], *self._successors])
                rain_um |= _shaped_um(rest_um, missing_s, self._old_shape_um(day, shapes))
        return rain_um

    def _old_shape_um(self, day, shapes):
        """On the day of an edit, the old hours shape a total too, if they were the wetter."""
        for old, edit_s in self._pasts:
            if day_at(edit_s) == day and self._records[0].has_total(day):
                old_um = old._measured_um(day)
                if sum(old_um.values()) > _total_um(map(shapes.get, old_um)):
                    shapes = shapes.new_child(old_um)
        return shapes

    def _kept_um(self, day):
        """By hour, the old sources' rain, if the day was wetter by them or as wet and fuller; or
        else the hours that they measured, if those were."""
        kept_um = {}
        for old, edit_s in self._pasts:
            age_days = day_at(edit_s) - day
            if age_days < 0:
                continue
            old_um, new_um = old.known_um(day), self._filled_um(day, kept_um)
            if age_days > self._lookback_days and None not in new_um.values():
                continue
            had_um = {hour_s: um for hour_s, um in old_um.items() if um is not None}
            if _weight([*old_um.values()]) <= _weight([*new_um.values()]):
                had_um = {} if self._records[0].has_total(day) else old._measured_um(day)
                if _weight([*had_um.values()]) <= _weight([new_um[s] for s in had_um]):
                    continue
            kept_um |= had_um
            self._shares_s |= had_um.keys()
            self._shares_s -= old._measured_um(day).keys()
            self._stand_ins_s -= had_um.keys()
            self._stand_ins_s |= {s for s in had_um if old._records[0].rate_at(s) is None}
        return kept_um

    def _measured_um(self, day):
        """The hours that have a reading of their own, and no share of a better daily total."""
        better = takewhile(lambda record: not record.has_total(day), self._records)
        hourly = _hours_of(better)
        return {hour_s: hourly[hour_s] for hour_s in hours_s(day) if hour_s in hourly}

    def _own_rate_at(self, hour_s):
        """By the first source, and what it keeps from former first sources."""
        if hour_s not in self._kept_um(day_at(hour_s)):
            return self._records[0].rate_at(hour_s)
        return None if hour_s in self._stand_ins_s else self._rate_at(hour_s)

    def _own_gap_um(self, hour_s):
        """A former fallback does not dry a gap of under 72 hours, any more than a present one."""
        reach = range(HOUR_S, TAKEOVER_S, HOUR_S)
        before_s, after_s = (
            next((s for s in reach if self._own_rate_at(hour_s + way * s) is not None), TAKEOVER_S)
            for way in (-1, 1)
        )
        return self._gap_um(hour_s - before_s + HOUR_S, hour_s + after_s, TAKEOVER_S)

    def _silence(self, hour_s, records):
        """The gap in some sources that holds an hour. Kept rain counts as the first source's."""
        firsts_s, stops_s = zip(*(record.silence(hour_s) for record in records), strict=True)
        first_s, stop_s = max(firsts_s), min(stops_s)
        if self._pasts and first_s > -inf:
            days = range(day_at(first_s), day_at(min(stop_s, self._pasts[-1][1])) + 1)
            for kept_s in (kept_s for day in days for kept_s in self._kept_um(day)):
                if kept_s < hour_s:
                    first_s = max(first_s, kept_s + HOUR_S)
                else:
                    stop_s = min(stop_s, kept_s)
        return first_s, stop_s

    def _gap_um(self, first_s, stop_s, too_long_s):
        """An hour of a gap: the wetter side or, if it is long, the mean of the day before it."""
        if stop_s - first_s >= too_long_s:  # as before the first reading, or after the last
            return 0
        rates = [self._rate_at(first_s - HOUR_S), self._rate_at(stop_s)]
        if stop_s - first_s > SHORT_GAP_S:
            before_s = range(first_s - DAY_S, first_s, HOUR_S)
            rates.append(_total_um(map(self._rate_at, before_s)) / 24)
        return max(rates)

    def _rate_at(self, hour_s):
        """Where a daily value lies beside a gap, its rate is that of the whole day, kept or not."""
        kept_um = self._kept_um(day := day_at(hour_s))
        is_total = self._records[0].has_total(day) and self._stand_ins_s.isdisjoint(kept_um)
        if kept_um and (is_total or hour_s in self._shares_s):
            return _total_um(self.known_um(day).values()) / 24
        return kept_um.get(hour_s, self._rainfall.rate_at(hour_s))


def _total_um(hours_um):
    return sum(filter(None, hours_um))


def _weight(hours_um):
    return round(_total_um(hours_um)), -hours_um.count(None)


def _hours_of(records):
    return ChainMap(*(record.rain_um for record in records if record.source.is_hourly))


def _shaped_um(total_um, hours, hourly):
    """A total, shared among some hours as the best `hourly` source saw them."""
    seen_um = [hourly.get(hour_s) for hour_s in hours]
    mean_um = fmean([um for um in seen_um if um is not None] or [0])
    shape_um = [mean_um if um is None else um for um in seen_um]
    stretch = min(total_um / sum(shape_um), _MOST_STRETCH) if any(shape_um) else 0
    even_um = (total_um - stretch * sum(shape_um)) / len(hours)
    return {s: stretch * um + even_um for s, um in zip(hours, shape_um, strict=True)}
