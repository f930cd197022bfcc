"""Entering, correcting and striking out readings: first as a proposal, and then for good."""

from datetime import date
from typing import NamedTuple

import numpy as np

from warnd.core import times
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.rain_limits import judge_rain
from warnd.core.readings import OPERATOR_RANK, Quality, Readings, ends_s, make_readings, usable
from warnd.core.text import first_sentences, folded, one_line
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S, SHORTEST_DAY_S, UM_PER_MM
from warnd.engine.series.availability import overlapping
from warnd.engine.series.provisional import (
    PROVISIONAL_RANK,
    rain_between_um,
    revise_entries,
    spread_um,
    unreported,
)
from warnd.service.actions.gauges import StoredGauge, find_gauge
from warnd.service.actions.officer import Officer
from warnd.service.actions.parsing import parse_length_s, parse_rain_um, parse_when
from warnd.service.actions.preview import DayChange, day_rows, level_effects
from warnd.service.actions.shown import Fact, require_unchanged, stamp_of
from warnd.store.actions import Action, find_action
from warnd.store.novelty import newest_versions
from warnd.store.readings import ENTRY_ORIGIN, Arrival, add_by_hand, last_arrival, origins

LONGEST_TOTAL_DAYS = 31
_MOST_REPLACED_SHOWN = 5


class ProposedEntry(NamedTuple):
    """How something was understood, and what entering it would do."""

    kind: str  # "correction" or "sheet"
    gauge: str
    summary: str
    rows: list[DayChange]  # the gauge's days, before and after
    notes: list[str]
    effects: list[str]
    readings: Readings
    facts: list[Fact]  # what is stored of its periods, and then its effects


def propose_reading(
    officer: Officer, gauge_name: str, when: str, rain_mm: str | None, length: str = ""
) -> ProposedEntry:
    """Work out what entering one typed reading would do, and store nothing.

    `when` is a whole day, or the start of a period. With no `rain_mm`, it is struck out.
    """
    gauge = find_gauge(officer.store, officer.watchlist, gauge_name)
    length_s = parse_length_s(length, LONGEST_TOTAL_DAYS) if length.strip() else None
    start = parse_when(when, gauge.calendar.timezone)
    if isinstance(start, date):
        start_s, end_s = _days_from(gauge, start, length_s)
    else:
        start_s, end_s = _period_from(gauge, start, length_s)
    period = f"{gauge.name}, {times.period(start_s, end_s, gauge.calendar.timezone)}"
    last_step_s = DAY_S + HOUR_S if isinstance(start, date) else min(gauge.step_s, HOUR_S)
    if start_s > officer.now_s or end_s > officer.now_s + last_step_s:
        raise InputError(period, N_("this lies in the future"), N_("Check the date."))

    if rain_mm is None:
        reading = make_readings(start_s, end_s - start_s, 0, quality=Quality.MISSING)
        summary = N_("%(period)s: struck out.", period=period)
    else:
        rain_um = parse_rain_um(rain_mm)
        quality = judge_rain(end_s - start_s, rain_um)
        if quality == Quality.IMPOSSIBLE:
            cause = N_("that is more rain than has ever been measured in such a time")
            raise InputError(period, cause, N_("Check the amount, in millimetres."))
        reading = make_readings(start_s, end_s - start_s, rain_um, quality=quality)
        summary = N_("%(period)s: %(n)s mm.", period=period, n=f"{rain_um / UM_PER_MM:g}")
    return _propose(officer, "correction", gauge, summary, reading, [])


