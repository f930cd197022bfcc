"""The indicators of rain. Each gives one value for each revision.

In the formulas, R(k) is the rain in millimetres of the 24 hours that ended k days before the step
did. At a daily site R(0) is thus this day's rain, and at one that rolls it is the last 24 hours'.
H(k) is likewise the rain of the hour that ended k hours before. The time before a record begins is
dry. "The FT185 paper" is that which the thresholds study follows.
"""

import numpy as np

from warnd.core.units import HOUR_S, UM_PER_MM, YEAR_DAYS
from warnd.engine import windows
from warnd.engine.indicators import tanks
from warnd.engine.revisions import Revisions, Values

MAX_LOOKBACK_DAYS = 365
MAX_HOURS = 240
HALF_LIVES = 30  # after which under a micrometre is left
ARI_DAYS = 7
LONGEST_EVENT_DAYS = 60


def cumulative_mm(revisions: Revisions, days: int) -> Values:
    """`crN`: the rain of the N days that end with this one, in mm.

    R(0) + ... + R(N - 1). Source: the FT185 paper's cumulative rainfall.
    """
    if days == 1:
        return revisions.days.amount / UM_PER_MM
    return windows.window_total(*revisions.days, days, 0, UM_PER_MM)


def antecedent_mm(revisions: Revisions, days: int) -> Values:
    """`arN`: the rain of the N days before this one, in mm.

    R(1) + ... + R(N). Source: the antecedent rain of the paper that the seismic study follows.
    """
    return windows.window_total(*revisions.days, days, 1, UM_PER_MM)


def wettest_day_mm(revisions: Revisions, days: int) -> Values:
    """`imaxN`: the rain of the wettest of N days, this one included, in mm.

    max(R(0), ..., R(N - 1)). Source: a feature of the thresholds study, after the FT185 paper.
    """
    return windows.window_maximum(*revisions.days, days) / UM_PER_MM


def wet_days(revisions: Revisions, days: int) -> Values:
    """`wet_daysN`: how many of N days, this one included, had 1 mm or more, in days.

    The number of k from 0 to N - 1 with R(k) >= 1. Source: as for `imaxN`.
    """
    wet = (revisions.days.amount >= UM_PER_MM).astype(np.int32)
    return windows.window_total(*revisions.days._replace(amount=wet), days, 0, 1)


def decay_span_days(half_life_days: int) -> int:
    """Say how many days `decayN` spans."""
    return min(HALF_LIVES * half_life_days, MAX_LOOKBACK_DAYS)


def decayed_mm(revisions: Revisions, half_life_days: int) -> Values:
    """`decayN`: rain that is halved for every N days since it fell, in mm.

    The sum of R(k) * 0.5 ** (k / N), over at most 365 days. It is the classical antecedent
    precipitation index, with its decay constant written as a half-life.
    """
    span_days, keep = decay_span_days(half_life_days), 0.5 ** (1 / half_life_days)
    return windows.decayed_total(*revisions.days, span_days, keep) / UM_PER_MM


def recent_mm(revisions: Revisions, hours: int) -> Values:
    """`rainNh`: the rain of the last N hours, in mm.

    H(0) + ... + H(N - 1). At a daily site a part of a day has its share of that day's rain.
    """
    if revisions.steps_a_day > 1:
        return windows.window_total(*revisions.hours, hours, 0, UM_PER_MM)
    shares = np.minimum(np.arange(hours, 0, -24) / 24, 1)
    return windows.weighted_total(*revisions.days, shares) / UM_PER_MM


def decayed_by_hour_mm(revisions: Revisions, half_life_hours: int) -> Values:
    """`decayNh`: rain that is halved for every N hours since it fell, in mm.

    The sum of H(k) * 0.5 ** (k / N), over 30 half-lives.
    """
    span_hours, keep = HALF_LIVES * half_life_hours, 0.5 ** (1 / half_life_hours)
    return windows.decayed_total(*revisions.hours, span_hours, keep) / UM_PER_MM


def peak_mm(revisions: Revisions, hours: int) -> Values:
    """`peakNh`: the rain of the wettest N hours whose last lies within the last 24, in mm."""
    position, totals_um, _ = revisions.totals(hours * HOUR_S)
    ends = 23 * HOUR_S // revisions.step_s + 1
    return windows.window_maximum(position, totals_um, 1, ends) / UM_PER_MM


def antecedent_rain_index_mm(revisions: Revisions) -> Values:
    """`ari`: the mean rain of seven days, weighted towards the latest, in mm.

    The sum of w(k) * R(k) over the sum of w(k), for k from 0 to 6, with w(k) = 1 / (k + 1) ** 2.
    Source: NASA's LHASA 1.1.
    """
    weights = 1 / np.arange(1, ARI_DAYS + 1) ** 2
    weights /= weights.sum()
    return windows.weighted_total(*revisions.days, weights) / UM_PER_MM


def soil_water_index_mm(revisions: Revisions) -> Values:
    """`swi`: the water in three tanks that drain one into the next, at the step's end, in mm.

    S1 + S2 + S3, as `tanks` works them out. Source: the Japan
    Meteorological Agency's soil water index (Okada and others, 2001).
    """
    water_um = tanks.water_in_tanks_um(revisions.position, revisions.rain_um, revisions.step_s)
    return water_um / UM_PER_MM


def event_rain(revisions: Revisions, exponent_thousandths: int) -> Values:
    """`edN`: the rain of the current event for its duration, in mm / h ** (N / 1000).

    The largest E / D ** (N / 1000) over all starts within the event, where E is the rain since that
    start in mm, and D the hours of those whole days. It is at least alpha when the event is above
    the threshold E = alpha * D ** gamma. Source: CTRL-T (Melillo and others, 2018).
    """
    duration_h = 24.0 * np.arange(1, LONGEST_EVENT_DAYS + 1)
    weights = duration_h ** (-exponent_thousandths / 1000) / UM_PER_MM
    return windows.worst_event(*revisions.days, weights)


def season_cos(revisions: Revisions) -> Values:
    """`season_cos`: 1 at the start of January and -1 at the start of July, with no unit.

    cos(2 pi d / 365.2425), where d is the days since 1970. It is warnd's own.
    """
    return _by_day(np.cos, revisions)


def season_sin(revisions: Revisions) -> Values:
    """`season_sin`: 1 at the start of April and -1 at the start of October, with no unit.

    sin(2 pi d / 365.2425), where d is the days since 1970. It is warnd's own.
    """
    return _by_day(np.sin, revisions)


def _by_day(wave: np.ufunc, revisions: Revisions) -> Values:
    """Work out a yearly wave once for each day, however many steps and sites there are."""
    first, last = (revisions.day.min(), revisions.day.max()) if len(revisions) else (0, 0)
    return wave(np.arange(first, last + 1.0) * (2 * np.pi / YEAR_DAYS))[revisions.day - first]
