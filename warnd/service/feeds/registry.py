"""The feeds that the settings turn on. A new feed is registered in `other_feeds`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from warnd.ingest.feeds.contract import ProbedFeed
from warnd.ingest.feeds.gauges.checkpoints import Checkpoints
from warnd.ingest.feeds.gauges.feed import GaugeUrl, WatchedGauge
from warnd.ingest.feeds.gauges.files import GaugeFiles
from warnd.ingest.feeds.gauges.turns import Turns
from warnd.service.sites.watchlist import GAUGE_FILES, Watchlist, gauge_feed_name

if TYPE_CHECKING:
    from warnd.ingest.feeds.forecast_table import ForecastTableFeed
    from warnd.ingest.feeds.grids import GridFeed


def watched_gauges(
    watchlist: Watchlist, checkpoints: Checkpoints | None = None
) -> Iterator[WatchedGauge]:
    """Yield each gauge of the settings, with the stations that the sites want from it."""
    settings, wanted = watchlist.settings, defaultdict(list)
    for site_id, site in settings.sites.items():
        for source in site.rain:
            if "/" in source and source not in settings.nearby.get(site_id, ()):
                wanted[source.partition("/")[0]].append(source)
    placed = defaultdict(list)
    for name in settings.positions:
        if "/" in name:
            placed[name.partition("/")[0]].append(name)
    for key, gauge in settings.gauges.items():
        kept = checkpoints if gauge.path else None
        yield WatchedGauge(key, gauge, settings.timezone, wanted[key], placed[key], kept)


def gauge_files(watchlist: Watchlist, turns: Turns | None = None) -> GaugeFiles:
    """Make the one feed that reads the files of every gauge that has a path.

    Those who store its readings give it `turns`. Only then does it keep checkpoints.
    """
    checkpoints = Checkpoints(watchlist.settings.state_dir / "checkpoints") if turns else None
    gauges = (gauge for gauge in watched_gauges(watchlist, checkpoints) if gauge.settings.path)
    return GaugeFiles(GAUGE_FILES, gauges, turns, checkpoints)


def gauge_feed(watchlist: Watchlist, gauge: WatchedGauge) -> GaugeFiles | GaugeUrl:
    """Make a feed of one gauge alone."""
    name = gauge_feed_name(gauge.id, watchlist.settings)
    if gauge.settings.url:
        return GaugeUrl(name, gauge, watchlist.settings.network)
    return GaugeFiles(name, [gauge])


def forecast_feed(watchlist: Watchlist) -> Iterator["ForecastTableFeed"]:
    """Yield the feed of the national service's forecast table, if it is turned on."""
    if forecast := watchlist.settings.feeds.forecast:
        from warnd.ingest.feeds.forecast_table import ForecastTableFeed

        zones = {site.id: site.calendar.timezone for site in watchlist.sites.values()}
        yield ForecastTableFeed(forecast, zones)


def grid_feeds(watchlist: Watchlist) -> Iterator["GridFeed"]:
    """Yield the feed of each grid that a site takes rain from."""
    for name, grid in watchlist.settings.grids.items():
        from warnd.ingest.feeds.grids import GridFeed

        sites = {
            site.id: (source.stored_as, site.point)
            for site in watchlist.sites.values()
            for source in site.sources
            if source.label == name and site.point
        }
        if sites:
            yield GridFeed(f"grid {name}", grid, sites)


def other_feeds(watchlist: Watchlist) -> Iterator[ProbedFeed | GaugeUrl]:
    """Make every feed but the gauge files: those that may be slow, or hang.

    Each is imported only if it is turned on.
    """
    settings = watchlist.settings
    feeds, network, cache = settings.feeds, settings.network, settings.state_dir / "cache"
    for gauge in watched_gauges(watchlist):
        if gauge.settings.url:
            yield GaugeUrl(gauge_feed_name(gauge.id, settings), gauge, network)
    yield from grid_feeds(watchlist)
    if feeds.imerg:
        from warnd.ingest.feeds.imerg import ImergFeed

        yield ImergFeed(feeds.imerg, network, watchlist.points("imerg"), cache)
    if feeds.smap:
        from warnd.ingest.feeds.smap import SmapFeed

        yield SmapFeed(feeds.smap, network, watchlist.points(), cache)
    if feeds.open_meteo:
        from warnd.ingest.feeds.open_meteo.feed import OpenMeteoFeed

        rain_places = watchlist.points("open_meteo")
        yield OpenMeteoFeed(
            feeds.open_meteo, network, watchlist.points(), rain_places, settings.state_dir
        )
    yield from forecast_feed(watchlist)
