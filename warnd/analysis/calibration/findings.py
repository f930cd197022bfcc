"""All that a calibration found, as the report and `results.json` give it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from warnd.analysis.calibration.budget import Budget
from warnd.analysis.calibration.fitting import RegionFit
from warnd.analysis.calibration.formulas import days_a_year
from warnd.analysis.landslides import Landslide
from warnd.analysis.replay.backtest import Backtest
from warnd.analysis.replay.headlines import caught_headline
from warnd.analysis.replay.mail import Mail, plan_mail
from warnd.analysis.replay.verification import verify
from warnd.analysis.reports import Headline
from warnd.core.calendar import Calendar
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.core.messages import SOURCE_KINDS, Kind
from warnd.core.units import DAY_S, HOUR_S, YEAR_DAYS
from warnd.engine.rules.pack import Pack

LEAST_IN_TIME = 0.75
_OF_FEEDS = (Kind.BLIND, Kind.RECOVERED, *SOURCE_KINDS)


class MailLoad(NamedTuple):
    """How much mail about levels a recipient would get, digests aside."""

    days_a_year: float
    messages_a_year: float


class ReplayedLevel(NamedTuple):
    """What one level, with any above it, cost and caught in a backtest."""

    days_a_year: float  # at the average site
    hours_a_year: float  # as issued
    caught: int | None = None  # landslides, were each day's rain known as it fell
    caught_as_issued: int | None = None  # with only the readings that had arrived


class ReplayedRules(NamedTuple):
    """What a whole set of rules did in a backtest of the history: its days, catches and mail."""

    levels: dict[Level, ReplayedLevel]
    recipients: dict[str, MailLoad]

    def too_late(self) -> list[str]:
        """Give a warning if much of what the levels catch would have come before the alert."""
        *_, caught, in_time = self.levels[Level.WATCH]
        if not caught or in_time is None or in_time >= LEAST_IN_TIME * caught:
            return []
        return [
            f"Landslides that would have been under an alert: {caught:,} with hindsight, but "
            f"{in_time:,} as issued. The others came before their rain was reported. A gauge that "
            "reports every hour, or a forecast, would give more notice."
        ]


def summarise_backtest(
    backtest: Backtest, site_ids: Collection[str], landslides: Sequence[Landslide], with_mail: bool
) -> ReplayedRules:
    """Count the alert days and the catches at these sites, and each recipient's mail."""
    sites = [site for site in backtest.sites if site.id in site_ids]
    daily = np.array([site.daily["level"] for site in sites])
    years = np.sum(daily != Level.UNKNOWN) / YEAR_DAYS
    scores = (
        verify(sites, landslides, backtest.period, ("issued", "hindsight")) if landslides else ()
    )
    caught = {(s["timing"], s["level"]): s["landslides"]["caught"] for s in scores}
    levels = {
        level: ReplayedLevel(
            np.sum(daily >= level) / years,
            sum(site.seconds_at(level) for site in sites) / HOUR_S / years,
            caught.get(("hindsight", str(level))),
            caught.get(("issued", str(level))),
        )
        for level in ALERT_LEVELS
    }
    all_mail = plan_mail(backtest) if with_mail else ()
    return ReplayedRules(levels, {mail.recipient: _mail_load(backtest, mail) for mail in all_mail})


def _mail_load(backtest: Backtest, mail: Mail) -> MailLoad:
    audience, period, places = backtest.audience, backtest.period, backtest.places
    at_s = mail.messages["at_s"][~np.isin(mail.messages["kind"], _OF_FEEDS)]
    if not len(at_s):
        return MailLoad(0, 0)
    own = (places[audience.numbers[place]] for place in audience.places_of(mail.recipient))
    years = max(place.seconds_known for place in own) / DAY_S / YEAR_DAYS
    calendar = Calendar(backtest.records.watchlist.settings.timezone)
    days = np.searchsorted(calendar.starts_s(period.first_day, period.last_day), at_s, "right")
    return MailLoad(len(np.unique(days)) / years, len(at_s) / years)


@dataclass(frozen=True)
class Calibration:
    """The new rules, and how they compare with the current ones."""

    budget: Budget
    pack: Pack
    fit: RegionFit
    sites_replayed: int
    landslides: int | None  # those of the replayed sites; None without an inventory
    calibrated: ReplayedRules
    current: ReplayedRules | None  # None if the settings name rules that do not load
    warnings: list[str]

    @property
    def results(self) -> dict[str, Any]:
        """Every figure, for `results.json`."""
        fit = self.fit
        return {
            name: value for name, value in vars(self).items() if name not in ("pack", "fit")
        } | {
            "score": fit.score,
            "trials": fit.trials,
            "region": fit.evidence,
            "region_as_issued": fit.as_issued,
            "gauges": fit.gauges,
            "sites": fit.sites,
        }

    @property
    def headline(self) -> Headline | None:
        """The landslides that the new rules would have caught, as replay words and counts them."""
        caught = self.calibrated.levels[Level.WATCH].caught_as_issued
        if not self.landslides or caught is None:
            return None
        notes = ["fitted on these"] * bool(self.fit.landslide_period)
        if self.current:
            notes += [
                f"{self.current.levels[Level.WATCH].caught_as_issued:,} under the current rules"
            ]
        return caught_headline(caught, self.landslides, "watch", "; ".join(notes))

    @property
    def summary(self) -> str:
        """The score, the factors, what each level costs and what they catch, in a few sentences."""
        fit = self.fit
        sentences = [f"The hazard at {fit.gauges[0].name} is {fit.score}."]
        if self.pack.site_table:
            factors = [site.factor for site in fit.sites.values()]
            sentences = [f"The hazard is {fit.score}, times a factor for each site."]
            sentences.append(
                f"The factors run from {min(factors):g} to {max(factors):g}."
                if min(factors) < max(factors)
                else "Nothing tells the sites apart yet: that takes susceptibility or landslides."
            )
        for level, (cutoff, outcome) in fit.evidence.levels.items():
            cost = f"A {level} from {cutoff:g} costs {days_a_year(outcome.days_a_year.estimate)}"
            where = " at the average site" * (len(fit.sites) > 1)
            sentences.append(f"{cost}{where}.")
        if line := self.headline:
            sample = " at a sample of the sites" * (self.sites_replayed < len(fit.sites))
            sentences.append(
                f"{line.value} {line.label}{sample}{f' ({line.detail})' * bool(line.detail)}."
            )
        return " ".join(sentences)
