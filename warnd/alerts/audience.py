"""Who hears of what: one message for each recipient, instant and kind of event."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from warnd.alerts.events import Events
from warnd.config.settings import Settings
from warnd.core.levels import Level
from warnd.core.messages import SOURCE_KINDS, Kind
from warnd.core.times import LONG_AGO_S

_AT_ANY_LEVEL = (Kind.BLIND, Kind.RECOVERED, *SOURCE_KINDS)
# A zone's recipients hear its own levels, and these of its sites.
_THROUGH_ZONES = (Kind.CROSSING, Kind.OLD_CROSSING, Kind.OUTLOOK, *_AT_ANY_LEVEL)
_ALSO_NAMED_IN = {Kind.SOURCE_SILENT: Kind.BLIND, Kind.SOURCE_BACK: Kind.RECOVERED}


class RecipientEvents(NamedTuple):
    """What one recipient hears, in order. Each message is a run of the events."""

    events: Events
    starts: NDArray[np.int64]

    def messages(self) -> list[Events]:
        """Split the events into one run for each message."""
        return np.split(self.events, self.starts[1:]) if len(self.starts) else []


class Audience:
    """Which recipients hear of which places.

    Events name a place by its number in `ids`: the sites, and then the zones.
    """

    def __init__(self, settings: Settings) -> None:
        self.recipients = settings.recipients
        # Each changes with a recipient's addresses, and when trial mail gives way to real.
        self.address_checksums = {
            name: crc32(repr((recipient.addresses, settings.maildir is None)).encode())
            for name, recipient in settings.recipients.items()
        }
        places = settings.sites | settings.zones
        self.ids = list(places)
        self.notify = {place_id: place.notify for place_id, place in places.items()}
        self.sources = [site.rain for site in settings.sites.values()]
        self.numbers = {place_id: number for number, place_id in enumerate(places)}
        self.own: dict[str, list[int]] = {name: [] for name in settings.recipients}
        for number, place in enumerate(places.values()):
            for name in set(place.notify):
                self.own[name].append(number)
        self.through_zones: dict[str, set[int]] = {name: set() for name in settings.recipients}
        for zone in settings.zones.values():
            for name in zone.notify:
                self.through_zones[name].update(self.numbers[site] for site in zone.sites)

    def places_of(self, recipient: str) -> list[str]:
        """List the places that a recipient hears of, directly or through a zone."""
        numbers = self.through_zones[recipient].union(self.own[recipient])
        return [self.ids[number] for number in sorted(numbers)]

    def route(
        self, events: Events, extras: Mapping[str, Events]
    ) -> Iterator[tuple[str, RecipientEvents]]:
        """Sort events into each recipient's messages. `extras` are for one recipient alone."""
        if not (len(events) or extras):
            nothing = RecipientEvents(events, np.empty(0, np.int64))
            yield from ((name, nothing) for name in self.recipients)
            return
        order = np.argsort(events["place"], kind="stable")
        bounds = np.searchsorted(events["place"][order], np.arange(len(self.ids) + 1))

        def of_places(numbers: list[int]) -> Events:
            runs = [order[bounds[number] : bounds[number + 1]] for number in numbers]
            return events.take(np.concatenate([order[:0], *runs]))

        for name, recipient in self.recipients.items():
            heard = of_places(self.own[name])
            if others := sorted(self.through_zones[name].difference(self.own[name])):
                more = of_places(others)
                heard = np.concatenate([heard, more[np.isin(more["kind"], _THROUGH_ZONES)]])
            if name in extras:
                heard = np.concatenate([heard, extras[name]])
            if recipient.lowest_level > Level.WATCH:
                kind = heard["kind"]
                at_stake = np.where(kind == Kind.STAND_DOWN, heard["previous"], heard["level"])
                heard = heard[(at_stake >= recipient.lowest_level) | np.isin(kind, _AT_ANY_LEVEL)]
            heard = self._without_repeats(heard)
            message = heard["at_s"] * len(Kind) + heard["kind"]
            by_message = np.argsort(message, kind="stable")
            starts = np.flatnonzero(np.diff(message[by_message], prepend=LONG_AGO_S))
            yield name, RecipientEvents(heard.take(by_message), starts)

    def _without_repeats(self, heard: Events) -> Events:
        """Leave out an event of a source that a notice of the same instant names anyway."""
        for kind, other_kind in _ALSO_NAMED_IN.items():
            of_sources = np.flatnonzero(heard["kind"] == kind)
            if not len(of_sources):
                continue
            others = heard[heard["kind"] == other_kind][["at_s", "place"]].tolist()
            named = {(at_s, name) for at_s, place in others for name in self.sources[place]}
            about = heard[of_sources][["at_s", "place", "source"]].tolist()
            repeats = [(at_s, self.sources[place][n]) in named for at_s, place, n in about]
            heard = np.delete(heard, of_sources[repeats])
        return heard
