"""Acknowledging an alert, which stops its reminders and its escalation, and nothing else.

An acknowledgement names the alerts that the officer was shown, and covers none that came later.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from warnd.alerts.report import Mark, PlaceReport
from warnd.config.loading import LoadedSettings
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.orders import Order
from warnd.core.text import first_few
from warnd.service.actions.officer import Officer
from warnd.service.actions.tokens import OTHER_WAYS, open_token
from warnd.store import ranking
from warnd.store.database import Store
from warnd.store.decisions import find_state
from warnd.store.orders import (
    Alert,
    SentLink,
    find_link,
    find_order,
    has_reached_nobody,
    save_order,
)


class Newer(NamedTuple):
    """The alert in force, where it is not the one that was shown."""

    level: str
    since_s: int
    is_worse: bool  # the same warning, told again
    acknowledged: Mark | None


class LinkedAlert(NamedTuple):
    """An alert that a message told of, and how it stands now."""

    place: str
    name: str
    level: str
    state: Literal["open", "acknowledged", "over"]  # over: it is no longer the alert in force
    acknowledged: Mark | None = None
    newer: Newer | None = None
    level_now: str = str(Level.UNKNOWN)

    @property
    def newer_waits(self) -> bool:
        """Whether a newer alert has taken its place, and is not acknowledged."""
        return self.newer is not None and self.newer.acknowledged is None


class Link(NamedTuple):
    """What the link in a message would acknowledge, for the console to show."""

    recipient: str
    subject: str
    sent_s: int
    expires_s: int
    alerts: list[LinkedAlert]

    @property
    def is_drill(self) -> bool:
        """Whether it came in a drill, and so names no alert."""
        return not self.alerts

    @property
    def can_acknowledge(self) -> bool:
        """Whether following it would still do anything."""
        return self.is_drill or any(alert.state == "open" for alert in self.alerts)


def acknowledge(
    officer: Officer, place_ids: Collection[str], why: str = "", sites_seen_s: int | None = None
) -> str:
    """Acknowledge the alerts now in force at some places.

    With `sites_seen_s`, a zone covers those alerts of its sites that had begun by then.
    """
    with officer.store.transaction():
        alerts = []
        for place in dict.fromkeys(place_ids):
            name, state = officer.name_of(place), find_state(officer.store, place)
            if state is None or state.level < Level.WATCH:
                raise InputError(name, N_("no alert is in force there"), 'See "warnd status".')
            alerts.append(Alert(place, state.level, state.since_s))
        if sites_seen_s is not None:
            alerts = _with_sites(officer, alerts, sites_seen_s)
        return acknowledge_shown(officer, alerts, why)


def acknowledge_shown(officer: Officer, alerts: Collection[Alert], why: str = "") -> str:
    """Acknowledge those of some alerts that are still in force, and return a line on each."""
    with officer.store.transaction():
        lines = _acknowledge(officer, alerts, why, "")
        shown = {alert.place for alert in alerts}
        # A zone's warning and its sites' are separate, so one may go on escalating unnoticed.
        waiting = [
            alert.place
            for alert in open_alerts(officer, Level.WARNING)
            if alert.place not in shown and _has_recipients(officer.settings, alert.place)
        ]
    still = (
        [N_("Still to be acknowledged: %(sites)s.", sites=first_few(waiting))] if waiting else []
    )
    return "\n".join(lines + still)


def acknowledge_message(
    officer: Officer, message_id: str, places: Collection[str], why: str, with_sites: bool = False
) -> str:
    """Acknowledge the alerts that a message told of: at some of its places, or with none, all."""
    if not (sent := find_link(officer.store, message_id)):
        cure = 'Copy the whole command from the message, or see "warnd status".'
        raise InputError(f"--message {message_id}", "no message has this code", cure)
    for place in set(places) - {alert.place for alert in sent.alerts}:
        cure = "To acknowledge what is now in force there, leave out --message."
        raise InputError(officer.name_of(place), "that message told of no alert there", cure)
    alerts = [alert for alert in sent.alerts if alert.place in places or not places]
    if with_sites:
        alerts = _with_sites(officer, alerts, sent.sent_s)
    return acknowledge_shown(officer, alerts, why)


def acknowledge_all_told(officer: Officer, why: str) -> str:
    """Acknowledge every alert but those that nobody can yet know of. It is for scripts."""
    with officer.store.transaction():
        alerts = alerts_in_force(officer)
        told = [alert for alert in alerts if not has_reached_nobody(officer.store, alert)]
        lines = [acknowledge_shown(officer, told, why)]
    if untold := len(alerts) - len(told):
        lines.append(
            f"Left out, as their messages have reached nobody: {untold:,}. "
            'See "warnd status", and acknowledge them by name.'
        )
    return "\n".join(lines).strip()


def alerts_in_force(officer: Officer, lowest: Level = Level.WATCH) -> list[Alert]:
    """List the alerts in force at or above a level, worst first."""
    alerts = map(Alert._make, ranking.alerts(officer.store, lowest))
    return [alert for alert in alerts if officer.settings.place(alert.place)]


def open_alerts(officer: Officer, lowest: Level) -> list[Alert]:
    """List the alerts in force that nobody has acknowledged."""
    alerts = alerts_in_force(officer, lowest)
    return [alert for alert in alerts if _acknowledgement(officer.store, alert) is None]


def read_link(store: Store, settings: LoadedSettings, token: str, now_s: int) -> Link:
    """Find what a link would acknowledge. This changes nothing, since mail scanners open links."""
    with store.transaction(writing=False):
        sent, expires_s = _sent_link(store, settings, token, now_s)
        alerts = [_as_it_stands(store, settings, alert) for alert in sent.alerts]
    alerts.sort(key=lambda alert: not alert.newer_waits)
    return Link(sent.recipient, sent.subject, sent.sent_s, expires_s, alerts)


def acknowledge_link(officer: Officer, token: str, why: str = "", with_sites: bool = False) -> str:
    """Acknowledge the alerts that a message told of, and none that has come since."""
    with officer.store.transaction():
        sent, _ = _sent_link(officer.store, officer.settings, token, officer.now_s)
        officer = replace(officer, who=officer.who.strip() or sent.recipient)
        if sent.alerts:
            alerts = _with_sites(officer, sent.alerts, sent.sent_s) if with_sites else sent.alerts
            return "\n".join(_acknowledge(officer, alerts, why, sent.recipient))
        sentence = N_("The link in the drill sent to %(who)s works.", who=sent.recipient)
        officer.record("ack", "", why, sentence)
        return sentence


def _with_sites(officer: Officer, alerts: list[Alert], seen_s: int) -> list[Alert]:
    """Add the open alerts of the zones' sites, but none that began or got worse after `seen_s`."""
    named, zones = {alert.place for alert in alerts}, officer.settings.zones
    sites = {site for zone in named & zones.keys() for site in zones[zone].sites} - named
    of_sites = [alert for alert in open_alerts(officer, Level.WATCH) if alert.place in sites]
    return alerts + [alert for alert in of_sites if alert.since_s <= seen_s]


