"""What a ShakeMap means for each site and recipient, committed together with the notices."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial

import structlog

from warnd.alerts.audience import Audience
from warnd.alerts.earthquakes import bands_of, draft_notice, draft_withdrawal, is_news
from warnd.alerts.wording import Draft, Writer
from warnd.config.feeds import EarthquakeSettings
from warnd.core.earthquakes import Place, Quake, ToldBands
from warnd.core.messages import Message
from warnd.core.times import Clock
from warnd.core.units import MINUTE_S
from warnd.engine.indicators.shaking import FELT_CM_S
from warnd.ingest.feeds.shakemap import ShakeMap
from warnd.ingest.feeds.usgs import EarthquakeDetail, EarthquakeListing
from warnd.maps.shaking.ranking import shaking_at
from warnd.maps.shaking.survey import survey
from warnd.maps.shaking.wetness import LOOK_BACK_DAYS, wetness_before
from warnd.notify.courier import log_template_fault
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.watchlist import Watchlist
from warnd.store import earthquakes as stored
from warnd.store import outbox
from warnd.store.database import Store
from warnd.store.earthquakes import StoredQuake

log = structlog.get_logger()

HISTORY_DELAY_S = 30 * MINUTE_S  # when an imported ShakeMap counts as having arrived


class Recorder:
    """Stores each ShakeMap's shaking at the sites, and queues the notices that it calls for."""

    def __init__(self, watchlist: Watchlist, settings: EarthquakeSettings, clock: Clock) -> None:
        self.watchlist, self.settings, self.clock = watchlist, settings, clock
        self.recipients, self.audience = watchlist.settings.recipients, Audience(watchlist.settings)
        self.writer = Writer(watchlist.settings, log_template_fault)
        self.shakemaps_stored = 0
        self.places = [
            Place(site_id, watchlist.sites[site_id].name, lon, lat)
            for site_id, (lat, lon) in watchlist.points().items()
        ]

    def stamp(self, detail: EarthquakeDetail) -> str:
        """Return the text that marks a ShakeMap as dealt with.

        It changes with the settings too, so that a new site or recipient is not left out.
        """
        return f"{detail.revision} {self.watchlist.digest}"

    def identify(self, store: Store, listing: EarthquakeListing) -> StoredQuake | None:
        """Find the stored earthquake that a listing is, merging several if the USGS has."""
        with store.transaction():
            matches = stored.with_any_alias(store, listing.aliases)
            if not matches:
                return None
            known, *others = sorted(matches, key=lambda each: not each.is_valid)
            for other in others:
                told = stored.bands_told(store, other.id) | stored.bands_told(store, known.id)
                stored.save_bands_told(store, known.id, told)
                stored.withdraw(store, other, f"merged into {listing.quake.id}", self.clock())
            known = known._replace(quake=listing.quake, scored="" if others else known.scored)
            stored.save_quake(store, known, listing.aliases)
        return known

    def revise(
        self, store: Store, known: StoredQuake | None, detail: EarthquakeDetail, shakemap: ShakeMap
    ) -> None:
        """Store a new or revised ShakeMap, and tell each recipient for whom it changes things."""
        quake = shakemap.quake
        if not shakemap.actual:
            log.info("scenario ignored", earthquake=quake.id)
            return
        pgv = shaking_at(shakemap, self.places)
        told = stored.bands_told(store, known.id) if known else {}
        notices = list(self._notices(store, shakemap, pgv, told))
        messages = [self.writer.write(draft) for draft, _ in notices]
        with store.transaction():
            current = StoredQuake(known.id if known else 0, quake, self.stamp(detail), True)
            number = self._record(store, current, detail, pgv, self.clock())
            stored.save_bands_told(store, number, {d.recipient: bands for d, bands in notices})
            self._enqueue(store, messages)

    def load_history(self, store: Store, detail: EarthquakeDetail, shakemap: ShakeMap) -> None:
        """Store a past earthquake's ShakeMap, and tell nobody.

        It is left unstamped, so that the service announces it if it is recent.
        """
        quake = shakemap.quake
        if shakemap.actual:
            known_s = min(quake.time_s + HISTORY_DELAY_S, self.clock())
            pgv = shaking_at(shakemap, self.places)
            with store.transaction():
                self._record(store, StoredQuake(0, quake, "", True), detail, pgv, known_s)

    def withdraw(self, store: Store, aliases: Collection[str], stage: str) -> None:
        """Withdraw the earthquakes with these ids, and tell those who had heard of them."""
        valid = [each for each in stored.with_any_alias(store, aliases) if each.is_valid]
        for gone in valid:
            messages = [
                self.writer.write(draft_withdrawal(name, self.clock(), gone.quake, bands, stage))
                for name, bands in stored.bands_told(store, gone.id).items()
                if bands and name in self.recipients
            ]
            with store.transaction():
                stored.withdraw(store, gone, stage, self.clock())
                self._enqueue(store, messages)
            log.info("earthquake withdrawn", earthquake=gone.quake.id, why=stage)

    def _record(
        self,
        store: Store,
        entry: StoredQuake,
        detail: EarthquakeDetail,
        pgv: dict[Place, float],
        at_s: int,
    ) -> int:
        felt = {place.id: cm_s for place, cm_s in pgv.items() if cm_s >= FELT_CM_S}
        number = stored.save_quake(store, entry, detail.listing.aliases)
        stored.add_revision(store, number, entry.quake, detail.revision, at_s, felt)
        self.shakemaps_stored += 1
        log.info("earthquake stored", earthquake=entry.quake.title, sites_shaken=len(felt))
        return number

    def _enqueue(self, store: Store, messages: list[Message]) -> None:
        for message in messages:
            outbox.enqueue(store, message, self.recipients[message.recipient].addresses)

    def _notices(
        self, store: Store, shakemap: ShakeMap, pgv: dict[Place, float], told: dict[str, ToldBands]
    ) -> Iterator[tuple[Draft, ToldBands]]:
        quake, settings = shakemap.quake, self.settings
        recent = self.clock() - quake.time_s <= settings.notify_within
        listeners = [name for name in self.recipients if recent or name in told]
        if not listeners:
            return
        strong = {place: cm_s for place, cm_s in pgv.items() if cm_s >= settings.min_pgv}
        wetness = partial(self._wetness, SiteRecords(store, self.watchlist), quake)
        found = survey(shakemap, strong, settings, wetness)
        map_of, pgv_by_id = cache(found.map_of), {place.id: cm_s for place, cm_s in pgv.items()}
        method = {"model": found.model, "radius_m": settings.site_radius_m, "notes": found.notes}
        for name in listeners:
            own = set(self.audience.places_of(name))
            # A site that has left the settings has not been shaken any less.
            before = {site: was for site, was in told.get(name, {}).items() if site in own}
            sites = tuple(site for site in found.sites if site.place.id in own)
            if is_news(before, bands_of(sites), pgv_by_id, self.recipients[name].lowest_level):
                image = map_of(sites, self.recipients[name].language) if sites else None
                draft = draft_notice(name, self.clock(), quake, sites, before, image, **method)
                yield draft, bands_of(sites)

    def _wetness(
        self,
        records: SiteRecords,
        quake: Quake,
        place: Place,
        names: Collection[str],
        lag_days: int,
    ) -> Mapping[str, float]:
        site = self.watchlist.sites[place.id]
        day = site.calendar.day_at(quake.time_s)
        soil = records.soil(site)
        record = records.record(site, day - LOOK_BACK_DAYS, day)
        record = record._replace(grounds=[soil] if soil else [])
        return wetness_before(record, names, quake.time_s, self.clock(), lag_days)
