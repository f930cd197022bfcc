"""What the promises say of one site under FT185's rules. It shares no code with warnd."""

from functools import cache, lru_cache, partial
from itertools import accumulate
from math import inf
from operator import sub
from typing import NamedTuple

from tests.simulation.days import DAY_S, HOUR_S, day_at, hours_s, start_s
from tests.simulation.rolling import SHORT_GAP_S, HourlyRain
from tests.simulation.sources import TAKEOVER_S

NORMAL, WATCH, WARNING = range(3)
WARNING_UM = {"cr14": 203_000, "cr1": 60_000, "rain3h": 35_000}
_WATCH_CR14_UM = 130_000
_LOOKBACK_DAYS = 14
_OLDEST_DAYS = 365
_REVIEWED_DAYS = 50  # further back than any late or corrected reading


class Rolling(NamedTuple):
    """A pack, as a site that rolls reads it."""

    hold_hours: int
    window_hours: dict  # by indicator


FT185 = Rolling(24, {"cr14": 24 * _LOOKBACK_DAYS, "cr1": 24})
BURSTS = Rolling(6, FT185.window_hours | {"rain3h": 3})


def indicators_um(rain_um, days):
    """The indicators of each of a range of days, given a function from day to rain."""
    rain = [rain_um(day) for day in range(days.start - _LOOKBACK_DAYS + 1, days.stop)]
    windows = (rain[index : index + _LOOKBACK_DAYS] for index in range(len(days)))
    return {day: {"cr14": sum(w), "cr1": w[-1]} for day, w in zip(days, windows, strict=True)}


