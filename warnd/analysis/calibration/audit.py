"""What is doubtful about a list of landslides: its years, uneven reporting, pure chance."""

import numpy as np
from scipy.special import chdtrc, ndtr, xlogy

from warnd.analysis.calibration.history import GaugeHistory
from warnd.analysis.placeholders import UNLIKELY, Dates, find_placeholders
from warnd.analysis.scores import roc_auc
from warnd.engine.revisions import Values
from warnd.engine.rules.expressions import Truth


def reported_days(history: GaugeHistory, dates: Dates) -> Truth:
    """Tell at which steps a landslide would have been listed, had there been one.

    They are the water years that the list spans, less its placeholder dates. At any other time, the
    lack of a landslide tells nothing.
    """
    if not len(dates):
        return np.zeros(len(history.revisions), bool)
    ends = np.searchsorted(history.dates, [dates.min(), dates.max()]).clip(
        0, len(history.revisions) - 1
    )
    first, last = history.water_year[ends]
    reported = (first <= history.water_year) & (history.water_year <= last)
    for kind in find_placeholders(dates):
        reported &= ~kind.matches(history.dates)
    return reported


def beats_chance(history: GaugeHistory, hazard: Values, landslide: Truth) -> bool:
    """Test whether landslide days score higher than random days would (Mann-Whitney)."""
    days = history.highest_by_day(history.usable)
    happened = history.highest_by_day(landslide & history.usable)[days]
    highest = history.highest_by_day(np.where(history.usable, hazard, 0))[days]
    error = np.sqrt((1 / happened.sum() + 1 / max((~happened).sum(), 1)) / 12)
    return bool(ndtr((0.5 - roc_auc(happened, highest)) / error) < UNLIKELY)


def uneven_reporting(history: GaugeHistory, hazard: Values, landslide: Truth) -> str | None:
    """Give a warning if the years differ in landslide days by more than their rain explains."""
    years, year = np.unique(history.water_year[history.usable], return_inverse=True)
    seen = np.bincount(year, landslide[history.usable])
    if len(years) < 2 or not seen.any():
        return None
    exposure = np.bincount(year, 1 + hazard[history.usable] ** 2)
    expected = exposure * seen.sum() / exposure.sum()
    deviance = 2 * (xlogy(seen, seen / expected) - (seen - expected))
    if chdtrc(len(years) - 1, deviance.sum()) >= UNLIKELY:
        return None
    surprise = np.sign(seen - expected) * deviance
    most, fewest = surprise.argmax(), surprise.argmin()
    return (
        f"Reporting looks uneven: the water year from {years[most]} has {seen[most]:.0f} landslide "
        f"days where its rain suggests {expected[most]:.0f}, and that from {years[fewest]} has "
        f"{seen[fewest]:.0f} against {expected[fewest]:.0f}. The fit allows for this, but some "
        "false alarms will be landslides that nobody recorded."
    )
