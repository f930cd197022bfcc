"""Acting only on what the officer was shown.

A form or a prompt shows some facts, and carries their stamp back with the answer. The transaction
that acts looks at the same facts again, and refuses if any has changed.
"""

from collections.abc import Sequence
from hashlib import sha256
from itertools import zip_longest
from typing import NamedTuple

from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.orders import OrderKind
from warnd.service.actions.officer import Officer
from warnd.store.decisions import find_state
from warnd.store.orders import order_in_force


class Fact(NamedTuple):
    """Something that an officer was shown, and that must not change before they act."""

    subject: str  # a place or a gauge
    identity: object  # its repr differs whenever the fact does
    change: str  # what to tell somebody who was shown it otherwise


def stamp_of(facts: Sequence[Fact]) -> str:
    """Condense some facts into a text that differs whenever one of them does."""
    return " ".join(sha256(repr(fact.identity).encode()).hexdigest()[:16] for fact in facts)


def require_unchanged(facts: Sequence[Fact], stamp: str) -> None:
    """Raise InputError if the facts are no longer those that the stamp was made from.

    Call it in the transaction that acts, with the facts as they are now.
    """
    pairs = zip_longest(facts, stamp.split()[: len(facts)])
    if changed := [fact for fact, shown in pairs if stamp_of([fact]) != shown]:
        cause = N_(
            "since you were shown it, %(change)s",
            change="; and ".join(fact.change for fact in changed),
        )
        raise InputError(changed[0].subject, cause, N_("Look at it again before you go on."))


def level_fact(officer: Officer, place: str) -> Fact:
    """Make the fact of a place's level, and of when its alert began."""
    state = find_state(officer.store, place)
    level, since_s = (Level(state.level), state.since_s) if state else (Level.UNKNOWN, None)
    change = N_("the level changed to %(level)s", level=level)
    if since_s and level == Level.WARNING:
        change = N_(
            "the level changed to warning, or that warning got worse, on %(when)s",
            when=officer.time(since_s),
        )
    elif since_s:
        change = N_(
            "the level changed to %(level)s on %(when)s", level=level, when=officer.time(since_s)
        )
    return Fact(officer.name_of(place), (level, since_s), change)


def rules_fact(officer: Officer, place: str) -> Fact:
    """Make the fact of the level that the rules give, which an override may hide."""
    state = find_state(officer.store, place)
    level = Level(state.rule_level) if state else Level.UNKNOWN
    identity = level, state and state.rule_since_s
    return Fact(
        officer.name_of(place), identity, N_("the rules have newly given %(level)s", level=level)
    )


def order_fact(officer: Officer, place: str, kind: OrderKind) -> Fact:
    """Make the fact of a place's silence or override, even if no cycle has yet taken it in."""
    if not (order := order_in_force(officer.store, place, kind, officer.now_s)):
        return Fact(officer.name_of(place), None, f"the {kind} has ended")
    return Fact(
        officer.name_of(place),
        order.action,
        N_("there is a newer %(order)s", order=officer.describe(order)),
    )
