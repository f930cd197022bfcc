"""What the user named, checked and turned into areas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from warnd.config.inventory import InventoryFile
from warnd.core.errors import InputError, require_extra
from warnd.ingest.tables.table import read_table
from warnd.maps.terrain import GIS_PACKAGES
from warnd.research.tables import TableSource
from warnd.research.transfer.area import StudyArea
from warnd.research.transfer.from_table import attributes_of, attributes_row, rocks_of, table_area
from warnd.research.transfer.strategies import TransferDesign

PAPER_FEATURES = (
    "slope",
    "plan_curvature",
    "profile_curvature",
    "catchment_slope",
    "log_upslope_area",
)
DEM_SUFFIXES = (".tif", ".tiff", ".vrt", ".asc", ".img", ".sdat", ".hgt")
MOST_SOURCES = 50
_FIRST_LINE_OF_A_FRAME = 2  # as `read_table` counts


@dataclass(frozen=True)
class AreaInputs:
    """The areas as the user named them. `study_transfer` describes each field."""

    sources: Mapping[str, TableSource]
    target: Mapping[str, TableSource]
    design: TransferDesign
    attributes: TableSource | None
    label: str | None
    xy: Sequence[str]
    landslides: Mapping[str, InventoryFile]
    masks: Mapping[str, Path]
    cell_sizes_m: Sequence[float]
    elevation_units: Mapping[str, str]
    in_turn: bool

    @property
    def _areas(self) -> dict[str, TableSource]:
        return {**self.sources, **self.target}

    @property
    def _files(self) -> dict[str, Path]:
        areas = self._areas.items()
        return {name: Path(area) for name, area in areas if not isinstance(area, pd.DataFrame)}

    @property
    def _dems(self) -> list[str]:
        return [name for name, path in self._files.items() if path.suffix.lower() in DEM_SUFFIXES]

    def _check(self) -> None:
        if len(self.target) != 1 or not self.sources:
            cure = "Give one target, and one source or more."
            raise InputError("study_transfer", "it cannot compare these areas", cure)
        [target] = self.target
        files = {name: path.resolve() for name, path in self._files.items()}
        if target in self.sources or files.pop(target, None) in files.values():
            raise InputError("--target", "it is also a source", "Name another area.")
        if len(self.sources) > MOST_SOURCES:
            raise InputError("--source", f"the limit is {MOST_SOURCES} sources", "Give fewer.")
        if self.label and self.label.lower() in map(str.lower, self._columns):
            raise InputError("--features", "it holds the label", "Take that out.")
        if len(self.xy) not in (0, 2):
            raise InputError("--xy", "it is not two columns", "Write it as in x,y.")
        named = (*self.landslides, *self.masks, *self.elevation_units)
        for name in (name for name in named if name not in self._dems):
            cure = "--landslides, --mask and --elevation-unit take the NAME of a DEM."
            raise InputError(name, "no DEM has this name", cure)
        if self.in_turn and len(self.sources) < 2:
            raise InputError("--in-turn", "it needs two sources or more", "Add one, or drop it.")
        if self.cell_sizes_m and not self._dems:
            cure = "With tables, give each cell size as a source of its own."
            raise InputError("--cell-size", "only a DEM can be resampled", cure)

    def design_for(self, areas: list[StudyArea]) -> TransferDesign:
        """Settle the kernel's features, by the columns that all these areas have."""
        shared = [name for name in self._unlogged if all(name in a.ground.values for a in areas)]
        kernel_features = self.design.kernel_features or (*self.design.features, *shared)
        return replace(self.design, kernel_features=kernel_features)

    def read_all(self) -> list[list[StudyArea]]:
        """Check the request, and read each source and last the target, in each cell size."""
        self._check()
        found = [self._read(name) for name in self._areas]
        if self.cell_sizes_m and all(len(versions) == 1 for versions in found):
            raise InputError("--cell-size", "no DEM has cells smaller than that", "Raise it.")
        return found

    def _read(self, name: str) -> list[StudyArea]:
        """The area as it is, then its versions in each coarser cell size."""
        if name in self._dems:
            versions, cure = self._from_dem(name), f"Add --landslides {name}=FILE."
        else:
            versions = [self._from_table(name)]
            cure = "Name the column that is 1 for a landslide and 0 for none, with --label."
        if name in self.sources and not len(versions[0].slid):
            raise InputError(self._files.get(name, name), "a source needs its landslides", cure)
        return versions

    @property
    def _columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.design.features, *self.design.kernel_features]))

    @property
    def _unlogged(self) -> list[str]:
        """The raw forms of logged features: the authors' kernel had upslope area and its log."""
        features = self.design.features
        if self.design.kernel_features or self.design.scaled_kernel:
            return []
        raw = (name.partition("_")[2] for name in features if name.startswith("log"))
        return [name for name in raw if name and name not in features]

    def _from_table(self, name: str) -> StudyArea:
        if self.attributes is None:
            cause = "a table of points cannot describe its area"
            cure = "Add --attributes FILE, with a row for each area."
            raise InputError(self._files.get(name, name), cause, cure)
        attributes = attributes_of(attributes_row(self.attributes, name))
        table = read_table(self._areas[name], name=name, expect=self._columns)
        columns = [*self._columns, *(column for column in self._unlogged if column in table)]
        point_ids = table.lines if name in self._files else table.lines - _FIRST_LINE_OF_A_FRAME
        values = pd.DataFrame({column: table.numbers(column) for column in columns}, point_ids)
        return table_area(name, table, attributes, values, self.label, self.xy, self.design.seed)

    def _from_dem(self, name: str) -> list[StudyArea]:
        require_extra("research", *GIS_PACKAGES)
        from warnd.maps.terrain.dem import Dem
        from warnd.research.transfer.from_dem import dem_area

        dem = Dem.open(self._files[name], self.elevation_units.get(name))
        rocks = None if self.attributes is None else rocks_of(attributes_row(self.attributes, name))
        versions = {name: dem} | {
            f"{name} at {size_m:g} m": dem.resampled(size_m)
            for size_m in sorted(self.cell_sizes_m)
            if size_m > 1.05 * dem.grid.cell_m
        }
        layers = self.landslides.get(name), self.masks.get(name)
        columns = [*self._columns, *self._unlogged]
        return [dem_area(*each, *layers, rocks, columns, self.design) for each in versions.items()]
