"""What a study concluded about its model. Model files and maps carry it, and alerts quote it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from warnd.core.languages import N_

Outcome = Literal["accepted", "rejected", "untested"]
LITTLE_SKILL_AUC = 0.65  # a study rejects a model that scores less on held-out data
_CLAUSES: dict[Outcome, str] = {
    "accepted": N_("%(model)s was accepted by its study: %(reason)s"),
    "rejected": N_("%(model)s was rejected by its own study: %(reason)s"),
    "untested": N_("%(model)s has no verdict: %(reason)s"),
}
_LONGEST_REASON = 300


@dataclass(frozen=True)
class StudyVerdict:
    """Whether a study accepted its model, and why."""

    outcome: Outcome
    reason: str  # a clause, with no capital and no full stop

    @classmethod
    def by_auc(cls, auc: float, tested_on: str, rival: tuple[str, float] | None = None) -> Self:
        """Accept a model that has skill on held-out data, and no less than a named rival's AUC."""
        found = N_("its AUC on %(cases)s is %(n)s", cases=tested_on, n=f"{auc:.2f}")
        if not auc >= LITTLE_SKILL_AUC:
            return cls("rejected", N_("%(found)s, little better than chance", found=found))
        if rival and auc < rival[1]:
            below = N_("%(found)s, below the %(n)s of %(rival)s")
            return cls(
                "rejected", below % {"found": found, "n": f"{rival[1]:.2f}", "rival": rival[0]}
            )
        return cls("accepted", found)

    @classmethod
    def read(cls, entries: Mapping[str, Any]) -> "StudyVerdict":
        """Read the verdict in a model's notes or a map's tags."""
        for outcome in _CLAUSES:
            if entries.get("verdict") == outcome:
                reason = " ".join(str(entries.get("verdict_reason", "")).split())
                return cls(outcome, reason[:_LONGEST_REASON] or N_("no reason is given"))
        return NO_VERDICT

    @property
    def entries(self) -> dict[str, str]:
        """The verdict as it is kept in a model's notes or a map's tags."""
        return {"verdict": self.outcome, "verdict_reason": self.reason}

    @property
    def accepted(self) -> bool:
        """Whether the model passed its study's test."""
        return self.outcome == "accepted"

    @property
    def rejected(self) -> bool:
        """Whether the model failed that test. An untested one is neither."""
        return self.outcome == "rejected"

    def clause(self, subject: str) -> str:
        """Say the verdict, as in "the model was accepted by its study: ..."."""
        return _CLAUSES[self.outcome] % {"model": subject, "reason": self.reason}

    def sentence(self, subject: str = "The model") -> str:
        """Say the verdict as a whole sentence."""
        return f"{self.clause(subject)}."


NO_VERDICT = StudyVerdict("untested", N_("its file records none"))
UNRELATED_SOURCE = StudyVerdict("rejected", N_("it learned from an area unlike this one"))
