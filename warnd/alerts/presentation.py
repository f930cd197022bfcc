"""Building a place's report, once, from what the engine found and where the policy left it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from warnd.alerts.evaluation import Evaluation
from warnd.alerts.policy.state import PlaceStatus
from warnd.alerts.report import Mark, PlaceReport, Takeover
from warnd.core.levels import Level


def site_report(
    evaluation: Evaluation, status: PlaceStatus | None = None, **more: object
) -> PlaceReport:
    """Present a site, with any `more` fields. Without a `status`, the rules' level is in force."""
    status = status or PlaceStatus(evaluation.level, evaluation.data)
    fields = evaluation._asdict() | _status_fields(status) | more
    fields["threshold_ratio"] = evaluation.severity
    fields["advice"] = getattr(evaluation.advice, str(status.level), "")
    if order := status.orders.override:
        level = str(status.level)
        fields["override"] = Mark(order.who, order.why, order.at_s, order.until_s, level)
        fields["rule_level"] = str(evaluation.level)
        fields["outlook"] = evaluation.outlook_under(order)
        # Under an override, only a rise to warning would change anything.
        if evaluation.next_level != "warning" or status.level == Level.WARNING:
            fields["next_level"] = fields["mm_to_next"] = None
        if status.level >= Level.WATCH > evaluation.level:
            fields["remarks"] = [*evaluation.remarks, *evaluation.remarks_if_raised]
    return PlaceReport.model_validate(fields)  # which leaves out what only the policy needs


def zone_report(
    zone_id: str, name: str, status: PlaceStatus, ranked: list[PlaceReport], remarks: Sequence[str]
) -> PlaceReport:
    """Present a zone, from the reports of its sites, `ranked` worst first."""
    at_its_level = [site for site in ranked if site.level == str(status.level)] or ranked
    new_rules = any(site.new_rules and site.since_s == status.since_s for site in ranked)
    return PlaceReport(
        id=zone_id,
        name=name or zone_id,
        at_s=ranked[0].at_s,
        timezone=ranked[0].timezone,
        severity=ranked[0].severity,
        advice=at_its_level[0].advice,
        remarks=list(remarks),
        sites=[site.id for site in ranked],
        behind=[site.id for site in ranked if site.id in status.behind],
        overridden=tuple(site.name for site in ranked if site.override),
        blind_sites=tuple(site.name for site in ranked if site.is_unseen),
        takeovers=_takeovers(ranked),
        **_status_fields(status._replace(new_rules=new_rules)),
    )


def _status_fields(status: PlaceStatus) -> dict[str, Any]:
    """Return the fields of a report that come from the policy, for a site and a zone alike."""
    ack, silence, _ = status.orders
    return {
        "level": str(status.level),
        "data": str(status.data),
        "since_s": status.since_s,
        "alert_s": status.alert_s or None,
        "new_rules": status.new_rules,
        "worse": status.worse,
        "acknowledged": ack and Mark(ack.who, ack.why, ack.at_s),
        "silence": silence and Mark(silence.who, silence.why, silence.at_s, silence.until_s),
        "ended": status.ended,
        "escalated_to": status.escalated_to,
    }


def _takeovers(sites: list[PlaceReport]) -> tuple[Takeover, ...]:
    names = defaultdict(list)
    for site in sites:
        if site.taken_over_by:
            names[site.main_sources[0].name, site.taken_over_by].append(site.name)
    return tuple(Takeover(*sources, own) for sources, own in names.items())
