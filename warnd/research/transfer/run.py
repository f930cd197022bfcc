"""The transfer study's entry point."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from warnd.config.inventory import InventoryFile
from warnd.core.workers import open_workers
from warnd.research.result import StudyResult
from warnd.research.tables import TableSource
from warnd.research.transfer.inputs import PAPER_FEATURES, AreaInputs
from warnd.research.transfer.report import build_report, summary
from warnd.research.transfer.strategies import TransferDesign
from warnd.research.transfer.study import run_study


def study_transfer(
    sources: Mapping[str, TableSource],
    target: Mapping[str, TableSource],
    *,
    attributes: TableSource | None = None,
    label: str | None = None,
    features: Sequence[str] = (),
    kernel_features: Sequence[str] = (),
    scaled_kernel: bool = False,
    xy: Sequence[str] = (),
    landslides: Mapping[str, InventoryFile | str | Path] | None = None,
    masks: Mapping[str, str | Path] | None = None,
    cell_sizes_m: Sequence[float] = (),
    elevation_units: Mapping[str, str] | None = None,
    in_turn: bool = False,
    as_published: bool = False,
    synthetic: bool = False,
    seed: int = 0,
    scheduler: str | None = None,
) -> StudyResult:
    """Borrow a susceptibility model from similar areas, for one with no inventory.

    Parameters
    ----------
    sources
        Areas with known landslides, by name: each a DataFrame or a file of points, or a DEM.
    target
        The one area that needs a model, likewise. Any landslides in it only score the models.
    attributes
        A row for each area: `area`, `mean_slope`, `std_slope`, `total_relief`,
        `spatial_resolution` and, optionally, 0 or 1 under `igneous`, `sedimentary` and
        `metamorphic`. A DEM needs only the rocks.
    label
        The tables' column that is 1 for a landslide.
    features
        Columns, or attributes of a DEM. Default: the paper's five.
    kernel_features
        What landmarks (the source points most like the target) are matched on, if not `features`.
    scaled_kernel
        Match landmarks on standardised features.
    xy
        The tables' two columns of coordinates, if not x and y, or lon and lat.
    landslides, masks, elevation_units
        For a DEM, by its name: its inventory; the part that was searched, or is wanted; and "m"
        or "ft", if the file does not say.
    cell_sizes_m
        Also try the DEMs resampled to these sizes.
    in_turn
        Also take each source as the others' target.
    as_published
        Follow the paper to the letter.
    synthetic
        Mark the data, and so the model, as generated.
    seed
        For all random draws.
    scheduler
        The address of a Dask cluster to run on.

    Returns
    -------
    StudyResult
        Its tables are `strategies` (each one's AUC on the target), `similarity`, `landmarks` and
        `predictions` (each strategy's score at each of the target's points). A `point` is a
        DataFrame's row, counted from 0, a file's line or a DEM's cell.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> random = np.random.default_rng(0)
    >>> hills, town = (pd.DataFrame({"slope": random.uniform(0, 45, 100)}) for _ in range(2))
    >>> hills["slid"] = hills.slope + random.normal(0, 4, 100) > 25
    >>> areas = pd.DataFrame({"area": ["hills", "town"], "mean_slope": [22, 21]})
    >>> areas = areas.assign(std_slope=13, total_relief=500, spatial_resolution=10)
    >>> result = study_transfer(
    ...     {"hills": hills},
    ...     {"town": town},
    ...     attributes=areas,
    ...     label="slid",
    ...     features=["slope"],
    ...     as_published=True,
    ... )
    >>> result.tables["similarity"].overall.round(2).item()
    0.95
    """
    features = tuple(dict.fromkeys(features or PAPER_FEATURES))
    inputs = AreaInputs(
        sources=sources,
        target=target,
        design=TransferDesign(features, tuple(kernel_features), scaled_kernel, as_published, seed),
        attributes=attributes,
        label=label,
        xy=xy,
        landslides={name: InventoryFile.of(file) for name, file in (landslides or {}).items()},
        masks={name: Path(path) for name, path in (masks or {}).items()},
        cell_sizes_m=cell_sizes_m,
        elevation_units=elevation_units or {},
        in_turn=in_turn,
    )
    with open_workers(scheduler) as workers:
        study = run_study(inputs, synthetic, workers)
    return StudyResult(
        study.model,
        study.results,
        study.tables(),
        summary(study.results),
        partial(build_report, study),
        csv_tables=("similarity", "landmarks", "predictions"),
    )
