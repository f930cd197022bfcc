"""The rule pack that calibration makes for each site, and the rules that it would replace."""

from collections.abc import Set
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from warnd.analysis.calibration.fitting import UNRELATED, GaugeFit
from warnd.analysis.calibration.formulas import days_a_year, pack_asking_for, pack_keys
from warnd.config.loading import LoadedSettings
from warnd.core.errors import InputError
from warnd.core.levels import ALERT_LEVELS
from warnd.core.text import first_few
from warnd.engine.rules.pack import Pack, load_pack, locate_pack
from warnd.engine.rules.writing import compose_pack
from warnd.service.sites.watchlist import WatchedSite, Watchlist, build_watchlist

COMMENT = (
    'Written by "warnd calibrate"; its report.html shows what other cut-offs would have caught '
    'and cost. If you change one, "warnd check" names the scenarios that change with it.'
)


def pack_path(out: Path, site_id: str) -> Path:
    """Give the path of a site's pack in calibration's folder."""
    return out / "rules" / f"{site_id}.toml"


def site_pack(site: WatchedSite, gauge_name: str, fit: GaugeFit) -> Pack:
    """Make a site's pack from its gauge's fit, keeping the advice of its current pack."""
    watch, warning = (
        days_a_year(fit.levels[level].outcome.days_a_year.estimate) for level in ALERT_LEVELS
    )
    first, last = fit.period
    cutoffs = {level: option.cutoff for level, option in fit.levels.items()}
    notes = [
        f"hazard is {fit.score}. It is no probability: it is 100 or more for a hundredth of the "
        f"time. These levels gave {watch} at watch or above, and {warning} at warning.",
        *[UNRELATED] * (UNRELATED in fit.warnings),
    ]
    content = {
        "title": f"Local levels for {site.name}",
        "valid_for": f"{site.name}, with rain from {gauge_name}. Calibrated on {fit.years:.1f} "
        f"years of rain, {first} to {last}, and {fit.landslide_days or 'no'} landslide days.",
        "notes": " ".join(notes),
        "fitted": _fitted(site, fit),
        **pack_keys(fit.formulas, cutoffs, fit.rolls),
        "past_storms": fit.past_storms,
        "advice": site.pack.file.advice.model_dump(exclude_defaults=True),
        "scenarios": fit.scenarios,
    }
    return compose_pack(pack_path(Path(), site.id), content, COMMENT)


def _fitted(site: WatchedSite, fit: GaugeFit) -> dict[str, Any]:
    if fit.landslide_period is None:
        return {"landslides": False}
    since, until = fit.landslide_period
    return {"since": since, "until": until, "lat": site.settings.lat, "lon": site.settings.lon}


NEVER_CALIBRATED = ("earthquakes", "susceptibility")


class CurrentRules(NamedTuple):
    """The rules that the sites have now."""

    watchlist: Watchlist  # with a stand-in for each pack that does not load
    unloadable: dict[str, InputError | None]  # by site; None if it awaits its first pack
    in_output: set[str]  # the sites whose pack is the file that calibration writes
    exist: bool = True  # False if only rain was given, and every pack is a stand-in

    @classmethod
    def of(cls, settings: LoadedSettings, out: Path) -> Self:
        """Load each site's pack, and note those that do not load or that lie in `out`."""
        folder, load = settings.path.parent, cache(load_pack)
        packs, unloadable, in_output = {}, {}, set()
        for site_id, site in settings.sites.items():
            path = pack_path(out, site_id).resolve()
            if (folder / site.rules).resolve() == path:
                in_output.add(site_id)
            try:
                packs[site_id] = load(locate_pack(site.rules, folder))
            except InputError as error:
                awaited = site_id in in_output and not path.exists()
                packs[site_id], unloadable[site_id] = pack_asking_for(), None if awaited else error
        return cls(build_watchlist(settings, packs), unloadable, in_output)

    def warnings(self, calibrated: Set[str]) -> list[str]:
        """Say what would be lost by replacing the rules of the `calibrated` sites."""
        old = {site: self.watchlist.sites[site].pack for site in calibrated - set(self.unloadable)}
        warnings = []
        if error := next(filter(None, self.unloadable.values()), None):
            warnings.append(f"The current rules are not compared. {error}")
        if live := self.in_output & set(old):
            warnings.append(
                f"The packs in use at {first_few(sorted(live), 1)} were overwritten, and only "
                "their advice was kept. The service takes the new ones when it next starts or "
                "reloads."
            )
        for need in NEVER_CALIBRATED:
            if sites := [site for site, pack in old.items() if need in pack.needs]:
                warnings.append(
                    f"The current rules at {first_few(sorted(sites), 1)} allow for {need}, and "
                    "the new packs do not. Add those terms to the new packs before you use them."
                )
        return warnings