def rolling_um(pack, hours_um, first_s, stop_s):
    """The indicators as each of some hours ends, given a function from day to hours."""
    days = range(day_at(first_s) - _LOOKBACK_DAYS - 1, day_at(stop_s) + 1)
    sums = [0, *accumulate(um for day in days for um in hours_um(day))]
    hours = range(first_s // HOUR_S, stop_s // HOUR_S)
    first = hours.start + 1 - start_s(days.start) // HOUR_S
    ends_um = sums[first : first + len(hours)]
    windows = (map(round, map(sub, ends_um, sums[first - n :])) for n in pack.window_hours.values())
    values = map(partial(_named, tuple(pack.window_hours)), *windows)
    return dict(zip(hours, values, strict=True))


@lru_cache(maxsize=50_000)
def _named(names, *values_um):
    """Each cycle looks again at 50 days of hours, of which few have changed."""
    return dict(zip(names, values_um, strict=True))


def level_of(values_um):
    for name, um in values_um.items():
        if um >= WARNING_UM[name]:
            return WARNING
    return WATCH if values_um["cr14"] >= _WATCH_CR14_UM else NORMAL


class Rainfall:
    """The days of a list of sources, best first, at one instant."""

    def __init__(self, records, now_s):
        self.records, self.now_s, self.zone = records, now_s, records[0].source.zone
        self.known, self.rate_at = cache(self._known), cache(self._best_rate_at)

    def _known(self, day):
        """A day's rain with gaps counted as dry, and the hours that no source covers."""
        seen_um, missing_s = 0, hours_s(day, self.zone)
        for record in self.records:
            if record.source.is_hourly:
                seen_um += sum(record.rain_um.get(hour_s, 0) for hour_s in missing_s)
                missing_s = [hour_s for hour_s in missing_s if hour_s not in record.rain_um]
            elif (total_um := record.rain_um.get(start_s(day, self.zone))) is not None:
                if self.is_short_gap(missing_s, day):
                    room_um = sum(self.beside_um(hour_s) for hour_s in missing_s)
                    total_um = min(total_um, seen_um + room_um)
                return max(seen_um, total_um), []
        return seen_um, missing_s

    def is_short_gap(self, missing_s, day):
        """Whether the gaps in a day's hours last 2.4 hours at most, counting to their ends."""
        best, hours, lasts_s = self.records[0], hours_s(day, self.zone), len(missing_s) * HOUR_S
        if lasts_s > SHORT_GAP_S:
            return False
        if hours[0] in missing_s:
            lasts_s += hours.start - best.silence(hours[0])[0]
        if hours[-1] in missing_s:
            stop_s = best.silence(hours[-1])[1]
            is_on_its_way = stop_s == inf and not best.is_overdue(self.now_s)
            lasts_s += 0 if is_on_its_way else stop_s - hours.stop
        return lasts_s <= SHORT_GAP_S

    def beside_um(self, hour_s):
        best = self.records[0]
        if hour_s >= best.newest_end_s:
            return best.rain_um[best.newest_end_s - HOUR_S]
        return best.gap_at(hour_s)[0]

    def rain_um(self, day):
        return self.known(day)[0]

    def hours_um(self, day, since_s):
        """What the hourly sources saw of a day from an instant on."""
        hourly = [record.rain_um for record in self.records if record.source.is_hourly]
        hours = [hour_s for hour_s in hours_s(day) if hour_s >= since_s]
        return sum(next((um[hour_s] for um in hourly if hour_s in um), 0) for hour_s in hours)

    def is_observed(self, day):
        hours = hours_s(day, self.zone)
        return hours.stop <= self.now_s and len(self.known(day)[1]) <= 0.1 * len(hours)

    def newest_observed(self, until_s):
        """The newest observed day that had ended by then."""
        last = day_at(min(until_s, max(r.newest_end_s for r in self.records) + DAY_S), self.zone)
        return next(day for day in range(last - 1, 0, -1) if self.is_observed(day))

    def in_gap_since(self, earlier_day, day):
        """Whether the best source is silent from the end of an earlier day into this one."""
        hours = range(start_s(earlier_day + 1), start_s(day) + 1, HOUR_S)
        return bool(hours) and all(self.records[0].rate_at(hour_s) is None for hour_s in hours)

    def wet_um(self, day):
        """A day's rain when lowering: a gap between readings is as wet as its wetter side.

        A fallback that saw less does not change that, unless the gap lasted 72 hours.
        """
        best, hours, (rain_um, missing_s) = (
            self.records[0],
            hours_s(day, self.zone),
            self.known(day),
        )
        by_best_um = 0
        for period_s in hours if best.source.is_hourly else [hours.start]:
            if period_s in best.rain_um:
                by_best_um += best.rain_um[period_s]
            else:
                wetter_um, gap_s = best.gap_at(period_s)
                by_best_um += wetter_um if gap_s < TAKEOVER_S or not self.records[1:] else 0
        by_all_um = rain_um + sum(map(self._wetter_side_um, missing_s if self.records[1:] else ()))
        return max(by_best_um, by_all_um)

    def _wetter_side_um(self, hour_s):
        """Of an hour that no source has."""
        newest_s = max(record.newest_end_s for record in self.records)
        if hour_s >= newest_s:
            return 0
        before_s = range(hour_s, hour_s - _REVIEWED_DAYS * DAY_S, -HOUR_S)
        sides = (map(self.rate_at, side) for side in (before_s, range(hour_s, newest_s, HOUR_S)))
        rates = [next((rate for rate in side if rate is not None), None) for side in sides]
        return 0 if None in rates else max(rates)

    def _best_rate_at(self, hour_s):
        rates = (record.rate_at(hour_s) for record in self.records)
        return next((rate for rate in rates if rate is not None), None)

    def wettest_um(self, day):
        """As `wet_um`, and with what is due but missing from a day that was not observed
        as wet as the wetter observed day beside it."""
        hours, (rain_um, missing_s) = hours_s(day, self.zone), self.known(day)
        due_s = self.now_s - self.records[0].source.delay_s
        is_hourly = self.records[0].source.is_hourly
        missing = sum(
            (hour_s + HOUR_S if is_hourly else hours.stop) <= due_s for hour_s in missing_s
        )
        if self.is_observed(day) or not missing:
            return self.wet_um(day)
        newest = self.newest_observed(self.now_s)
        before = range(min(day, newest), min(day, newest) - _REVIEWED_DAYS, -1)
        beside_um = max(
            next((self.rain_um(other) for other in side if self.is_observed(other)), 0)
            for side in (before, range(day, newest + 1))
        )
        return max(self.wet_um(day), rain_um + -(-beside_um * missing // len(hours)))


class View(NamedTuple):
    """How a site stands at one instant. A step is a day or, at a site that rolls, an hour."""

    raised: int  # the level that the known rain reaches
    held: int  # below which promise 3 lets no level fall
    most_held: int  # above which the manual gives no reason to keep one
    most_raised: int  # as `raised`, unless `is_open`
    is_open: bool  # rain came ahead of the clock, so that its period may or may not be over
    sources: frozenset  # their names
    overdue: frozenset
    taken_over: bool
    clock_s: int  # up to when the source that leads has reported
    edits: int  # of its list of sources, so far
    rolls: Rolling | None
    values_um: dict  # by step, the indicators from the known rain
    judged: range  # the steps whose hold has not run out, through the present one
    uncleared: range  # the same, counting only as far as the best source has reported

    def step_at(self, instant_s):
        return instant_s // HOUR_S if self.rolls else day_at(instant_s)

    def day_of(self, step):
        return day_at(step * HOUR_S) if self.rolls else step

    @property
    def blind(self):
        return self.overdue == self.sources

    @property
    def is_ancient(self):
        """Under a clock that is over a year fast, the rain decides nothing either way."""
        return len(self.judged) > _OLDEST_DAYS * (24 if self.rolls else 1)

    def __str__(self):
        steps = self.uncleared[: 100 if self.rolls else 20]
        lately = {step: tuple(self.values_um.get(step, {}).values()) for step in steps}
        return repr(self._replace(values_um=lately))

    def bounds(self, level, earlier):
        """The least and the most that a level may become, given the `earlier` view.

        The site's clock stands at its best source's last reading, so news of any day since then
        raises it as today's does.
        """
        if self.is_ancient:
            return level, level
        follows = self.follows(earlier)
        # An alert comes back if an officer withdraws the readings that ended it.
        withdrawn = follows and self.taken_over == earlier.taken_over
        withdrawn = withdrawn and self.clock_s < earlier.clock_s
        news = [
            day
            for day in self.uncleared
            if not follows or withdrawn or self.level_on(day) > earlier.level_on(day)
        ]
        late = max(map(self.level_on, news), default=NORMAL)
        least = max(self.raised, late if follows else NORMAL, min(level, self.held))
        return least, max(self.most_raised, late, min(level, self.most_held))

    def follows(self, earlier):
        """Whether all that differs from an earlier view is known to be news from the sources."""
        return (
            bool(earlier)
            and self.edits == earlier.edits
            and not (self.is_open or earlier.is_open or earlier.is_ancient)
        )

    def wetter_days(self, earlier):
        for day, values_um in self.values_um.items() if self.follows(earlier) else ():
            before_um = earlier.values_um.get(day)
            if before_um is None or any(um > before_um[name] for name, um in values_um.items()):
                yield day

    def runs_at(self, level):
        """Each run of steps that reach a level. Hours that a hold joins are one run."""
        runs, reach = [], self.rolls.hold_hours if self.rolls else 1
        for step, values_um in self.values_um.items():
            if level_of(values_um) >= level:
                if not runs or step - runs[-1][-1] > reach:
                    runs.append([])
                runs[-1].append(step)
        return runs

    def level_on(self, day):
        return level_of(self.values_um[day]) if day in self.values_um else NORMAL


class Site:
    def __init__(self, sources, pack):
        self.sources = self._scored_with = sources
        self._rolls = pack if any(source.is_hourly for source in sources) else None
        self._former = []  # (sources, when they were replaced)
        self._edits = self.edited_s = 0

    def note_cycle(self, clock_s):
        """An edit of the sources dates from the first cycle after it."""
        if self.sources[: len(self._scored_with)] != self._scored_with:
            self._former.append((self._scored_with, clock_s))
            self.edited_s = clock_s
        self._edits += self.sources != self._scored_with
        self._scored_with = self.sources

    def view(self, clock_s):
        trusting = self._view(clock_s, trusting=True)
        if any(source.record(trusting=False).is_open for source in self.sources):
            wary = self._view(clock_s, trusting=False)
            return trusting._replace(
                raised=min(trusting.raised, wary.raised),
                held=min(trusting.held, wary.held),
                most_held=WARNING,
                most_raised=max(trusting.raised, wary.raised),
                is_open=True,
            )
        return trusting

    def _view(self, clock_s, trusting):
        records = [source.record(trusting) for source in self.sources]
        # A reading shows that its period has passed, whatever the clock says.
        now_s = max(clock_s, *(record.reported_to_s for record in records))
        rainfall = Rainfall(records, now_s)
        today = day_at(max(now_s, *(record.newest_end_s - 1 for record in records)), rainfall.zone)
        pasts = [
            (Rainfall([source.record(trusting, edit_s) for source in sources], now_s), edit_s)
            for sources, edit_s in self._former
            if now_s - edit_s < (_REVIEWED_DAYS + 2 * _LOOKBACK_DAYS) * DAY_S
        ]
        newest = max(one.newest_observed(now_s) for one in [rainfall, *(past for past, _ in pasts)])

        lead, *others = records
        taken_over = any(lead.has_given_way_to(other, now_s) for other in others)
        lead_s = (others[0] if taken_over else lead).reported_to_s
        cleared = rainfall.newest_observed(lead_s)
        reviewed = range(min(newest, cleared) - _REVIEWED_DAYS, today + 1)
        values_um, judged, uncleared, held, most_held = (
            _by_hours(self._rolls, rainfall, pasts, lead_s, reviewed)
            if self._rolls
            else _by_days(
                rainfall, pasts, range(newest, today + 1), range(cleared, today + 1), reviewed
            )
        )
        if self._former and start_s(cleared) < self._former[-1][1]:
            held = most_held = WARNING
        raised = max(level_of(values_um[day]) for day in judged if day in values_um)
        overdue = frozenset(record.source.name for record in records if record.is_overdue(now_s))
        names = frozenset(source.name for source in self.sources)
        levels = raised, held, most_held, raised
        return View(
            *levels,
            False,
            names,
            overdue,
            taken_over,
            lead_s,
            self._edits,
            self._rolls,
            values_um,
            judged,
            uncleared,
        )


def _by_days(rainfall, pasts, judged, uncleared, reviewed):
    """The indicators, the steps to judge, and the least and most level that gaps can hold."""
    values_um = indicators_um(_with_past(rainfall, pasts, "rain_um"), reviewed)
    held = (
        max(map(level_of, indicators_um(_with_past(rainfall, pasts, rain), uncleared).values()))
        for rain in ("wet_um", "wettest_um")
    )
    return values_um, judged, uncleared, *held


def _by_hours(pack, rainfall, pasts, lead_s, reviewed):
    """The same at a site that rolls. Past the newest reading, the windows can only empty."""
    hours, records = HourlyRain(rainfall, pasts, _LOOKBACK_DAYS), rainfall.records
    kept = [record for past, _ in pasts for record in past.records]
    newest_s = max(record.newest_end_s for record in [*records, *kept])
    stop = (max(rainfall.now_s, newest_s) - 1) // HOUR_S + 1
    told_s = max(min(hours.kept_to_s(), rainfall.now_s), *(r.reported_to_s for r in records))
    judged, uncleared = (
        range(hours.first_held(until_s, pack.hold_hours), stop) for until_s in (told_s, lead_s)
    )
    values_um = rolling_um(pack, hours.rain_um, start_s(reviewed.start), newest_s)
    wet_um = rolling_um(pack, hours.wet_um, uncleared.start * HOUR_S, newest_s)
    held = max(map(level_of, wet_um.values()))
    return values_um, judged, uncleared, held, held


def _with_past(rainfall, pasts, measure):
    """From day to rain, where the days before an edit keep the old sources' if it is more."""

    def rain_um(day):
        kept_um, is_known = [], False
        for past, edit_s in pasts:
            age_days = day_at(edit_s) - day
            if age_days >= 0 and (age_days < _LOOKBACK_DAYS or not rainfall.is_observed(day)):
                # On the day of the edit, the old hours and the new add up.
                adds_up = not any(
                    record.has_total(day) for record in [*past.records, rainfall.records[0]]
                )
                kept_um.append(past.rain_um(day) + adds_up * rainfall.hours_um(day, edit_s))
                is_known |= past.is_observed(day)
            # The old sources' rain lies between this gap and the new sources' last reading.
            is_known |= rainfall.in_gap_since(day_at(edit_s), day)
        is_known &= measure != "wettest_um"
        return max([getattr(rainfall, "rain_um" if is_known else measure)(day), *kept_um])

    return rain_um