def propose_sheet(
    officer: Officer, gauge_name: str, content: bytes, file_name: str
) -> ProposedEntry:
    """Work out what entering an uploaded file would do, and store nothing.

    A file in the gauge's own format. Its blanks, and what is already stored, change nothing.
    """
    from warnd.ingest.gauges.reader import parse_gauge  # slow to import

    gauge = find_gauge(officer.store, officer.watchlist, gauge_name)
    file_name = one_line(file_name)[:200]
    usual_step_s = gauge.step_s if len(gauge.readings) else None
    table = parse_gauge(content, file_name, gauge.settings, officer.settings.timezone, usual_step_s)
    column_value = gauge.name.partition("/")[2]
    spellings = {folded(name): name for name in table.readings}
    column_value = spellings.get(folded(column_value), column_value)
    if not table.readings:
        raise InputError(file_name, N_("it holds no readings"), N_("Check the file."))
    if column_value and column_value not in table.readings:
        cause = N_('it has no rows of gauge "%(gauge)s"', gauge=column_value)
        raise InputError(file_name, cause, N_("Check the file."))
    found = table.readings[column_value] if column_value else next(iter(table.readings.values()))
    found, notes = found[usable(found)], list(table.notes)
    if (future := found["start_s"] > officer.now_s).any():
        found = found[~future]
        notes.append(
            N_("Rows dated in the future are left out: %(count)s.", count=f"{future.sum():,}")
        )
    counting = newest_versions(gauge.readings)
    known = set(counting[usable(counting)][["start_s", "length_s", "value"]].tolist())
    new = found[[row not in known for row in found[["start_s", "length_s", "value"]].tolist()]]
    if not len(new):
        raise InputError(
            file_name,
            N_("it holds no new reading of %(gauge)s", gauge=gauge.name),
            N_("Check the file."),
        )
    if len(new) < len(found):
        notes.append(
            N_("Readings that are already stored: %(count)s.", count=f"{len(found) - len(new):,}")
        )
    period = times.period(new["start_s"].min(), ends_s(new).max(), gauge.calendar.timezone)
    one = N_("%(period)s: 1 reading from %(name)s.")
    summary = one if len(new) == 1 else N_("%(period)s: %(count)s readings from %(name)s.")
    summary %= {"period": f"{gauge.name}, {period}", "count": f"{len(new):,}", "name": file_name}
    return _propose(officer, "sheet", gauge, summary, new, notes)


def enter(officer: Officer, proposal: ProposedEntry, why: str) -> str:
    """Store a proposed entry, unless anything has been stored for its periods since."""
    readings = proposal.readings
    with officer.store.transaction():
        gauge = find_gauge(officer.store, officer.watchlist, proposal.gauge)
        require_unchanged(_stored_facts(officer, gauge, readings), stamp_of(proposal.facts))
        _refuse_repeat(officer, gauge, proposal)
        about_s = int(readings["start_s"].min())
        number = officer.record(proposal.kind, gauge.name, why, proposal.summary, about_s=about_s)
        arrival = Arrival(gauge.feed, origin_of(number), officer.now_s)
        add_by_hand(officer.store, arrival, gauge.name, readings)
    return f"{proposal.summary} " + N_("Recorded as entry %(n)s.", n=number)


def origin_of(action: int) -> str:
    """Return the origin under which the readings of an entry are stored."""
    return f"{ENTRY_ORIGIN}{action}"


def entries_on(officer: Officer, gauge: StoredGauge, periods: Readings) -> list[Action]:
    """List the entries that stand for any part of some periods, newest first."""
    typed = gauge.readings[gauge.readings["rank"] >= OPERATOR_RANK]
    came_from = origins(officer.store, typed["arrival"][overlapping(typed, periods)].tolist())
    entered = (origin for origin in came_from.values() if origin.startswith(ENTRY_ORIGIN))
    numbers = {int(origin.removeprefix(ENTRY_ORIGIN)) for origin in entered}
    return list(
        filter(None, (find_action(officer.store, n) for n in sorted(numbers, reverse=True)))
    )


def _days_from(gauge: StoredGauge, first: date, length_s: int | None) -> tuple[int, int]:
    day_count, rest_s = divmod(length_s or DAY_S, DAY_S)
    if rest_s:
        cure = f'Give the time at which it starts too, as in "{first} 14:00".'
        raise InputError(gauge.name, N_("the period is not whole days"), cure)
    day = times.day_number(first)
    return gauge.calendar.start_s(day), gauge.calendar.start_s(day + day_count)


