"""The rule pack and the table of sites that a calibration makes."""

import io
import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from warnd.analysis.calibration.cautions import UNRELATED
from warnd.analysis.calibration.fitting import RegionFit, SiteFit
from warnd.analysis.calibration.formulas import as_formulas, pack_keys
from warnd.analysis.calibration.scenarios import make_scenarios
from warnd.core.csv_output import write_csv
from warnd.core.levels import Level
from warnd.core.text import counted
from warnd.engine.rules.pack import REGION_PACK, Pack
from warnd.engine.rules.pack_file import Advice
from warnd.engine.rules.site_table import ADVICE_COLUMNS, FACTOR, ID_COLUMN
from warnd.engine.rules.writing import compose_pack
from warnd.service.sites.watchlist import WatchedSite

RULES, TABLE = "rules", "sites.csv"
COMMENT = (
    'Written by "warnd calibrate". To change a level, edit its cut-off under [levels]: '
    "report.html shows what each would have caught and cost."
)
TABLE_COMMENT = (
    f"Each site has its own values in {TABLE}. The [site_values] are only for one that is missing."
)


def site_pack(fit: RegionFit, site: WatchedSite, advice: Advice) -> Pack:
    """Make the pack of a lone site, which needs no table and no factor."""
    [gauge] = fit.gauges
    content = _content(fit, site.name, gauge.name, advice, gauge.climate, fit.formulas)
    if fit.landslide_period:
        content["fitted"] |= {"lat": site.settings.lat, "lon": site.settings.lon}
    return compose_pack(Path(RULES, f"{site.id}.toml"), content, COMMENT)


def region_pack(fit: RegionFit, advice: Mapping[str, Advice]) -> Pack:
    """Make a region's pack and its table. `advice` is that of each site that has rules now.

    The commonest advice goes in the pack, and any other in the table.
    """
    [(usual, _)] = Counter(advice.values() or [Advice()]).most_common(1)
    formulas = {"rain_score" if name == "hazard" else name: f for name, f in fit.formulas.items()}
    formulas["hazard"] = f"rain_score * {FACTOR}"
    values = {FACTOR: fit.safest_factor} | fit.safest_climate
    places = counted(len(fit.sites), "site"), counted(len(fit.gauges), "rain record")
    content = _content(fit, *places, usual, values, formulas) | {"sites_file": TABLE}
    table = _table(fit, advice, usual)
    return compose_pack(Path(RULES, REGION_PACK), content, f"{COMMENT} {TABLE_COMMENT}", table)


def standalone_text(pack: Pack, site_id: str) -> str:
    """Write the rules of one site as a pack that needs no table."""
    if pack.site_table is None:
        return pack.text
    own: dict[str, Any] = {
        "sites_file": None,
        "site_values": pack.values_at(site_id).numbers,
        "advice": pack.advice_at(site_id).model_dump(exclude_defaults=True),
        "scenarios": [],  # they are for the values of the region's pack
    }
    return compose_pack(pack.path, tomllib.loads(pack.text) | own, COMMENT).text


def _content(
    fit: RegionFit,
    sites: str,
    rain: str,
    advice: Advice,
    values: Mapping[str, float],
    formulas: Mapping[str, str],
) -> dict[str, Any]:
    """Give a pack's keys. None of its words depends on the cut-offs, which are there to edit."""
    evidence, score = fit.evidence, list(formulas)[-2 if FACTOR in values else -1]
    cutoffs = {level: option.cutoff for level, option in evidence.levels.items()}
    notes = (
        f"{score} is {fit.score}. It is no probability: it is 100 or more for about a hundredth "
        "of the time."
    )
    fitted: dict[str, Any] = {"landslides": False}
    if fit.landslide_period:
        fitted = dict(zip(("since", "until"), fit.landslide_period, strict=True))
    every_formula = as_formulas(values) | dict(formulas)
    return {
        "title": f"Local levels for {sites}",
        "valid_for": f"{sites}, with rain from {rain}. Calibrated on {evidence.years:.1f} years of "
        f"rain, {evidence.period[0]} to {evidence.period[1]}, and "
        f"{evidence.landslide_days or 'no'} landslide days.",
        "notes": notes + f" {UNRELATED}" * (UNRELATED in fit.warnings),
        **pack_keys(dict(formulas), cutoffs, fit.rolls),
        "advice": advice.model_dump(exclude_defaults=True),
        "site_values": values,
        "fitted": fitted,
        "past_storms": fit.past_storms,
        "scenarios": make_scenarios(every_formula, cutoffs[Level.WARNING], fit.rolls),
    }


def _table(fit: RegionFit, advice: Mapping[str, Advice], usual: Advice) -> bytes:
    """Give each site's factor, what that rests on, its climate and any advice of its own."""
    distinct = set(advice.values())
    levels = [up for up in ADVICE_COLUMNS if len({getattr(one, up) for one in distinct}) > 1]

    def own_advice(site: str, level: str) -> str:
        text = getattr(advice.get(site, usual), level)
        return "" if text == getattr(usual, level) else text

    header = [ID_COLUMN, *SiteFit._fields, *fit.safest_climate]
    header += [ADVICE_COLUMNS[level] for level in levels]
    rows = (
        [site, *fit.sites[site], *gauge.climate.values(), *(own_advice(site, up) for up in levels)]
        for gauge in fit.gauges
        for site in gauge.sites
    )
    write_csv(stream := io.StringIO(), header, rows)
    text = stream.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # for a spreadsheet's sake
