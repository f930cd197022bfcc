"""For programs: JSON, GeoJSON, a health check and Prometheus metrics. All of it only reads."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from flask import Blueprint, Response
from flask.typing import ResponseReturnValue
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from warnd.core import times
from warnd.core.levels import DataState, Level
from warnd.core.units import DAY_S
from warnd.service.health.disk import disk_space
from warnd.service.standby.state import PairState
from warnd.service.status import Status, read_status
from warnd.store import feeds, journal, outbox
from warnd.web.access import Visitors, open_to
from warnd.web.context import anonymous, console, is_insider, report_on, request_store
from warnd.web.health import service_health

routes = Blueprint("api", __name__)


@routes.get("/healthz")
@open_to(Visitors.EVERYONE)
def health() -> ResponseReturnValue:
    """Answer 200 while the service works, and otherwise 503 with its faults."""
    service = service_health()
    faults, pair = service.faults, service.pair
    standby = {"standby": {"role": pair.role, "state": pair.state}} if pair else {}
    return {"ok": not faults, "faults": faults, **standby}, 503 if faults else 200


@routes.get("/api/status.json")
@open_to(Visitors.READERS)
def status() -> Response:
    """Give what `warnd status --json` prints."""
    return Response(_status().as_json(), mimetype="application/json")


@routes.get("/api/sites/<place_id>.json")
@open_to(Visitors.READERS)
def place(place_id: str) -> Response:
    """Give one site's or zone's report."""
    return Response(report_on(place_id).model_dump_json(), mimetype="application/json")


@routes.get("/api/sites.geojson")
@open_to(Visitors.READERS)
def geojson() -> Response:
    """Give every site as a point, for a GIS."""
    current = _status()
    reports = map(json.loads, current.reports(zones=False))
    features = [
        _feature(one, current.stalled) for one in reports if one["id"] in console.index.numbers
    ]
    layer = {"type": "FeatureCollection", "name": "sites", "features": features}
    return Response(json.dumps(layer), mimetype="application/geo+json")


@routes.get("/metrics")
@open_to(Visitors.READERS)
def metrics() -> Response:
    """Give counts and ages for Prometheus."""
    registry = CollectorRegistry()
    registry.register(_Metrics())
    return Response(generate_latest(registry), mimetype="text/plain; version=0.0.4")


def _status() -> Status:
    current = read_status(console.settings, console.clock())
    if is_insider():
        return current
    states = {
        key: one._replace(report=anonymous(one.report)) for key, one in current.states.items()
    }
    return replace(current, states=states, problems=[], undelivered=[], pending=[], pair=None)


def _feature(report: dict[str, Any], stalled: bool) -> dict[str, Any]:
    """Turn a site's report into a feature. Its properties are flat, to make a GIS's columns."""
    outlook, place = report.get("outlook") or {}, console.index.point_of(report["id"])
    keys = ("id", "name", "level", "data", "mm_to_next", "next_level", "rules")
    properties = report.get("consequence", {}) | report.get("exposed", {}) | report["indicators"]
    properties |= {key: report.get(key) for key in (*keys, "rank", "threshold_ratio")}
    properties |= {
        "susceptibility_name": report.get("susceptibility"),
        "outlook": outlook.get("level"),
        "outlook_date": outlook.get("date"),
        "outlook_time": outlook.get("at_s") and times.iso(outlook["at_s"]),
        "outlook_members": outlook.get("members"),
        "outlook_members_reaching": outlook.get("members_reaching"),
        "since": report.get("since_s") and times.iso(report["since_s"]),
        "scored_at": report.get("at_s") and times.iso(report["at_s"]),
        "stalled": stalled,
    }
    point = place and {"type": "Point", "coordinates": place}
    return {"type": "Feature", "geometry": point, "properties": properties}


class _Metrics(Collector):
    def collect(self) -> Iterator[Metric]:
        store, service = request_store(), service_health()
        groups = console.index.states(store).groups()
        yield GaugeMetricFamily("warnd_healthy", "1 unless /healthz fails", int(not service.faults))
        yield GaugeMetricFamily(
            "warnd_last_cycle_timestamp_seconds",
            "When sites were last scored",
            service.scored_s or 0,
        )
        for name, label, states in (("sites", "level", Level), ("sites_data", "data", DataState)):
            counts = {str(state): np.count_nonzero(groups[str(state)]) for state in states}
            yield _gauge(name, f"Sites, by their {label}", label, counts)
        arrivals = {feed: one.arrived_s for feed, one in journal.feed_activity(store).items()}
        yield _gauge("feed_last_arrival_timestamp_seconds", "Its last news", "feed", arrivals)
        yield GaugeMetricFamily(
            "warnd_problems", "Faults waiting to be mended", len(feeds.open_problems(store))
        )
        if pair := service.pair:
            states_now = {state: int(state == pair.state) for state in get_args(PairState)}
            yield _gauge("standby", "1 for the standby's state, as seen here", "state", states_now)
        yield from _disk_metrics()
        yield from _delivery_metrics(service.now_s)


def _disk_metrics() -> Iterator[Metric]:
    disk = disk_space(console.settings.state_dir, request_store())
    yield GaugeMetricFamily("warnd_disk_free_bytes", "On the state folder's disk", disk.free_bytes)
    if disk.days_left is not None:
        meaning = "How long that lasts at the usual rate"
        yield GaugeMetricFamily("warnd_disk_left_seconds", meaning, disk.days_left * DAY_S)


def _delivery_metrics(now_s: int) -> Iterator[Metric]:
    settled = CounterMetricFamily(
        "warnd_deliveries", "Deliveries that have been settled", labels=["channel", "state"]
    )
    waiting = 0
    for channel, state, count in journal.delivery_counts(request_store()):
        if state == "waiting":
            waiting += count
        elif state != "held":
            settled.add_metric([channel, state], count)
    yield settled
    yield GaugeMetricFamily("warnd_deliveries_waiting", "Deliveries still being tried", waiting)
    waited_s = now_s - (outbox.oldest_waiting_s(request_store()) or now_s)
    yield GaugeMetricFamily("warnd_delivery_wait_seconds", "The age of the oldest", waited_s)


def _gauge(name: str, meaning: str, label: str, values: dict[str, Any]) -> Metric:
    gauge = GaugeMetricFamily(f"warnd_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
