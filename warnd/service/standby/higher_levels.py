"""Places that the primary has at a higher level than the standby, which must not stand them down.

The primary may have wetter rain, or rain that the standby lacks. A standby that sends keeps such a
site at the primary's level by an override of its own. So reminders, the console and public alerts
all agree, and the override's end is told as the stand-down.
"""

from collections.abc import Mapping

from warnd.config.loading import LoadedSettings
from warnd.config.settings import Settings
from warnd.core import times
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.messages import Kind
from warnd.core.orders import Order
from warnd.core.units import DAY_S
from warnd.service.actions.orders import LONGEST_DAYS
from warnd.service.standby.following import is_given_here
from warnd.service.standby.notices import Notices
from warnd.service.standby.protocol import Answer
from warnd.service.standby.state import PrimaryAlerts, recall, remember
from warnd.store import standby
from warnd.store.actions import add_action
from warnd.store.database import Store
from warnd.store.orders import all_orders, order_in_force, remove_orders, save_order
from warnd.store.standby import PlaceView

_AUTHOR = "warnd"
_WHY = N_("The primary has this level. End the override on the standby once the danger is over.")


def note_levels(store: Store, settings: Settings, answer: Answer | None, now_s: int) -> None:
    """Note where the primary is higher, and end each override that has done its work.

    With no `answer`, the primary's last levels stand.
    """
    alerts, overrides = recall(store, PrimaryAlerts), _overrides(store, now_s)
    views = standby.place_views(store, alerts.levels)
    if answer:
        levels = under_alert(answer.places)
        until_s = {site: answer.view_of(site).until_s for site in levels if site in settings.sites}
        for site, there_s in until_s.items():
            # A level that both had may fall here, on newer rain, once the primary's has stopped.
            before = alerts.levels.get(site), alerts.until_s.get(site)
            has_newer_rain = views.get(site, PlaceView()).until_s > there_s
            if not (has_newer_rain and before == (levels[site], there_s)):
                alerts.higher_since_s.setdefault(site, now_s)
        alerts.levels, alerts.until_s = levels, until_s
    for site in list(alerts.higher_since_s):
        view, level = views.get(site, PlaceView()), alerts.levels.get(site, Level.UNKNOWN)
        if level <= (view.rule_level if site in alerts.kept else view.level):
            del alerts.higher_since_s[site]
            alerts.kept.pop(site, None)
    for site in overrides.keys() - alerts.higher_since_s.keys():
        remove_orders(store, [overrides[site]])
        detail = {"sentence": N_("The override of %(name)s is ended.", name=settings.name_of(site))}
        why = N_("The primary's level is no longer the higher.")
        add_action(store, now_s, "end override", site, _AUTHOR, why, detail)
    remember(store, alerts)


def keep_levels(
    store: Store, settings: LoadedSettings, lasted_s: int, now_s: int
) -> dict[str, int]:
    """Keep each site at the primary's level, if that has been higher for `lasted_s`.

    Held stand-downs there are withdrawn. Returns the levels of those sites, and of their zones.
    """
    alerts = recall(store, PrimaryAlerts)
    higher = {
        site: alerts.levels[site]
        for site, since_s in alerts.higher_since_s.items()
        if site in settings.sites and (site in alerts.kept or abs(now_s - since_s) >= lasted_s)
    }
    for site, level in list(higher.items()):
        order = order_in_force(store, site, "override", now_s)
        is_officers = order is not None and order.who != _AUTHOR and is_given_here(store, order)
        if is_officers or (site in alerts.kept and not order):  # an officer here has the last word
            del higher[site]
        elif alerts.kept.get(site) != level:
            _override(store, settings, site, Level(level), now_s)
            alerts.kept[site] = level
    remember(store, alerts)
    if higher:
        zones = {
            key for key, zone in settings.zones.items() if not higher.keys().isdisjoint(zone.sites)
        }
        higher |= {key: alerts.levels[key] for key in zones & alerts.levels.keys()}
        _withdraw_stand_downs(store, settings, higher, now_s)
    return higher


def under_alert(views: Mapping[str, PlaceView]) -> dict[str, int]:
    """Give the level of each place that is at watch or warning."""
    return {place: view.level for place, view in views.items() if view.level >= Level.WATCH}


def _overrides(store: Store, now_s: int) -> dict[str, Order]:
    own = (one for one in all_orders(store) if (one.kind, one.who) == ("override", _AUTHOR))
    return {order.place: order for order in own if (order.until_s or 0) > now_s}


def _override(store: Store, settings: Settings, site: str, level: Level, now_s: int) -> None:
    until_s = now_s + LONGEST_DAYS * DAY_S
    sentence = N_(
        "%(name)s is set to %(level)s until %(until)s.",
        name=settings.name_of(site),
        level=str(level),
        until=times.stamp(until_s, settings.timezone),
    )
    detail = {"sentence": sentence, "until_s": until_s, "level": str(level)}
    number = add_action(store, now_s, "override", site, _AUTHOR, _WHY, detail)
    save_order(store, Order(site, "override", number, level, None, until_s))


def _withdraw_stand_downs(
    store: Store, settings: LoadedSettings, levels: Mapping[str, int], now_s: int
) -> None:
    """Withdraw held messages that tell of a fall below these levels, and keep their other news."""
    for message in standby.held_messages(store):
        falls = message.changes if message.told.kind == str(Kind.STAND_DOWN) else []
        others = [fall for fall in falls if fall.level >= levels.get(fall.place, Level.UNKNOWN)]
        if others != falls:
            standby.leave_to_primary(store, message.deliveries.values(), now_s)
            Notices(store, settings, now_s).of_stand_downs(message, others)