def _has_recipients(settings: LoadedSettings, place: str) -> bool:
    return bool((settings.sites.get(place) or settings.zones[place]).notify)


def _sent_link(
    store: Store, settings: LoadedSettings, token: str, now_s: int
) -> tuple[SentLink, int]:
    link_id, expires_s = open_token(settings, token, now_s)
    if not (sent := find_link(store, link_id)):
        raise InputError(N_("this link"), N_("its message is not on record"), OTHER_WAYS)
    return sent, expires_s


def _acknowledgement(store: Store, alert: Alert) -> Mark | None:
    order = find_order(store, alert.place, "ack")
    if order and (order.place, order.level, order.alert_s) == alert:
        return Mark(order.who, order.why, order.at_s)
    return None


def _as_it_stands(store: Store, settings: LoadedSettings, alert: Alert) -> LinkedAlert:
    found = LinkedAlert(alert.place, settings.name_of(alert.place), str(Level(alert.level)), "over")
    if (state := find_state(store, alert.place)) is None:
        return found
    in_force = Alert(state.id, state.level, state.since_s)
    found = found._replace(level_now=str(Level(state.level)))
    mark = _acknowledgement(store, in_force)
    if in_force == alert:
        return found._replace(state="acknowledged" if mark else "open", acknowledged=mark)
    if state.level < Level.WATCH:
        return found
    stood_since_s = PlaceReport.model_validate_json(state.report).since_s or 0
    is_worse = state.level == alert.level and stood_since_s <= alert.since_s
    return found._replace(newer=Newer(found.level_now, state.since_s, is_worse, mark))


def _acknowledge(officer: Officer, alerts: Iterable[Alert], why: str, link_to: str) -> list[str]:
    """Acknowledge the open alerts, and return a sentence on each: first, those that still wait."""
    waiting: list[str] = []
    settled: list[str] = []
    for alert in alerts:
        found = _as_it_stands(officer.store, officer.settings, alert)
        values = {"level": found.level, "name": found.name, "who": link_to}
        if found.state == "open":
            plain = N_("The %(level)s at %(name)s is acknowledged.")
            by_link = N_("The %(level)s at %(name)s is acknowledged, by the link sent to %(who)s.")
            sentence = (by_link if link_to else plain) % values
            detail = {"level": alert.level, "alert_s": alert.since_s}
            number = officer.record("ack", alert.place, why, sentence, **detail)
            save_order(officer.store, Order(alert.place, "ack", number, *alert[1:], None))
        else:
            sentence = _why_not(officer, found)
            first = found.acknowledged
            if why.strip() and not (first and (first.who, first.why) == (officer.who, why)):
                note = N_("A note on the %(level)s at %(name)s.") % values
                officer.record("note", alert.place, why, note)
                sentence += " " + N_("Your note is kept in the log.")
        (waiting if found.newer_waits else settled).append(sentence)
    return waiting + settled


def _why_not(officer: Officer, found: LinkedAlert) -> str:
    def by(mark: Mark) -> str:
        return N_("acknowledged by %(who)s on %(time)s", who=mark.who, time=officer.time(mark.at_s))

    values = {"level": found.level, "name": found.name}
    if found.acknowledged:
        values["done"] = by(found.acknowledged)
        return N_("The %(level)s at %(name)s was already %(done)s.") % values
    if not (newer := found.newer):
        return N_("The %(level)s at %(name)s is over.") % values
    values["time"] = officer.time(newer.since_s)
    change = N_("A newer %(level)s began at %(name)s on %(time)s") % (
        values | {"level": newer.level}
    )
    if newer.is_worse:
        change = N_("The %(level)s at %(name)s got worse on %(time)s") % values
    if newer.acknowledged:
        return N_("%(change)s, and that was %(done)s.", change=change, done=by(newer.acknowledged))
    return N_("%(change)s, and that is NOT acknowledged: see the newest message.", change=change)
