"""Run-out inventories, read, cleaned and put into groups."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from warnd.config.inventory import InventoryFile, InventorySource
from warnd.core.errors import InputError
from warnd.ingest.tables.table import Table, read_table
from warnd.models.kinds.runout import GEOMETRY
from warnd.research.tables import one_spelling

MEASURES = ("L_m", *GEOMETRY)
_NEEDED = tuple(name for name in MEASURES if name != "V_m3")
FEWEST_IN_A_GROUP = 30
MOST_GROUPS = 8
MOST_SLIDES = 200_000
STEEPEST_TRAVEL_DEG = 85
TEST_SHARE = 0.2


@dataclass(frozen=True)
class Slides:
    """Past landslides: how far each ran, its size and shape, and its group."""

    length_m: np.ndarray
    geometry: np.ndarray  # a column for each of GEOMETRY
    group: np.ndarray  # a position in `names`
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.group)

    @property
    def has_volumes(self) -> bool:
        """Whether the volumes are used. If not, they are all NaN."""
        return not np.isnan(self.geometry[:, GEOMETRY.index("V_m3")]).any()

    def take(self, rows: np.ndarray) -> Self:
        """Select slides by a mask or by their positions."""
        return replace(
            self, length_m=self.length_m[rows], geometry=self.geometry[rows], group=self.group[rows]
        )

    def of(self, group: int) -> Self:
        """Select the slides of one group."""
        return self.take(self.group == group)

    def groups(self) -> list[tuple[str, Self]]:
        """List each group's name with its slides."""
        return [(name, self.of(group)) for group, name in enumerate(self.names)]

    def as_one_group(self) -> Self:
        """Pool the slides, forgetting their groups."""
        return replace(self, group=np.zeros_like(self.group), names=("",))

    def model_rows(self, trigger: float) -> np.ndarray:
        """Lay the slides out as the model file takes them, under one trigger's code or NaN."""
        return np.column_stack([self.geometry, np.full(len(self), trigger)])

    def split(self, random: np.random.Generator, share: float = TEST_SHARE) -> tuple[Self, Self]:
        """Hold out a random `share` of each group, and give the rest and then that share."""
        held_out = np.zeros(len(self), bool)
        for group in np.unique(self.group):
            rows = random.permutation(np.flatnonzero(self.group == group))
            held_out[rows[: round(share * len(rows))]] = True
        return self.take(~held_out), self.take(held_out)


def read_slides(
    inventories: Mapping[str, InventorySource], fewest: int = FEWEST_IN_A_GROUP
) -> tuple[Slides, list[dict[str, Any]]]:
    """Read the usable slides, and count each inventory's dropped rows by reason.

    A group with under `fewest` usable slides is dropped whole. Volumes are left out altogether if
    asking for them would lose a whole group, or over half of the slides.
    """
    tables = {name: _table(name, InventoryFile.of(source)) for name, source in inventories.items()}
    rows = pd.concat(map(_measures, tables, tables.values()), ignore_index=True)
    rows["group"] = one_spelling(rows.group)
    fault = _first_fault(rows, MEASURES, fewest)
    without = _first_fault(rows.assign(V_m3=np.nan), _NEEDED, fewest)
    few, many = (rows.group[each["kept"]] for each in (fault, without))
    if rows.V_m3.isna().all() or few.nunique() < many.nunique() or 2 * len(few) < len(many):
        rows, fault = rows.assign(V_m3=np.nan), without
    counts = [
        {"inventory": name, "rows": int((rows.inventory == name).sum())}
        | {why: int(((rows.inventory == name) & mask).sum()) for why, mask in fault.items()}
        for name in inventories
    ]
    kept = rows[fault["kept"]]
    group, names = pd.factorize(kept.group)
    where = ", ".join(table.name for table in tables.values())
    if kept.empty:
        usable = int(fault["group_too_small"].sum())
        cause = f"{usable} of {len(rows)} rows are usable, and no group has the {fewest} needed"
        raise InputError(where, cause, f"Each slide needs {', '.join(_NEEDED)}, all above zero.")
    if len(names) > MOST_GROUPS or len(kept) > MOST_SLIDES:
        cause = f"{len(kept):,} slides in {len(names)} groups are too many"
        raise InputError(where, cause, f"The limits are {MOST_SLIDES:,} and {MOST_GROUPS}.")
    geometry = kept[list(GEOMETRY)].to_numpy()
    return Slides(kept.L_m.to_numpy(), geometry, group, tuple(names)), counts


def _table(name: str, file: InventoryFile) -> Table:
    with file.explaining():
        keys = file.form.model_dump(include={"encoding", "sheet", "rows_at"})
        return read_table(file.source, name=name, expect=MEASURES, **keys)


def _measures(name: str, table: Table) -> pd.DataFrame:
    """Read one inventory's numbers. A row without a trigger is grouped by its inventory."""
    rows = pd.DataFrame({column: table.numbers(column) for column in _NEEDED})
    rows["V_m3"] = table.numbers("V_m3") if "V_m3" in table else np.nan
    triggers = table.texts("trigger") if "trigger" in table else [""] * len(table)
    return rows.assign(inventory=name, group=[trigger or name for trigger in triggers])


def _first_fault(rows: pd.DataFrame, needed: tuple[str, ...], fewest: int) -> dict[str, pd.Series]:
    """For each reason, the rows dropped for it and for no earlier one; then the rows kept."""
    measures = rows[list(needed)]
    too_steep = np.degrees(np.arctan2(rows.H_m, rows.L_m)) > STEEPEST_TRAVEL_DEG
    deeper_than_wide = rows.V_m3 > rows.A_m2.abs() ** 1.5
    faults = {
        "missing": ~np.isfinite(measures).all(axis=1),
        "not_positive": (measures <= 0).any(axis=1),
        "impossible": (rows.slope_deg >= 90) | too_steep | deeper_than_wide,
    }
    left = pd.Series(True, rows.index)
    for why, mask in faults.items():
        faults[why], left = left & mask, left & ~mask
    enough = left.groupby(rows.group).transform("sum") >= fewest
    return faults | {"group_too_small": left & ~enough, "kept": left & enough}
