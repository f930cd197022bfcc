"""The sign and word by which a place is shown. None looks calm where warnd cannot see."""

from typing import NamedTuple

import numpy as np
from flask import g

from warnd.core.languages import N_, _
from warnd.core.levels import DataState, Level
from warnd.web.context import console, request_store
from warnd.web.health import service_health
from warnd.web.site_index import SiteStates

_WORDS = {
    "unknown": N_("Unknown"),
    "normal": N_("Normal"),
    "watch": N_("Watch"),
    "warning": N_("Warning"),
}


class Sign(NamedTuple):
    """How a place's level is shown."""

    name: str  # of its shape and colour
    word: str
    unseen: str  # the word for what warnd cannot see there, or blank


def is_stalled() -> bool:
    """Say whether the service has stopped scoring. It is read once in a request."""
    if "stalled" not in g:
        g.stalled = service_health().cycles_stalled
    return g.stalled


def site_states() -> SiteStates:
    """Give every site's level and data state. While the service is stalled, all are blind."""
    if "states" not in g:
        states = console.index.states(request_store())
        g.states = (
            states._replace(data=np.full_like(states.data, DataState.BLIND))
            if is_stalled()
            else states
        )
    return g.states


def level_word(level: str) -> str:
    """Give the word for a level where it stands alone."""
    return _(_WORDS[level])


def blind_word() -> str:
    """Give the word for a site that cannot be judged, which depends on why."""
    return _("Not scored") if is_stalled() else _("Blind")


def blind_sites(place_id: str) -> tuple[int, int]:
    """Count a place's sites that cannot be judged, and all its sites."""
    index = console.index
    if not console.settings.place(place_id):
        return 1, 1
    numbers = index.zones[place_id] if place_id in index.zones else [index.numbers[place_id]]
    return int(np.count_nonzero(site_states().unseen(numbers))), len(numbers)


def sign_of(place_id: str, level: str) -> Sign:
    """Choose the sign of a place. Normal gives way to blind, but an alert keeps its own sign."""
    blind, sites = blind_sites(place_id)
    unseen = "" if not blind else blind_word() if blind == sites else _("Partly blind")
    if level == str(Level.NORMAL) and unseen:
        return Sign("blind", unseen, unseen)
    return Sign(level, level_word(level), unseen)
