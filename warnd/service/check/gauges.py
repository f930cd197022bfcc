"""What `warnd check` finds in the gauges' files, and what edits of their settings would do."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from warnd.core.readings import Readings, usable, usual_length_s
from warnd.core.text import counted
from warnd.core.times import wall_clock
from warnd.core.units import DAY_S, SHORTEST_DAY_S
from warnd.engine.series.rain_arrays import OBSERVED_SHARE
from warnd.ingest.feeds.contract import Feed, Problem, PullContext
from warnd.ingest.feeds.gauges.edits import SETUPS, GaugeEdit
from warnd.ingest.feeds.gauges.feed import GaugeUrl, WatchedGauge
from warnd.ingest.feeds.gauges.files import GaugeFiles
from warnd.service.check.finding import CheckFinding, finding_of
from warnd.service.feeds.gauge_edits import describe_edit, store_edit
from warnd.service.feeds.gauge_renames import Renaming, carry_out, plan_renames
from warnd.service.feeds.registry import forecast_feed, gauge_feed, watched_gauges
from warnd.service.sites.watchlist import Watchlist
from warnd.store import feeds
from warnd.store.database import FILE_NAME, Store
from warnd.store.moving import copy_sources
from warnd.store.readings import sources_of_gauge
from warnd.store.rereading import measured_totals_um

_PATCHY = (
    "its rows cover under 90% of the time, so few days are observed and levels are slow to fall."
)
_ONLY_WET = ' If it logs only when it rains, set kind = "events".'


def review_tables(watchlist: Watchlist, try_feeds: bool) -> Iterator[CheckFinding]:
    """Say what edits would do to the stored rain, and what is wrong without trying the feeds."""
    state_dir = watchlist.settings.state_dir
    if (state_dir / FILE_NAME).exists():
        with Store(state_dir, read_only=True) as store:
            yield from review_edits(store, watchlist)
            for gauge in watched_gauges(watchlist):
                if gauge.settings.url and not try_feeds:
                    yield from map(
                        finding_of, gauge.unknown_names(sources_of_gauge(store, gauge.id))
                    )
    for feed in () if try_feeds else forecast_feed(watchlist):
        yield from map(finding_of, feed.review_newest())


def review_gauges(
    feed: Feed, steps_s: dict[str, int], first_starts_s: dict[str, int]
) -> Iterator[CheckFinding]:
    """Read every table, and note each source's shortest period and first reading."""
    count, held = 0, defaultdict[str, set[str]](set)
    for item in feed.pull(PullContext(wall_clock(), {}, sources_of=held.__getitem__)):
        if isinstance(item, Problem):
            yield finding_of(item)
            continue
        for source, readings in item.readings.items():
            held[source.partition("/")[0]].add(source)
            if len(readings):
                steps_s[source] = int(readings["length_s"].min(initial=steps_s.get(source, DAY_S)))
            if len(starts_s := readings["start_s"][usable(readings)]):
                first_s = int(starts_s.min())
                first_starts_s[source] = min(first_s, first_starts_s.get(source, first_s))
            count += len(readings)
            if _is_patchy(readings):
                mostly_wet = bool(2 * np.count_nonzero(readings["value"]) > len(readings))
                yield CheckFinding("note", f"{source}: {_PATCHY}{_ONLY_WET * mostly_wet}")
    if count:
        yield CheckFinding("ok", f"{feed.name}: {counted(count, 'reading')}")


def _is_patchy(readings: Readings) -> bool:
    """Whether a sub-daily gauge has lately covered too little of the time."""
    if not len(readings) or usual_length_s(readings) >= SHORTEST_DAY_S:
        return False
    starts_s = readings["start_s"]
    recent = readings[usable(readings) & (starts_s > starts_s[-1] - 14 * DAY_S)]
    span_s = np.ptp(recent["start_s"]) if len(recent) else 0
    return bool(span_s > 7 * DAY_S and recent["length_s"].sum() < OBSERVED_SHARE * span_s)


def review_edits(store: Store, watchlist: Watchlist) -> Iterator[CheckFinding]:
    """Say what each renamed or edited gauge would do to the stored rain.

    Each edit is really made, on a scratch copy of its gauge's readings.
    """
    renaming = plan_renames(store, watchlist)
    for old, new in renaming.gauges.items():
        yield CheckFinding("note", f"{new}: it was called {old}, and keeps those readings.")
    setups = feeds.receipts_of(store, SETUPS) | renaming.receipts[SETUPS]
    old_names = {new: old for old, new in renaming.gauges.items()}
    for gauge in watched_gauges(watchlist):
        if not gauge.is_edited(PullContext(0, {}, setup_of=setups.get)):
            continue
        feed = gauge_feed(watchlist, gauge)
        receipts = feeds.receipts_of(store, feed.name) | renaming.receipts[feed.name]
        new_names = {
            source: renaming.sources.get(source, source)
            for name in {gauge.id, old_names.get(gauge.id, gauge.id)}
            for source in sources_of_gauge(store, name)
        }
        context = PullContext(
            wall_clock(),
            {key: text for key, text in receipts.items() if text},
            setup_of=setups.get,
            sources_of={gauge.id: new_names.values()}.__getitem__,
        )
        yield from _try_edit(store, new_names, gauge, feed, context)


def _try_edit(
    store: Store,
    new_names: dict[str, str],
    gauge: WatchedGauge,
    feed: GaugeFiles | GaugeUrl,
    context: PullContext,
) -> Iterator[CheckFinding]:
    for item in feed.pull(context):
        if isinstance(item, Problem) and item.subject == f"gauges.{gauge.id}":
            yield CheckFinding("fault", str(item))
            return
        if isinstance(item, GaugeEdit):
            with TemporaryDirectory() as folder, Store(Path(folder), durable=False) as scratch:
                copy_sources(store, scratch, new_names)
                renamed = {old: new for old, new in new_names.items() if old != new}
                setup = {SETUPS: {gauge.id: context.setup_of(gauge.id)}}
                carry_out(scratch, Renaming({}, renamed, setup))
                before_um = measured_totals_um(scratch, gauge.id)
                store_edit(scratch, feed.name, item, context.now_s)
                after_um = measured_totals_um(scratch, gauge.id)
            text = describe_edit(item.changed, before_um, after_um, "would change")
            yield CheckFinding("note", f"{gauge.id}: {text}")
            return
    text = "its settings have been edited, but no table could be read to show what that would do."
    yield CheckFinding("note", f"{gauge.id}: {text}")
