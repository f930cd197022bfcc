"""How often a gauge reports, as its stamps show."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from warnd.core.units import DAY_S, HOUR_S, MINUTE_S, SHORTEST_DAY_S
from warnd.ingest.tables.clocks import Seconds

ENOUGH_GAPS = 12
# Only the customary ones: with slack allowed, a 15-minute log would pass for a 16-minute one.
_STEPS_S = MINUTE_S * np.array(
    [720, 480, 360, 240, 180, 120, 60, 30, 20, 15, 12, 10, 6, 5, 4, 3, 2, 1]
)
_IRREGULAR_SHARE = 0.05


class Step(NamedTuple):
    """The time from one of a gauge's rows to the next."""

    length_s: int
    regular: bool  # most rows follow the one before by just this much


def _slack_s(step_s: Any) -> Any:
    """How early or late a logger may stamp its row."""
    return np.minimum(step_s // 10, 5 * MINUTE_S)


def gaps_between(times_s: Seconds) -> Seconds:
    """Give the times between successive distinct stamps."""
    ordered_s = times_s if (times_s[1:] >= times_s[:-1]).all() else np.sort(times_s)
    gaps_s = ordered_s[1:] - ordered_s[:-1]
    return gaps_s[gaps_s > 0]


def find_step(times_s: Seconds, given_s: int | None, usual_s: int | None) -> Step | None:
    """Find how often a gauge reports, or return None if nothing shows it.

    It is `given_s` if that is set, and otherwise the longest step of which the gaps are multiples,
    so that an absent row stays a gap. `usual_s`, the step of earlier files, decides for a file with
    few rows.
    """
    gaps_s, counts = np.unique(gaps_between(times_s), return_counts=True)
    total = counts.sum()
    if usual_s and usual_s >= SHORTEST_DAY_S:
        usual_s = DAY_S
    # A minute fits every file, so it would never give way to a truer step.
    trusts_usual = usual_s in _STEPS_S and total < (2 if usual_s == MINUTE_S else ENOUGH_GAPS)
    if given_s or not total:
        step_s = given_s or (usual_s if trusts_usual or usual_s == DAY_S else None)
    elif usual_s and trusts_usual and _fits(gaps_s, usual_s).all():
        step_s = usual_s
    elif _is_daily(gaps_s, counts):
        step_s = DAY_S
    else:
        step_s = _longest_fitting(gaps_s, counts)
    if step_s is None:
        return None
    return Step(
        step_s, bool(2 * counts[np.abs(gaps_s - step_s) <= _slack_s(step_s)].sum() >= total)
    )


def step_when_wet(times_s: Seconds, rain_um: NDArray[np.float64], step: Step) -> Step:
    """Give the shorter step of a logger that writes more often in rain, however seldom that is."""
    if not step.regular or step.length_s > HOUR_S or not (rain_um > 0).any():
        return step
    gaps_s = gaps_between(times_s[rain_um > 0])
    slow_count = (gaps_s == step.length_s).sum()
    gaps_s = gaps_s[gaps_s < step.length_s - _slack_s(step.length_s)]
    if gaps_s.size < max(2, slow_count) or (wet_s := commonest(gaps_s)) not in _STEPS_S:
        return step
    return step if (gaps_s % wet_s).any() or step.length_s % wet_s else Step(wet_s, False)


def _fits(gaps_s: Seconds, step_s: Seconds | int) -> NDArray[np.bool_]:
    return (np.abs(_off_grid_s(gaps_s, step_s)) <= _slack_s(step_s)) & (2 * gaps_s > step_s)


def _off_grid_s(times_s: Seconds, step_s: Any) -> Seconds:
    return times_s - (times_s + step_s // 2) // step_s * step_s  # numpy's % is far slower


def _is_daily(gaps_s: Seconds, counts: Seconds) -> bool:
    """Say whether most gaps are near to whole days. An observer comes at about the same hour."""
    daily = (np.abs(_off_grid_s(gaps_s, DAY_S)) <= 3 * HOUR_S) & (2 * gaps_s > DAY_S)
    return bool(counts[daily].sum() >= 0.75 * counts.sum())


def _longest_fitting(gaps_s: Seconds, counts: Seconds) -> int:
    most = np.argsort(-counts, kind="stable")[:2000]
    gaps_s, counts = gaps_s[most], counts[most]
    fitting = _fits(gaps_s, _STEPS_S[:, None]) @ counts
    enough = fitting >= (1 - _IRREGULAR_SHARE) * counts.sum()
    step_s = int(_STEPS_S[enough.argmax()]) if enough.any() else MINUTE_S
    # In a short file one stray row, at 10:07 among the hours, would shrink the step to nothing.
    steady = counts[0] >= max(2, counts.sum() / 2) and gaps_s[0] in _STEPS_S
    if steady and step_s < 5 * MINUTE_S and step_s not in gaps_s:
        return int(gaps_s[0])
    return step_s


def commonest(values: Seconds) -> int:
    """Give the value that occurs most often."""
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def nearest_minute(times_s: Seconds) -> Seconds:
    """Round times to the nearest minute."""
    return times_s - _off_grid_s(times_s, MINUTE_S)


def snapped(times_s: Seconds, step_s: int) -> Seconds:
    """Move stamps that are a little off the step onto it, and round the others to the minute."""
    off_s = _off_grid_s(times_s, step_s)
    if not off_s.any():
        return times_s
    return np.where(np.abs(off_s) <= _slack_s(step_s), times_s - off_s, nearest_minute(times_s))
