"""What `warnd check` says of the rain that is stored for each site."""

from collections.abc import Iterator, Mapping

from warnd.core.text import counted
from warnd.core.times import wall_clock
from warnd.ingest.feeds.cells import TENTH_DEGREE, cell_source
from warnd.ingest.feeds.open_meteo.scaling import Scale
from warnd.service.check.finding import CheckFinding
from warnd.service.sites.records import SiteRecords
from warnd.service.sites.source_problems import BLOCKED_CURE, doubtful_dry_spell, short_records
from warnd.service.sites.watchlist import Watchlist
from warnd.store.database import FILE_NAME, Store
from warnd.store.feeds import receipt


def review_scaling(records: SiteRecords) -> Iterator[CheckFinding]:
    """Say by how much each site's satellite or model fallback is scaled to its best source.

    Likewise for Open-Meteo's recent rain, which is scaled to its archive.
    """
    for site_id, point in records.watchlist.points("open_meteo").items():
        key = cell_source("scale", TENTH_DEGREE.cell(*point))
        if (factor := Scale.of(receipt(records.store, "open_meteo", key)).factor) != 1:
            text = f"Open-Meteo's recent rain is scaled by {factor:.2f}, to match its archive"
            yield CheckFinding("note", f"{site_id}: {text}")
    for site in records.watchlist.sites.values():
        today = site.calendar.day_at(wall_clock())
        for source in site.sources[1:]:
            if not source.is_gauge and source.stored_as in records.stored:
                fit = records.fit(site, source, today, today)
                text = f"{site.id}: {source.label} overlaps {site.sources[0].label} on "
                text += f"{counted(fit.common_days, 'day')} and is scaled by {fit.factors[-1]:.2f}"
                if fit.correlation is not None:
                    text += f" (daily correlation {fit.correlation:.2f})"
                yield CheckFinding("note", text)


def review_record_lengths(
    watchlist: Watchlist, first_starts_s: Mapping[str, int]
) -> Iterator[CheckFinding]:
    """Name the records that are too short for their rules, or end in a doubtful run of zeros.

    `first_starts_s` says where each source's files begin, as they may not have been stored yet.
    """
    now_s, starts_s, doubts = wall_clock(), {}, {}
    if (watchlist.settings.state_dir / FILE_NAME).exists():
        with Store(watchlist.settings.state_dir, read_only=True) as store:
            records = SiteRecords(store, watchlist)
            starts_s = records.first_starts_s()
            lone = {s.sources[0]: s for s in watchlist.sites.values() if len(s.sources) == 1}
            for gauge, site in lone.items():
                doubts[gauge.label] = doubtful_dry_spell(records, site, gauge, now_s)
    for site in watchlist.sites.values():
        for name in first_starts_s.keys() & {source.stored_as for source in site.sources}:
            starts_s[site.id] = min(first_starts_s[name], starts_s.get(site.id, now_s))
    for subject, text in short_records(watchlist, starts_s, now_s):
        yield CheckFinding("note", f"{subject}: {text}")
    for label, doubt in doubts.items():
        if doubt:
            yield CheckFinding("note", f"gauge {label}: {doubt}. {BLOCKED_CURE}")
