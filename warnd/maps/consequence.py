"""What is at stake at each site, and at any set of sites with nothing counted twice."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from warnd.config.fields import suggest
from warnd.config.places import Site
from warnd.core.errors import InputError

# Added to each site's consequence, so that hazard still ranks the sites where nothing is at stake.
_LEAST_WEIGHT = 0.1
_WHOLE = re.compile(r"[^.,]*|[1-9]\d{0,2}([.,]\d{3})+")


@dataclass(frozen=True)
class Tally:
    """A total, such as of people, cut into parts that each lie near the same sites."""

    amounts: list[float]  # of each part
    parts_of: dict[str, list[int]]  # by site; one of which nothing is known is absent

    def total(self, sites: Iterable[str]) -> float:
        """Add up the parts that lie near any of these sites, each once."""
        parts = {part for site in sites for part in self.parts_of.get(site, ())}
        return sum(self.amounts[part] for part in parts)

    def with_lengths(self, sites: Mapping[str, Site]) -> "Tally":
        """Add, in km, the stated length of each road that has not been measured."""
        amounts, parts_of = list(self.amounts), dict(self.parts_of)
        by_shape: dict[str, int] = {}
        for site_id, site in sites.items():
            if site.length_m and site_id not in parts_of:
                parts_of[site_id] = [by_shape.setdefault(site.shape or site_id, len(amounts))]
                amounts.append(site.length_m / 1_000)
        return Tally(amounts, parts_of)


@dataclass(frozen=True)
class Consequence:
    """The tallies of "road_km", "buildings" and "people", and a column such as traffic."""

    tallies: Mapping[str, Tally]
    column: str
    values: Mapping[str, float]  # of that column, by site

    def exposed(self, sites: Collection[str]) -> dict[str, float]:
        """Sum each tally that knows of any of these sites."""
        return {
            name: round(tally.total(sites), 1 if name == "road_km" else 0)
            for name, tally in self.tallies.items()
            if any(site in tally.parts_of for site in sites)
        }

    def at(self, site: str) -> dict[str, float | None]:
        """Give the measures by which a site is ranked, by name. None is not known."""
        return {name: by_site.get(site) for name, (by_site, _) in self._measures.items()}

    def weight(self, site: str) -> float:
        """Weigh a site: the mean of its measures, each over its mean at all sites, plus 0.1.

        A measure that is not known at a site counts as the mean.
        """
        measures = self._measures.values()
        ratios = [by_site.get(site, mean) / mean for by_site, mean in measures if mean]
        return _LEAST_WEIGHT + fmean(ratios) if ratios else 1

    @cached_property
    def _measures(self) -> dict[str, tuple[Mapping[str, float], float]]:
        """Each measure by site, and its mean. Buildings stand in for people if need be."""
        measures = {self.column: self.values} if self.values else {}
        for name in [name for name in ("people", "buildings") if name in self.tallies][:1]:
            tally = self.tallies[name]
            measures[name] = {site: round(tally.total([site])) for site in tally.parts_of}
        return {name: (by_site, fmean(by_site.values())) for name, by_site in measures.items()}


def column_values(sites: Mapping[str, Site], column: str) -> dict[str, float]:
    """Read a column of the sites. A cell that is not a number of 0 or more is left out."""
    cells = {site_id: site.attribute(column) for site_id, site in sites.items()}
    texts = {site_id: cell for site_id, cell in cells.items() if isinstance(cell, str)}
    cells |= zip(texts, parse_counts(list(texts.values())), strict=True)
    values = {key: n for key, n in cells.items() if isinstance(n, float) and 0 <= n < 1e100}
    if not values:
        names = {name for site in sites.values() for name in site.attributes}
        cure = "Fill it with numbers." if texts else suggest(column, names).strip()
        cause = f'no site has a number in a column "{column}"'
        raise InputError("[consequence]", cause, cure or "Add it to the sites.")
    return values


def parse_counts(cells: list[str]) -> list[float]:
    """Read counts, with NaN for other text. Among whole numbers, "1,250" and "1.250" are 1250."""
    from warnd.ingest.tables.numbers import parse_numbers

    if all(_WHOLE.fullmatch(cell.strip()) for cell in cells):
        cells = [re.sub("[.,]", "", cell) for cell in cells]
    return parse_numbers(cells).values.tolist()
