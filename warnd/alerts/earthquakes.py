"""Whether a recipient has anything new to hear of an earthquake, and the facts to tell."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from warnd.alerts.wording import Draft
from warnd.core.earthquakes import Place, Quake, ShakenSite, ToldBands
from warnd.core.hazard_bands import BANDS, COVERAGE, HIGH, SHAKING
from warnd.core.levels import Level

KIND = "earthquake"
MOST_LINES = 200
# Revisions waver, so a fall is news only once the shaking is down to this share of what was told.
REAL_FALL = 0.8


def bands_of(sites: Sequence[ShakenSite]) -> ToldBands:
    """Note each site's band and shaking, to be compared with the next revision's."""
    return {site.place.id: (site.band, site.pgv_cm_s) for site in sites}


def is_news(told: ToldBands, now: ToldBands, pgv: Mapping[str, float], lowest: Level) -> bool:
    """Whether an earthquake's shaking differs enough from what was `told` to be told again.

    `now` holds the sites shaken enough to list, and `pgv` the shaking at every site, in cm/s.
    `lowest` is the recipient's lowest level.
    """
    floor = HIGH - 1 if lowest > Level.WATCH else 0  # up to this, the bands are alike to them

    def band(bands: ToldBands, site: str) -> int:
        return max(bands[site][0], floor) if site in bands else floor

    def eased(site: str) -> bool:
        return pgv.get(site, 0) < REAL_FALL * told[site][1]

    if not told:
        return any(band(now, site) > floor for site in now) if floor else bool(now)
    return (
        any(band(now, site) > band(told, site) for site in now)
        or any(band(now, site) < band(told, site) and eased(site) for site in told)
        or (not now and all(map(eased, told)))
    )


def draft_notice(
    recipient: str,
    at_s: int,
    quake: Quake,
    sites: Sequence[ShakenSite],
    told: ToldBands,
    image: bytes | None,
    **method: Any,
) -> Draft:
    """Draft the first notice of an earthquake, or an update of what was `told`.

    `sites` are the recipient's, worst first; `method` has `model`, `radius_m` and `notes`.
    """
    now = bands_of(sites)
    rows = [
        {
            "name": site.place.name,
            "band": BANDS[site.band],
            "was": BANDS[told[site.place.id][0]] if site.place.id in told else None,
            "measure": site.scale.name,
            "score": site.scale.show(site.score),
            "pgv": SHAKING.show(site.pgv_cm_s),
            "distance_km": round(site.distance_km),
        }
        for site in sites
    ]
    facts = {
        "stage": "first" if not told else "update" if sites else "cleared",
        "quake": quake,
        "sites": rows[:MOST_LINES],
        "left_out": len(rows[MOST_LINES:]),
        "as_bad": sum(site.band == sites[0].band for site in sites[1:]),
        "dropped": len(told.keys() - now.keys()),
        **method,
    }
    level = Level.NORMAL if not sites else Level.WARNING if sites[0].band >= HIGH else Level.WATCH
    places = tuple({*now, *told})
    return Draft(at_s, recipient, KIND, level, facts, places, image, sheets={"sites": rows})


def draft_withdrawal(recipient: str, at_s: int, quake: Quake, told: ToldBands, stage: str) -> Draft:
    """Draft the withdrawal of a notice.

    `stage` is "deleted" for the earthquake, or "unmapped" for only its ShakeMap.
    """
    facts = {"stage": stage, "quake": quake, "sites": []}
    return Draft(at_s, recipient, KIND, Level.NORMAL, facts, tuple(told))


def sample_notices(recipient: str, at_s: int) -> Iterator[Draft]:
    """Make up a notice of each stage, on which an operator's templates are tried."""
    quake, told = Quake("sample", at_s, 6.5, 0, 0, 10, "Sample hills"), {"sample": (0, 10.0)}
    site = ShakenSite(Place("sample", "Sample slope", 0, 0), 20, 40, COVERAGE, 0.05)
    for sites, before in ([site], {}), ([site], told), ([], told):
        method = {"model": "sample", "radius_m": 300, "notes": ["A note."]}
        yield draft_notice(recipient, at_s, quake, sites, before, None, **method)
    yield draft_withdrawal(recipient, at_s, quake, told, "deleted")
