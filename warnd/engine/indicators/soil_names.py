"""The soil indicators: their names, their meanings in plain words, and their units."""

from enum import IntEnum
from typing import NamedTuple

from warnd.core.languages import N_


class Measure(IntEnum):
    """How a soil indicator is computed. `soil` gives the formulas."""

    LATEST = 0
    ANOMALY = 1
    PERCENTILE = 2
    NORMALISED = 3  # the mean of `days`, from 0 on the year's driest day to 1 on its wettest
    CHANGE = 4  # the mean of `days` against the mean of `against_days`
    LAG = 5  # the latest day against the day `against_days` before


class SoilIndicator(NamedTuple):
    """One soil indicator: how it is shown, and which measure of which layer it is."""

    label: str
    unit: str
    layer: str
    measure: Measure
    days: int = 1
    against_days: int = 0


LAYER_SOURCES = {"surface": "SMAP L4", "root": "SMAP L4", "l3": "SMAP L3"}
_SUBJECTS = {
    "surface": N_("surface soil moisture"),
    "root": N_("root-zone soil moisture"),
    "l3": N_("measured surface soil moisture"),
}
_PAPER_LAYERS = {"surface": "SSM L4", "root": "RSM", "l3": "SSM L3"}
_PAPER_MEANS = {1: "Pre", 3: "3d Avg", 7: "1w Avg", 14: "2w Avg", 30: "1mo Avg"}

SOIL_INDICATORS: dict[str, SoilIndicator] = {}
TABLE_2: dict[str, str] = {}  # the seismic study's names for them


def _define(layer: str, suffix: str, label: str, unit: str, measure: Measure, *days: int) -> str:
    name = f"soil_{layer}{suffix}"
    label %= {"moisture": _SUBJECTS[layer], "n": days and days[0], "count": days and days[-1]}
    SOIL_INDICATORS[name] = SoilIndicator(label, unit, layer, measure, *days)
    return name


def _define_levels(layer: str) -> None:
    _define(layer, "", "%(moisture)s", "m³/m³", Measure.LATEST)
    _define(layer, "_anomaly", N_("%(moisture)s above the season's mean"), "m³/m³", Measure.ANOMALY)
    label = N_("%(moisture)s as a percentile of the season")
    _define(layer, "_percentile", label, "", Measure.PERCENTILE)
    latest = N_("%(moisture)s, from 0 (the year's driest) to 1 (its wettest)")
    mean = N_("%(moisture)s over %(n)s days, from 0 (the year's driest) to 1 (its wettest)")
    for days, words in _PAPER_MEANS.items():
        suffix, label = (f"_norm{days}", mean) if days > 1 else ("_norm", latest)
        if (layer, days) != ("l3", 3):
            name = _define(layer, suffix, label, "", Measure.NORMALISED, days)
            TABLE_2[f"{_PAPER_LAYERS[layer]} {words}"] = name


def _define_changes(layer: str) -> None:
    for days, against in (1, 7), (3, 14), (3, 30):
        label = N_("%(moisture)s, %(n)s-day mean against %(count)s-day mean")
        name = _define(layer, f"_change{days}_{against}", label, "%", Measure.CHANGE, days, against)
        means = f"{_PAPER_MEANS[days]} - {_PAPER_MEANS[against]}"
        TABLE_2[f"%Δ {_PAPER_LAYERS[layer]} ({means})"] = name
    for lag in 3, 7, 10, 14:
        label = N_("%(moisture)s, change in %(count)s days")
        name = _define(layer, f"_lag{lag}", label, "%", Measure.LAG, 1, lag)
        TABLE_2[f"%Δ {_PAPER_LAYERS[layer]} (Pre - Day-{lag})"] = name


for _layer in _SUBJECTS:
    _define_levels(_layer)
for _layer in "surface", "root":
    _define_changes(_layer)
