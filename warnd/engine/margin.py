"""How much more rain would reach a level: today or, at a site that rolls, in the next hour."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from warnd.core.levels import Level
from warnd.core.units import HOUR_S, UM_PER_MM
from warnd.engine.evaluate import SiteLevels
from warnd.engine.revisions import Revisions
from warnd.engine.rules.scoring import IndicatorValues

_STEP_UM = 100
_TRIALS = 22  # three rounds of so many search 1,064 mm
_ROUNDS = 3


class Margin(NamedTuple):
    """The rain that would raise a site's level, and the level that it would reach."""

    mm: float
    level: Level  # that it reaches, which may be higher than the one asked about


def margins(sites: Sequence[SiteLevels], levels: Sequence[int]) -> list[Margin | None]:
    """Find the least rain that would bring each site to its level in `levels`, if it fell now.

    The sites share one pack. A margin is None where no amount of such rain would do it.
    """
    found: dict[int, Margin | None] = {}
    for step_s in {site.series.step_s for site in sites}:
        alike = [n for n, site in enumerate(sites) if site.series.step_s == step_s]
        searched = _search([sites[n] for n in alike], [levels[n] for n in alike])
        found.update(zip(alike, searched, strict=True))
    return [found[n] for n in range(len(sites))]


def _search(sites: Sequence[SiteLevels], levels: Sequence[int]) -> list[Margin | None]:
    """Narrow down the margins of sites that have one step, by trying amounts in rounds."""
    pack, series = sites[0].pack, sites[0].series
    # Each site's recent steps as last known, and then the steps to come once for each amount.
    # The newest step stands for those: a daily site's is today, whose rain is added to.
    past = (pack.rain_lookback_days + series.rolls) * series.raising.steps_a_day
    ahead = HOUR_S // series.step_s if series.rolls else 1
    positions = np.append(np.arange(past), np.tile(past + np.arange(ahead), _TRIALS))
    back = np.maximum(past - series.rolls - positions, 0)
    recent = Revisions.joined(
        [
            site.series.raising.taken(site.last_revisions[::-1].take(back, mode="clip"))
            for site in sites
        ]
    )
    recent = replace(recent, position=np.tile(positions.astype(np.int32), len(sites)))
    rain_um = recent.rain_um.reshape(len(sites), -1)
    so_far_um = 0 if series.rolls else rain_um[:, past:].copy()
    ends = np.arange(len(recent)).reshape(rain_um.shape)[:, past + ahead - 1 :: ahead].ravel()

    too_little_um = np.zeros(len(sites), np.int64)
    possible = np.ones(len(sites), bool)
    for rounds_left in reversed(range(_ROUNDS)):
        step_um = _STEP_UM * _TRIALS**rounds_left
        extra_um = too_little_um[:, None] + step_um * np.arange(1, _TRIALS + 1)
        shares_um = np.diff(extra_um[..., None] * np.arange(ahead + 1) // ahead)
        rain_um[:, past:] = so_far_um + shares_um.reshape(len(sites), -1)
        wetter = replace(recent, rain_um=rain_um.ravel())
        tried = IndicatorValues.at(pack, wetter, ends).levels().reshape(extra_um.shape)
        reached = tried >= np.c_[list(levels)]
        possible &= reached[:, -1]
        too_little_um += step_um * reached.argmax(axis=1)
    enough_mm = (too_little_um + _STEP_UM) / UM_PER_MM
    found = tried[np.arange(len(tried)), reached.argmax(axis=1)]
    return [
        Margin(mm, Level(level)) if ok else None
        for mm, level, ok in zip(enough_mm.tolist(), found.tolist(), possible, strict=True)
    ]
