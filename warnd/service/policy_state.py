"""Loading and saving the alert policy's state.

It lies in the `places` table, in the report that each row there holds, and among the receipts.
"""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress

from pydantic import BaseModel

from warnd.alerts.policy.escalation import Escalation
from warnd.alerts.policy.outages import NO_OUTAGE, Outage, SiteOutages
from warnd.alerts.policy.state import PlaceStatus, PolicyState, WaitingChanges
from warnd.alerts.report import PlaceReport
from warnd.core.levels import DataState, Level
from warnd.engine.growth import Baseline, growth_now
from warnd.service.sites.assessment import evaluate_sites
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import WatchedSite
from warnd.store import decisions, feeds
from warnd.store.database import Store
from warnd.store.decisions import PlaceState

# The feed names under which receipts are kept.
_PLACES, _RECIPIENTS = "told of places", "told to recipients"


class _PlaceReceipt(BaseModel):
    """The parts of a place's status that have no column. The names are those that are stored."""

    baseline: Baseline | None = None
    untold: tuple[WaitingChanges, ...] = ()
    sight: Outage = NO_OUTAGE  # `SiteOutages.blindness`
    outages: Mapping[str, Outage] | None = None
    outlook_likely: bool = True


class _FromReport(BaseModel):
    """The parts of a place's status that are read back from its report."""

    since_s: int | None = None
    rules_digest: str = ""
    behind: frozenset[str] = frozenset()


def load_policy_state(records: SiteRecords, last_cycle_s: int | None) -> PolicyState:
    """Read the state that the last cycle left."""
    store, sites = records.store, records.watchlist.sites
    rows, receipts = decisions.stored_states(store), feeds.receipts_of(store, _PLACES)
    places = {row.id: _status_of(row, receipts.get(row.id, "{}")) for row in rows}
    for place, status in places.items():
        warned = Level.WARNING in (status.level, status.rule_level)
        if warned and status.baseline is None and place in sites:
            baseline = _baseline_as_known(records, sites[place], status)
            places[place] = status._replace(baseline=baseline)
    told_s = {name: int(at_s) for name, at_s in feeds.receipts_of(store, _RECIPIENTS).items()}
    return PolicyState(last_cycle_s, places, told_s)


def save_policy_state(
    store: Store, previous: PolicyState, state: PolicyState, reports: Collection[PlaceReport]
) -> None:
    """Store what has changed at the places of some reports, and delete those that were removed.

    Call it in the transaction that queues the messages.
    """
    removed = previous.places.keys() - state.places.keys()
    rows = (_row_of(state.places[report.id], report) for report in reports)
    decisions.save_places(store, rows, removed, state.at_s or 0)

    receipts: dict[str, str | None] = dict.fromkeys(removed)  # None deletes one
    receipts |= {report.id: _receipt_of(state.places[report.id]) for report in reports}
    feeds.save_changed_receipts(store, _PLACES, receipts)
    newly_told = state.told_worse_s.items() - previous.told_worse_s.items()
    feeds.save_receipts(store, _RECIPIENTS, {name: str(at_s) for name, at_s in newly_told})


def _status_of(row: PlaceState, receipt_json: str) -> PlaceStatus:
    report = _FromReport.model_validate_json(row.report)
    receipt = _PlaceReceipt.model_validate_json(receipt_json)
    blindness = receipt.sight._replace(told_out=bool(row.told_blind))
    return PlaceStatus(
        level=Level(row.level),
        data=DataState(row.data),
        since_s=report.since_s if row.level == Level.WARNING else row.since_s,
        alert_s=row.since_s,
        addresses_told=json.loads(row.audience),
        waiting=receipt.untold,
        escalation=Escalation(*json.loads(row.escalation)) if row.escalation else None,
        rule_level=Level(row.rule_level),
        rule_since_s=row.rule_since_s,
        rules_digest=report.rules_digest,
        baseline=receipt.baseline,
        outages=SiteOutages(blindness, receipt.outages or {}),
        outlook_level=Level(row.outlook_level),
        outlook_likely=receipt.outlook_likely,
        outlook_until_s=row.outlook_until_s,
        behind=report.behind,
    )


def _row_of(status: PlaceStatus, report: PlaceReport) -> PlaceState:
    return PlaceState(
        id=report.id,
        is_zone=bool(report.sites),
        level=status.level,
        data=status.data,
        since_s=status.alert_s,
        audience=json.dumps(status.addresses_told),
        outlook_level=status.outlook_level,
        outlook_until_s=status.outlook_until_s,
        report=report.model_dump_json(),
        rule_level=status.rule_level,
        rule_since_s=status.rule_since_s,
        told_blind=status.outages.blindness.told_out,
        escalation=json.dumps(status.escalation) if status.escalation else "",
    )


def _receipt_of(status: PlaceStatus) -> str | None:
    is_plain = status.outlook_likely and status.outages == SiteOutages()
    if is_plain and not (status.baseline or status.waiting):
        return None
    blindness, sources = status.outages
    receipt = _PlaceReceipt(
        baseline=status.baseline,
        untold=status.waiting,
        sight=blindness,
        outages=sources or None,
        outlook_likely=status.outlook_likely,
    )
    return receipt.model_dump_json(exclude_defaults=True)


def _baseline_as_known(
    records: SiteRecords, site: WatchedSite, status: PlaceStatus
) -> Baseline | None:
    """Work out the values at the start of a warning that began under a release that kept none.

    Those that its alert showed will not do: they were of calendar days, where windows now roll.
    """
    since_s = status.alert_s if status.level == Level.WARNING else status.rule_since_s
    with suppress(Exception):  # the cycle meets the same fault, and reports it
        [then] = evaluate_sites(records, [site], since_s)
        if then.level != Level.UNKNOWN:
            return growth_now(then, None)[1]
    return None
