"""How long a doubt must last before the standby acts, and a calm before it hands back."""

from typing import NamedTuple

from warnd.core.units import MINUTE_S

_LONGEST_CALL_GAP_S = 30
_FIRST_CALM_S = 2 * MINUTE_S


def call_every_s(take_over_after_s: int) -> int:
    """Give the time between the standby's calls."""
    return min(max(take_over_after_s // 5, 1), _LONGEST_CALL_GAP_S)


class DoubtTimer(NamedTuple):
    """Counts up while the primary is in doubt, and down while it is not.

    So a primary that comes and goes cannot put a takeover off by answering now and then.
    """

    in_doubt: bool = False  # at the last call
    doubt_s: int = 0
    calm_s: int = 0  # without a break
    has_run_out: bool = False  # and no lasting calm has followed
    run_outs: int = 0  # since the count was last at zero; each doubles the calm that is needed

    def advanced(
        self, in_doubt: bool, elapsed_s: int, limit_s: int, already_s: int = 0
    ) -> "DoubtTimer":
        """Add the time since the last call. The doubt is known to be `already_s` old, or more.

        Whatever the clock has done, doubt grows; and no jump of it passes for a long calm.
        """
        every_s = call_every_s(limit_s)
        elapsed_s = every_s if elapsed_s < 0 else elapsed_s
        if self.in_doubt:
            doubt_s, calm_s = self.doubt_s + elapsed_s, 0
        else:
            seen_s = min(elapsed_s, 2 * every_s)
            doubt_s, calm_s = self.doubt_s - seen_s, self.calm_s + seen_s
        doubt_s = min(max(doubt_s, already_s, 0), limit_s)
        if in_doubt:
            runs_out = doubt_s >= limit_s and not self.has_run_out
            has_run_out = self.has_run_out or runs_out
            return DoubtTimer(True, doubt_s, 0, has_run_out, self.run_outs + runs_out)
        needed_s = min(limit_s, _FIRST_CALM_S << max(self.run_outs - 1, 0))
        has_run_out = self.has_run_out and calm_s < needed_s
        run_outs = self.run_outs if doubt_s or has_run_out else 0
        return DoubtTimer(False, doubt_s, min(calm_s, limit_s), has_run_out, run_outs)
