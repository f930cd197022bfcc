"""Silencing a place and overriding a site's level. Neither hides a new or a worse warning."""

from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.orders import Order, OrderKind
from warnd.service.actions.officer import Officer, require_site, zones_of
from warnd.service.actions.parsing import parse_length_s
from warnd.store.decisions import find_state, last_uptime
from warnd.store.orders import order_in_force, save_order

LONGEST_DAYS = 30
LEVELS = {str(level): level for level in Level if level != Level.UNKNOWN}
_NONE_IN_FORCE = {
    "silence": N_("no silence is in force there"),
    "override": N_("no override is in force there"),
}
_ENDED = {
    "silence": N_("The silence of %(name)s is ended."),
    "override": N_("The override of %(name)s is ended."),
}


def silence(officer: Officer, place: str, length: str, why: str) -> str:
    """Hold back a place's messages, except the start and the end of a warning."""
    name = officer.name_of(place)
    until_s = officer.now_s + parse_length_s(length, LONGEST_DAYS)
    sentence = N_("%(name)s is silenced until %(until)s.", name=name, until=officer.time(until_s))
    with officer.store.transaction():
        state = find_state(officer.store, place)
        known_s = state.since_s if state and state.level == Level.WARNING else None
        sentence += _replacing(officer, place, "silence")
        number = officer.record("silence", place, why, sentence, until_s=until_s)
        save_order(officer.store, Order(place, "silence", number, Level.UNKNOWN, known_s, until_s))
    zones = ", ".join(map(officer.name_of, zones_of(officer.settings, place)))
    if known_s is not None:
        sentence += " " + N_("The present warning's reminders and escalation stop.")
    still = N_("A rise to warning, or a warning that gets worse, will still be sent.")
    if zones:
        still = N_(
            "A rise to warning, or a warning that gets worse, will still be sent, "
            "and so will the messages of %(zones)s.",
            zones=zones,
        )
    return f"{sentence} {still}" + _if_unwatched(officer, place)


def override(officer: Officer, place: str, level: str, length: str, why: str) -> str:
    """Put a level in force in place of the rules' own."""
    name = require_site(officer.settings, place)
    if level not in LEVELS:
        raise InputError("level", N_("not a level"), f"Give one of {', '.join(LEVELS)}.")
    until_s = officer.now_s + parse_length_s(length, LONGEST_DAYS)
    sentence = N_(
        "%(name)s is set to %(level)s until %(until)s.",
        name=name,
        level=level,
        until=officer.time(until_s),
    )
    with officer.store.transaction():
        state = find_state(officer.store, place)
        known_s = state.rule_since_s if state and state.rule_level == Level.WARNING else None
        sentence += _replacing(officer, place, "override")
        number = officer.record("override", place, why, sentence, until_s=until_s, level=level)
        save_order(officer.store, Order(place, "override", number, LEVELS[level], known_s, until_s))
    sentence += _if_unwatched(officer, place)
    if LEVELS[level] == Level.WARNING:
        return sentence
    if known_s is None:
        return f"{sentence} " + N_("A rise to warning will end this.")
    return f"{sentence} " + N_(
        "The rules' present warning is set aside. "
        "This ends if that warning gets worse, or a new one follows."
    )


def end_silence(officer: Officer, place: str, why: str) -> str:
    """End a place's silence before its time."""
    return _end(officer, place, "silence", why)


def end_override(officer: Officer, place: str, why: str) -> str:
    """End a site's override before its time."""
    return _end(officer, place, "override", why)


def _replacing(officer: Officer, place: str, kind: OrderKind) -> str:
    order = order_in_force(officer.store, place, kind, officer.now_s)
    return " " + N_("This replaces the %(order)s.", order=officer.describe(order)) if order else ""


def _if_unwatched(officer: Officer, place: str) -> str:
    if find_state(officer.store, place) or last_uptime(officer.store) is None:
        return ""
    return " " + N_(
        "The service has yet to score this place: if it is new in the settings, reload them."
    )


def _end(officer: Officer, place: str, kind: OrderKind, why: str) -> str:
    """Make an order expire now, so that the next cycle tells of its end."""
    name = officer.name_of(place)
    with officer.store.transaction():
        if not (order := order_in_force(officer.store, place, kind, officer.now_s)):
            raise InputError(name, _NONE_IN_FORCE[kind])
        was = N_("It was the %(order)s.", order=officer.describe(order))
        sentence = f"{_ENDED[kind] % {'name': name}} {was}"
        officer.record(f"end {kind}", place, why, sentence)
        save_order(officer.store, order._replace(until_s=officer.now_s))
    return sentence
