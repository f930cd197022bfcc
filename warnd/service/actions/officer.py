"""Who is acting, on what, and when."""

from dataclasses import dataclass
from typing import Any

from warnd.config.fields import suggest
from warnd.config.loading import LoadedSettings
from warnd.core import times
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.core.levels import Level
from warnd.core.orders import Order
from warnd.core.text import one_line
from warnd.service.sites.watchlist import Watchlist
from warnd.store.actions import add_action
from warnd.store.database import Store

LONGEST_NAME, LONGEST_REASON = 200, 1_000


@dataclass(frozen=True)
class Officer:
    """A named person acting at one instant, with the store and the sites to act on."""

    store: Store
    watchlist: Watchlist
    who: str
    now_s: int

    @property
    def settings(self) -> LoadedSettings:
        """The settings in force."""
        return self.watchlist.settings

    def time(self, instant_s: int) -> str:
        """Word an instant in the settings' time zone."""
        return times.stamp(instant_s, self.settings.timezone)

    def name_of(self, place_id: str) -> str:
        """Return the name of a site or zone, which must exist."""
        return name_of(self.settings, place_id)

    def describe(self, order: Order) -> str:
        """Word a silence or override: 'silence until 2024-03-05 14:00 UTC, by Aini ("why")'."""
        facts = {
            "until": self.time(order.until_s or self.now_s),
            "who": order.who,
            "why": order.why,
        }
        if order.kind == "silence":
            return N_('silence until %(until)s, by %(who)s ("%(why)s")', **facts)
        level = Level(order.level)
        return N_(
            'override to %(level)s until %(until)s, by %(who)s ("%(why)s")', level=level, **facts
        )

    def record(self, kind: str, subject: str, why: str, sentence: str, **detail: Any) -> int:
        """Log an action, in the transaction that carries it out. Returns its number."""
        who, why = _words(self.who, "who", LONGEST_NAME), _words(why, "why", LONGEST_REASON)
        if not who:
            raise InputError("who", "no name is given", "Say who you are.")
        if not why and kind != "ack":
            raise InputError("why", N_("no reason is given"), N_("Say why, for the record."))
        detail = {"sentence": sentence, **detail}
        return add_action(self.store, self.now_s, kind, subject, who, why, detail)


def name_of(settings: LoadedSettings, place_id: str) -> str:
    """Return the name of a site or zone, or raise InputError with a suggestion."""
    if not settings.place(place_id):
        ids = [*settings.sites, *settings.zones]
        # Messages and `status` show names, so a name is often typed for an id.
        named = (one for one in ids if settings.name_of(one).casefold() == place_id.casefold())
        hint = suggest(next(named, place_id), ids).strip()
        cause = f'there is no site or zone "{place_id}"'
        raise InputError(settings.path, cause, hint or "Give its id, as in the settings.")
    return settings.name_of(place_id)


def zones_of(settings: LoadedSettings, site_id: str) -> list[str]:
    """List the ids of the zones that hold a site."""
    return [zone_id for zone_id, zone in settings.zones.items() if site_id in zone.sites]


def require_site(settings: LoadedSettings, place_id: str) -> str:
    """Return the name of a site, or raise InputError if the id is a zone's or nobody's."""
    name = name_of(settings, place_id)
    if place_id in settings.zones:
        raise InputError(place_id, N_("this is a zone"), "Name one of its sites.")
    return name


def _words(text: str, field: str, longest: int) -> str:
    if len(text) > longest:
        raise InputError(
            field,
            N_("longer than the limit of %(longest)s characters", longest=f"{longest:,}"),
            N_("Shorten it."),
        )
    return one_line(text)
