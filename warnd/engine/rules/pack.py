"""A rule pack, loaded: its conditions parsed and every name in them accounted for."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from warnd.config.fields import parse_toml, path_from, read_text, suggest, validate
from warnd.core.errors import InputError
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.core.shipped import RULE_PACKS
from warnd.engine.indicators import catalogue
from warnd.engine.indicators.catalogue import Indicator, Needs
from warnd.engine.rules import floors
from warnd.engine.rules.expressions import Condition, Formula, parse_condition, parse_formula
from warnd.engine.rules.pack_file import Advice, PackFile
from warnd.engine.rules.site_table import SiteTable, SiteValues, read_site_table, site_value

if TYPE_CHECKING:
    from warnd.models import Model

DOUBT_DAYS = 14  # how long an indicator that has gone missing may hold a level
MAX_INDICATOR_DEPTH = 200  # of a formula, with those that it names written out
REGION_PACK = "region.toml"  # in a folder of packs, that of any site with none of its own

Parsed = TypeVar("Parsed")


@dataclass(frozen=True, eq=False)
class Pack:
    """A rule pack, with its conditions parsed and its models loaded."""

    path: Path
    text: str
    file: PackFile
    levels: dict[Level, Condition]  # lowest first
    formulas: dict[str, Formula]
    models: dict[str, "Model"]
    inputs: dict[str, Indicator]  # every indicator of the catalogue that it draws on
    deciding_models: tuple[str, ...]  # those that a condition draws on
    site_table: SiteTable | None
    # If a weak model has made warnd add to it, the pack as its author wrote it.
    as_written: "Pack | None" = None

    @property
    def name(self) -> str:
        """The name of its file, without the suffix."""
        return self.path.stem

    @cached_property
    def documents(self) -> dict[Path, bytes]:
        """The content of the pack, of its model files and of its table of sites."""
        models = {path: path.read_bytes() for path in self.file.models.values()}
        table = {self.site_table.path: self.site_table.content} if self.site_table else {}
        return {self.path: self.text.encode(), **models, **table}

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of its documents, by which a decision names the rules that made it."""
        return sha256(b"".join(self.documents.values())).hexdigest()

    @cached_property
    def names(self) -> list[str]:
        """The indicators to show: those in the conditions, the pack's own, then their inputs."""
        compared = [name for level in self.levels.values() for name in level.names()]
        drawn_on = [name for name in self.inputs if name not in self.file.site_values]
        return list(dict.fromkeys([*compared, *self.formulas, *self.models, *drawn_on]))

    @cached_property
    def rain_lookback_days(self) -> int:
        """How many days before its own a day's indicators use."""
        return max(indicator.lookback_days for indicator in self.inputs.values())

    @cached_property
    def lookback_days(self) -> int:
        """How many days before its own can bear on a day's level."""
        return self.rain_lookback_days + (0 if self.needs == {"daily rain"} else DOUBT_DAYS)

    @property
    def hold_hours(self) -> int:
        """How long a level is kept at a site that rolls, after its condition last held."""
        return 24 * self.file.hold_days if self.file.hold_hours is None else self.file.hold_hours

    @property
    def longest_hold_days(self) -> int:
        """The most days for which a level is kept, at a site of either kind."""
        return max(self.file.hold_days, ceil(self.hold_hours / 24))

    @cached_property
    def needs(self) -> set[Needs]:
        """The kinds of data that its indicators draw on, and that may go missing."""
        return {indicator.needs for indicator in self.inputs.values()} - {"site values"}

    @cached_property
    def remarks(self) -> list[str]:
        """The verdicts on its models, for alerts."""
        models = {name: self.models[name] for name in self.deciding_models}
        return [floors.verdict_on(n, m) for n, m in models.items() if floors.bears_on_alerts(m)]

    def document_key(self, path: Path) -> str:
        """Give the key under which one of its documents is kept."""
        if path == self.file.sites_file:
            return site_table_key(self.digest)
        return self.digest if path == self.path else sha256(self.documents[path]).hexdigest()

    def has_row_for(self, site_id: str) -> bool:
        """Tell whether it has a table of sites, with this site in it."""
        return self.site_table is not None and site_id in self.site_table.numbers

    def values_at(self, site_id: str) -> SiteValues:
        """Give a site's row of the table or, if it has none, the pack's own `site_values`."""
        rows = self.site_table.numbers if self.site_table else {}
        return SiteValues(rows.get(site_id, self.file.site_values))

    def advice_at(self, site_id: str) -> Advice:
        """Give the pack's advice, with any that the table has for this site in its place."""
        own = self.site_table.advice.get(site_id) if self.site_table else None
        return self.file.advice.model_copy(update=own) if own else self.file.advice

    def inputs_needing(self, *needs: Needs) -> list[Indicator]:
        """List its indicators that draw on any of these kinds of data."""
        return [indicator for indicator in self.inputs.values() if indicator.needs in needs]

    def label(self, name: str, rolls: bool = False) -> str:
        """Give an indicator's name in words, as alerts show it for a site that `rolls` or not."""
        if rolls and name == "cr1":
            return "24-hour rain"
        return (
            self.inputs[name].label
            if name in self.inputs
            else name.removesuffix("_mm").replace("_", " ")
        )

    def unit(self, name: str) -> str:
        """Give an indicator's unit. One of the pack's own has mm if its name ends in `_mm`."""
        if name in self.inputs:
            return self.inputs[name].unit
        return "mm" if name.endswith("_mm") else ""