def _period_from(gauge: StoredGauge, start_s: int, length_s: int | None) -> tuple[int, int]:
    """Work out the period that starts at a time of day.

    With no length, it is the gauge's own period that holds the instant.
    """
    if length_s is None and not gauge.is_daily:
        length_s, day_start_s = gauge.step_s, gauge.calendar.start_s(gauge.calendar.day_at(start_s))
        there = gauge.readings[overlapping(gauge.readings, make_readings(start_s, 1, 0))]
        measured = there[(there["rank"] < OPERATOR_RANK) & (there["length_s"] < SHORTEST_DAY_S)]
        if len(measured):
            start_s, length_s = int(measured["start_s"][-1]), int(measured["length_s"][-1])
        else:
            start_s -= (start_s - day_start_s) % length_s
    if length_s is None or length_s >= SHORTEST_DAY_S:
        cure = "For whole days give the date alone; for part of a day, give its length too."
        raise InputError(gauge.name, N_("a time of day does not fit a daily reading"), cure)
    start_s -= start_s % MINUTE_S
    return start_s, start_s + length_s - length_s % MINUTE_S


def _propose(
    officer: Officer, kind: str, gauge: StoredGauge, summary: str, given: Readings, notes: list[str]
) -> ProposedEntry:
    daily = given["length_s"] >= SHORTEST_DAY_S
    parts = [_part_days(gauge, given[~daily], notes)]
    for index in np.flatnonzero(daily):
        parts.append(_whole_days(gauge, given[index : index + 1], officer.now_s, notes))
    if (given["quality"] == Quality.DOUBTFUL).any():
        notes.append("This much rain is extreme. It will count, and alerts will call it doubtful.")
    readings = np.concatenate(parts, dtype=given.dtype)
    provisional = unreported(readings, gauge.readings) | (ends_s(readings) > officer.now_s)
    readings["rank"] = np.where(provisional, PROVISIONAL_RANK, OPERATOR_RANK)
    if provisional.any():
        notes.append(
            "The gauge has yet to report all of this. If it reports more rain, that counts."
        )
    readings["arrived_s"], readings["arrival"] = officer.now_s, last_arrival(officer.store) + 1
    with officer.store.transaction(writing=False):
        rows = day_rows(gauge, readings, officer.now_s)
        effects = level_effects(officer, gauge.name, readings)
        replaced = [
            N_("This covers %(entry)s.", entry=_quoted(one))
            for one in entries_on(officer, gauge, readings)
        ]
        facts = _stored_facts(officer, gauge, readings)
    facts.append(Fact(gauge.name, effects, N_("its effect on the levels has changed")))
    notes = [*first_sentences(replaced, _MOST_REPLACED_SHOWN), *dict.fromkeys(notes)]
    return ProposedEntry(kind, gauge.name, summary, rows, notes, effects, readings, facts)


def _stored_facts(officer: Officer, gauge: StoredGauge, periods: Readings) -> list[Fact]:
    """List the facts of what is stored for some periods.

    An entry must not replace a colleague's, or the gauge's rain, unseen.
    """
    there = gauge.readings[overlapping(gauge.readings, periods)]
    entries = entries_on(officer, gauge, periods)
    change = (
        N_("that period has come under %(entry)s", entry=_quoted(entries[0]))
        if entries
        else N_("an entry was undone")
    )
    measured = there[there["rank"] < OPERATOR_RANK][["start_s", "length_s", "value"]]
    return [
        Fact(gauge.name, [entry.id for entry in entries], change),
        Fact(gauge.name, measured.tolist(), N_("the gauge has reported anew on that period")),
    ]


def _quoted(entry: Action) -> str:
    sentence = entry.detail["sentence"].rstrip(".")
    quoted = N_('entry %(n)s by %(who)s (%(entry)s: "%(why)s")')
    return quoted % {"n": entry.id, "who": entry.who, "entry": sentence, "why": entry.why}


def _refuse_repeat(officer: Officer, gauge: StoredGauge, proposal: ProposedEntry) -> None:
    """Refuse an entry that repeats the one in force.

    Of two entries that say the same, undoing one would leave the other in force.
    """
    there = gauge.readings[overlapping(gauge.readings, proposal.readings)]
    last = there[there["arrival"] == there["arrival"].max(initial=0)]
    for entry in entries_on(officer, gauge._replace(readings=last), proposal.readings):
        same = entry.kind == "correction" and entry.detail["sentence"] == proposal.summary
        if same and ends_s(last).max() == ends_s(proposal.readings).max():
            raise InputError(gauge.name, N_("that is already %(entry)s", entry=_quoted(entry)))


