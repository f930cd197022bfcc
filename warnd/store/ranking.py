"""The places in order, worst first, without reading more of them than are wanted."""

from collections.abc import Iterator

from warnd.core.levels import Level
from warnd.store.database import Store
from warnd.store.decisions import site_ranks
from warnd.store.schema import WORST_FIRST


def worst_first(store: Store, zones: bool = False) -> Iterator[tuple[str, Level]]:
    """Yield the id and level of each site, or of each zone, worst first.

    Those under alert come as they were ranked, whatever their data or outlook.
    """
    sql = "SELECT id, level FROM places WHERE is_zone = ? AND max(level, 0) = ? ORDER BY "
    ranked = "json_extract(report, '$.rank'), json_extract(report, '$.severity') DESC, id"
    ranks = site_ranks(store)  # format 1 had them in the reports
    for level in Level.WARNING, Level.WATCH:
        alerted = store.column(sql + ranked, zones, int(level))
        yield from ((place, level) for place in sorted(alerted, key=lambda p: ranks.get(p, 0)))
    for place, own in store.execute(sql + WORST_FIRST, zones, int(Level.NORMAL)):
        yield place, Level(own)


def last_decision(store: Store) -> int:
    """Return the number of the newest decision, or 0."""
    return store.value("SELECT max(id) FROM decisions") or 0


def changed_sites(store: Store, after_decision: int | None) -> Iterator[tuple[str, int, int]]:
    """Yield the id, level and data state of each site decided on since; with None, of all."""
    if after_decision is None:
        return store.execute("SELECT id, level, data FROM places WHERE is_zone = 0")
    return store.execute(
        "SELECT id, level, data FROM places "
        "WHERE id IN (SELECT place FROM decisions WHERE id > ?) AND NOT is_zone",
        after_decision,
    )


def alerts(store: Store, lowest: Level) -> Iterator[tuple[str, int, int]]:
    """Yield the place, level and start of each alert in force: warnings first, then zones."""
    return store.execute(
        "SELECT id, level, since_s FROM places WHERE is_zone IN (0, 1) AND max(level, 0) >= ? "
        "ORDER BY level DESC, is_zone DESC, id",
        int(lowest),
    )


def unacknowledged_warnings(store: Store) -> Iterator[str]:
    """Yield the id of each place whose warning nobody has acknowledged."""
    rows = store.execute(
        "SELECT id FROM places WHERE is_zone IN (0, 1) AND max(level, 0) = ? "
        "AND json_extract(report, '$.acknowledged') IS NULL",
        int(Level.WARNING),
    )
    return (place for (place,) in rows)


def recent_rain(store: Store, since_s: int) -> Iterator[tuple[str, float | None]]:
    """Yield the id and the last 24 hours' rain, in mm, of each site with data since an instant."""
    return store.execute(
        "SELECT id, json_extract(report, '$.rain_24h_mm') FROM places "
        "WHERE is_zone = 0 AND json_extract(report, '$.until_s') >= ?",
        since_s,
    )