def site_table_key(pack_digest: str) -> str:
    """Give the key under which a pack's table of sites is kept."""
    return f"{pack_digest}/sites"


def shipped_packs() -> dict[str, Path]:
    """List the packs that come with warnd, by name."""
    return {path.stem: path for path in RULE_PACKS.glob("*.toml")}


def locate_pack(rules: str, folder: Path) -> Path:
    """Find the file that `rules` names: a shipped pack, or a path from `folder`.

    A folder stands for its region's pack.
    """
    shipped = shipped_packs()
    path = shipped.get(rules) or path_from(folder, rules)
    if os.path.isdir(path):  # noqa: PTH112
        path /= REGION_PACK
    if not os.path.isfile(path):  # noqa: PTH113, as Path's raises for a name that is too long
        cure = f"Give the path of one, or a shipped pack: {', '.join(sorted(shipped))}."
        raise InputError(path, f'there is no rule pack "{rules}"', cure)
    return path


def load_pack(path: Path) -> Pack:
    """Read and parse a pack's file. Raises InputError for any fault in it."""
    return parse_pack(read_text(path), path)


def parse_pack(text: str, path: Path, table_content: bytes | None = None) -> Pack:
    """Parse a pack, and put a floor under any weak model that its levels rest on.

    `table_content` takes the place of the file that its `sites_file` names.
    """
    file = validate(PackFile, parse_toml(text, path), path, path.parent)
    models = {name: _load_model(model_path) for name, model_path in file.models.items()}
    table = None
    if file.sites_file:
        table = read_site_table(file.sites_file, file.site_values, table_content)
    written = _assemble(text, path, file, models, table)
    if not written.remarks:
        return written
    if any(floors.needs_published_levels(models[name]) for name in written.deciding_models):
        file = file.model_copy(update={"levels": floors.with_published_levels(file.levels)})
    lifted = {name: floors.at_least_shaking_alone(model) for name, model in models.items()}
    return replace(_assemble(text, path, file, lifted, table), as_written=written)


def _assemble(
    text: str, path: Path, file: PackFile, models: dict[str, "Model"], table: SiteTable | None
) -> Pack:
    """Parse the conditions and formulas, and trace each name back to the catalogue."""

    def parsed(parse: Callable[[str], Parsed], source: str, key: str) -> Parsed:
        try:
            return parse(source)
        except ValueError as error:
            raise InputError(f"{path}, {key}", str(error)) from None

    levels = {
        level: parsed(parse_condition, source, f"levels.{level}")
        for level in ALERT_LEVELS
        if (source := getattr(file.levels, str(level))) is not None
    }
    formulas = {
        name: parsed(parse_formula, source, f"indicators.{name}")
        for name, source in file.indicators.items()
    }
    own = {name: list(model.features) for name, model in models.items()}
    declared = [*formulas, *models, *file.site_values]
    for name in declared:
        if parsed(catalogue.find, name, name) or declared.count(name) > 1:
            raise InputError(f"{path}, {name}", "this name is taken", "Choose another.")
    own |= {name: list(formula.names()) for name, formula in formulas.items()}

    inputs: dict[str, Indicator] = {}
    depths: dict[str, int] = {}  # of the pack's own indicators, once traced

    def trace(names: Iterable[str], key: str, through: tuple[str, ...]) -> None:
        for name in names:
            if name in through:
                raise InputError(f"{path}, {key}", f"{name} depends on itself", "Break the circle.")
            if name in own and name not in depths:
                section = "models" if name in models else "indicators"
                trace(own[name], f"{section}.{name}", (*through, name))
                depths[name] = formulas[name].depth if name in formulas else 1
                depths[name] += max((depths.get(part, 0) for part in own[name]), default=0)
                if depths[name] > MAX_INDICATOR_DEPTH:
                    cause = f"nested more than {MAX_INDICATOR_DEPTH} deep, with what it names"
                    raise InputError(f"{path}, {section}.{name}", cause, "Simplify it.")
            elif name in file.site_values:
                inputs[name] = site_value(name, file.site_values[name])
            elif name not in own:
                inputs[name] = parsed(lambda unknown: _find(unknown, declared), name, key)

    for level, condition in levels.items():
        trace(condition.names(), f"levels.{level}", ())
    if not inputs.keys() - file.site_values.keys():
        raise InputError(f"{path}, levels", "no condition depends on rain", "Compare, say, cr14.")
    deciding_models = tuple(name for name in models if name in depths)
    trace(own, "indicators", ())
    for scenario in file.scenarios:
        for name in scenario.given.keys() - inputs.keys():
            raise InputError(f"{path}, scenario {scenario.name!r}", f"the pack does not use {name}")
    return Pack(path, text, file, levels, formulas, models, inputs, deciding_models, table)


def _find(name: str, own: Iterable[str]) -> Indicator:
    indicator = catalogue.find(name)
    if indicator is None:
        hint = suggest(name, [*own, *catalogue.FAMILIES])
        hint = hint or " See docs/reference/rules.md for the list."
        raise ValueError(f'unknown indicator "{name}".{hint}')
    return indicator


def _load_model(path: Path) -> "Model":
    from warnd.models import load_model  # brings in h5py, which most packs do without

    return load_model(path)