def _part_days(gauge: StoredGauge, readings: Readings, notes: list[str]) -> Readings:
    counting = newest_versions(gauge.readings)
    totals = counting[usable(counting) & (counting["length_s"] >= SHORTEST_DAY_S)]
    if overlapping(readings, totals).any():
        notes.append("A day's total counts ahead of its parts. To change it, correct the day.")
    return readings


def _whole_days(gauge: StoredGauge, total: Readings, now_s: int, notes: list[str]) -> Readings:
    """The readings that a total for whole days, or their striking out, comes to."""
    start_s, end_s = int(total["start_s"][0]), int(ends_s(total)[0])
    if end_s > now_s and gauge.is_daily:
        if not usable(total)[0]:
            cause = N_(
                "that day is not over, and striking it out would hide the rain still to come"
            )
            raise InputError(gauge.name, cause, N_("Enter its true total so far instead."))
        notes.append(N_("That day is not over, so this is its total so far."))
        return total
    if end_s > now_s:
        end_s = max(now_s - (now_s - start_s) % gauge.step_s, start_s + gauge.step_s)
        until = times.stamp(end_s, gauge.calendar.timezone)
        note = N_("That day is not over. This is its rain up to %(time)s; later rain adds to it.")
        notes.append(note % {"time": until})
        return _total_so_far(gauge, total, end_s)
    parts = _parts_of(gauge, total)
    if usable(total)[0]:
        edges_s = np.array([start_s, end_s])
        if not len(parts) or rain_between_um(parts, edges_s)[0] <= total["value"][0]:
            return total
        # Or a false spike would go on counting in the hourly peaks.
        notes.append("The gauge's own readings add up to more than this, and are struck out.")
    elif gauge.is_daily and not len(parts):
        # Day by day, so that one which the gauge reports later leaves the others struck out.
        calendar, half_s = gauge.calendar, DAY_S // 2
        edges_s = calendar.starts_s(*map(calendar.day_at, (start_s + half_s, end_s - half_s)))
        return make_readings(edges_s[:-1], np.diff(edges_s), 0, quality=Quality.MISSING)
    return np.concatenate([_in_parts(start_s, end_s, 0, Quality.MISSING), total], dtype=total.dtype)


def _parts_of(gauge: StoredGauge, total: Readings) -> Readings:
    there = revise_entries(gauge.readings[overlapping(gauge.readings, total)])
    return there[there["length_s"] < SHORTEST_DAY_S]


def _total_so_far(gauge: StoredGauge, total: Readings, end_s: int) -> Readings:
    """A sub-daily gauge's rain from the start of a day, as readings to which later rain adds.

    Less than the gauge has is spread evenly in place of its readings. More leaves its peaks as
    they are: the excess goes to the hours that it has not reported, or if there are none, to all.
    """
    start_s, quality = int(total["start_s"][0]), Quality(total["quality"][0])
    steps = _in_parts(start_s, end_s, 0, quality, gauge.step_s)
    steps["value"] = rain_between_um(_parts_of(gauge, total), np.append(steps["start_s"], end_s))
    excess_um = int(total["value"][0] - steps["value"].sum())
    if excess_um < 0 or not usable(total)[0]:
        return _in_parts(start_s, end_s, int(total["value"][0]), quality)
    blanks = steps[unreported(steps, gauge.readings) & (steps["value"] == 0)]
    if len(blanks):
        # Whole stretches, as the gauge may yet show that the rain fell unevenly within them.
        runs = np.split(blanks, np.flatnonzero(blanks["start_s"][1:] > ends_s(blanks)[:-1]) + 1)
        stretches = [_in_parts(run["start_s"][0], ends_s(run)[-1], 0, quality) for run in runs]
        steps = np.concatenate(stretches, dtype=steps.dtype)
    steps["value"] += spread_um(excess_um, steps["length_s"].astype(np.int64))
    return steps


def _in_parts(
    start_s: int, end_s: int, rain_um: int, quality: Quality, step_s: int = DAY_S // 2
) -> Readings:
    """Rain spread evenly over periods that are too short to be taken for days."""
    edges_s = np.append(np.arange(start_s, end_s, step_s), end_s)
    lengths_s = np.diff(edges_s)
    return make_readings(edges_s[:-1], lengths_s, spread_um(rain_um, lengths_s), quality=quality)
