"""The figures of one backtest, as `results.json` holds them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from warnd.analysis.landslides import Inventory, Landslide
from warnd.analysis.replay.backtest import Backtest
from warnd.analysis.replay.history import PlaceHistory
from warnd.analysis.replay.mail import Mail
from warnd.analysis.replay.outlooks import score_outlooks
from warnd.analysis.replay.verification import COLUMNS, Timing, is_regional, verify
from warnd.core.geography import distance_km
from warnd.core.levels import ALERT_LEVELS, DataState, Level
from warnd.core.messages import Kind
from warnd.core.times import date_of
from warnd.core.units import DAY_S, HOUR_S, YEAR_DAYS
from warnd.engine.rules.pack import Pack
from warnd.service.sites.watchlist import WatchedSite

_SAME_PLACE_KM = 100
_YEAR_S = YEAR_DAYS * DAY_S

Summary = dict[str, Any]


def summarise(backtest: Backtest, all_mail: Sequence[Mail], inventory: Inventory) -> Summary:
    """Count a backtest's episodes and messages, and score it against landslides and forecasts."""
    sites, watchlist = backtest.sites, backtest.records.watchlist
    landslides, is_record = inventory.landslides, backtest.is_record
    packs = [] if is_record else watchlist.packs
    known_s = max(sum(site.seconds_known for site in sites), 1)
    summary: Summary = {
        "name": backtest.name,
        "packs": [{"name": p.name, "valid_for": p.file.valid_for} for p in packs],
        "is_record": is_record,
        "landslides": {"scored": len(landslides), "left_out": dict(inventory.left_out)},
        "inventory_notes": list(inventory.notes),
        "day_unit": "day" if len(sites) == 1 or is_regional(landslides) else "site-day",
        "site_hours_scored": sum(site.seconds_known for site in sites) / HOUR_S,
        "levels": {},
        "never_known": sorted({name for site in sites for name in site.never_known}),
        "blind_share_of_days": np.mean([_blind_days(site).mean() for site in sites]),
        "messages": {mail.recipient: _count_kinds(mail) for mail in all_mail},
    }
    for level in ALERT_LEVELS:
        episodes = sum(site.episode_count(level) for site in sites)
        summary["levels"][str(level)] = {
            "episodes": episodes,
            "zone_episodes": sum(zone.episode_count(level) for zone in backtest.zones),
            "episodes_per_site_year": episodes / known_s * _YEAR_S,
            "share_of_time": sum(site.seconds_at(level) for site in sites) / known_s,
        }
    if landslides:
        timings: Iterable[Timing] = ["issued"] if is_record else COLUMNS
        summary["scores"] = list(verify(sites, landslides, backtest.period, timings))
        seen = 0 if is_record else _count_seen(list(watchlist.sites.values()), landslides)
        summary["landslides_seen_by_rules"] = seen
    if is_record:
        period_s = sum(site.stop_s + 1 - site.start_s for site in sites)
        summary["unwatched_share_of_time"] = 1 - known_s / max(period_s, 1)
        summary["undelivered_alerts"] = sum(mail.undelivered_alerts for mail in all_mail)
    elif "rule_level" in sites[0].daily:
        summary["outlooks"] = score_outlooks(backtest)
    return summary


def _blind_days(site: PlaceHistory) -> np.ndarray:
    """Mark the days on which a level was left standing for want of data."""
    return (site.daily["data"] == DataState.BLIND) & (site.daily["level_issued"] != Level.UNKNOWN)


def _count_kinds(mail: Mail) -> dict[str, int]:
    counts = np.bincount(mail.messages["kind"]).tolist()
    return {str(Kind(kind)): count for kind, count in enumerate(counts) if count}


def _count_seen(sites: list[WatchedSite], landslides: Sequence[Landslide]) -> int | None:
    """Count the landslides that the rules were fitted on; None if a pack does not say."""
    if any(site.pack.file.fitted is None for site in sites):
        return None
    near = {site.id: site.pack for site in sites if _fitted_near(site)}
    packs = set(near.values())

    def seen(slide: Landslide) -> bool:
        own = packs if slide.site is None else [near[slide.site]] if slide.site in near else []
        return any(_fitted_then(pack, slide.day) for pack in own)

    return sum(map(seen, landslides))


def _fitted_near(site: WatchedSite) -> bool:
    fitted = site.pack.file.fitted
    if not fitted or fitted.lat is None or fitted.lon is None or site.point is None:
        return True
    return bool(distance_km(fitted.lon, fitted.lat, site.point[1], site.point[0]) <= _SAME_PLACE_KM)


def _fitted_then(pack: Pack, day: int) -> bool:
    fitted, date = pack.file.fitted, date_of(day)
    return fitted is not None and fitted.landslides and fitted.since <= date <= fitted.until
