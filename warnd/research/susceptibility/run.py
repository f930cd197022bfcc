"""The susceptibility study's entry point."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from warnd.config.inventory import InventoryFile
from warnd.core.errors import InputError, require_extra
from warnd.core.workers import open_workers
from warnd.maps.terrain import GIS_PACKAGES
from warnd.research.result import StudyResult, make_folder
from warnd.research.tables import TableSource


def study_susceptibility(
    table: TableSource | None = None,
    *,
    label: str | None = None,
    features: Sequence[str] = (),
    xy: Sequence[str] = (),
    dem: str | Path | None = None,
    landslides: InventoryFile | str | Path | None = None,
    mask: str | Path | None = None,
    factors: Mapping[str, str | Path] | None = None,
    categories: Mapping[str, str | Path] | None = None,
    elevation_unit: Literal["m", "ft"] | None = None,
    cell_size_m: float | None = None,
    without: Sequence[str] = (),
    low_pass: Literal["mean", "recursive"] = "mean",
    methods: Sequence[str] = (),
    repeats: int | None = None,
    robustness: bool = False,
    as_published: bool = False,
    synthetic: bool = False,
    seed: int = 0,
    scheduler: str | None = None,
    work_folder: str | Path | None = None,
) -> StudyResult:
    """Compare methods of mapping susceptibility on spatial blocks, and train the best.

    Give either `table`, `label`, `features` and `xy`; or `dem` and `landslides`, which also makes
    the maps.

    Parameters
    ----------
    table
        A DataFrame or a file with a row for each cell. A column of text is a category.
    label, features, xy
        The table's column of 1 (landslide) and 0, its factors, and its two coordinates.
    dem
        A raster of elevations.
    landslides
        A layer of points or polygons.
    mask
        The area that was searched for landslides: polygons, or a raster that is 0 outside.
    factors
        More layers by name: rasters of measurements, or vectors to measure distance from.
    categories
        Layers of classes by name: rasters of codes, or polygons as "FILE:COLUMN".
    elevation_unit
        Default: what the DEM's file says, or metres.
    cell_size_m
        Resample the DEM to this.
    without
        Attributes of the DEM to leave out. "flow" is all that need the whole DEM at once.
    low_pass
        The low-pass filter: a 3 x 3 mean, or the paper's formula along rows.
    methods
        Compare only these, such as "logistic", "forest" and "boosting".
    repeats
        How often the blocks are shuffled into folds, and errors drawn. Default: 5, but the blocks
        only once from 1,000 landslide cells up.
    robustness
        Add the paper's experiment with errors of 5-20% in the factors.
    as_published
        Follow the paper to the letter.
    synthetic
        Mark the data, and so the model, as generated.
    seed
        For all random draws.
    scheduler
        The address of a Dask cluster to run on. Its workers must see `work_folder`.
    work_folder
        Where the maps are made. Default: a temporary folder, from which `write` copies them.

    Returns
    -------
    StudyResult
        Its tables are `methods` (each one's AUC), `classes` and `frequency_ratios`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> random = np.random.default_rng(0)
    >>> cells = pd.DataFrame(random.uniform(0, 45, (200, 3)), columns=["x", "y", "slope"])
    >>> cells["slid"] = cells.slope + random.normal(0, 4, 200) > 25
    >>> result = study_susceptibility(
    ...     cells, label="slid", features=["slope"], xy=["x", "y"], methods=["logistic"], repeats=1
    ... )
    >>> result.verdict.outcome
    'accepted'
    """
    require_extra("research", *GIS_PACKAGES, "lightgbm", "shap")
    from warnd.maps.terrain.dem import Dem
    from warnd.maps.terrain.factors import factors_of
    from warnd.maps.terrain.mapping import make_map
    from warnd.maps.terrain.stack import FactorStack
    from warnd.research.susceptibility import from_dem, samples
    from warnd.research.susceptibility.methods import FitSettings
    from warnd.research.susceptibility.report import study_result
    from warnd.research.susceptibility.results import StudyMaps
    from warnd.research.susceptibility.study import SusceptibilityOptions, run_study

    settings = FitSettings(seed, as_published)
    options = SusceptibilityOptions(settings, methods, repeats, robustness, synthetic)
    with open_workers(scheduler) as workers:
        if table is not None and label and features and len(xy) == 2 and not dem:
            rows = samples.from_table(table, label, features, xy)
            return study_result(run_study(rows, options, None, workers))
        if table is not None or not (dem and landslides):
            cure = "Give either table, label, features and xy, or dem and landslides."
            raise InputError("study_susceptibility", "it needs one source of samples", cure)
        categories, folder = categories or {}, make_folder(work_folder)
        terrain = Dem.open(Path(dem), elevation_unit)
        if cell_size_m:
            terrain = terrain.resampled(cell_size_m)
        stack = FactorStack.on_dem(terrain, factors or {}, categories, mask)
        cells = from_dem.SampledCells.of(stack, InventoryFile.of(landslides), seed, workers)
        offered = cells.factors(stack, list(categories), without, low_pass, workers)
        with replace(stack, factors=offered).routed(folder) as routed:
            study = run_study(cells.samples(routed, workers), options, stack.grid.cell_m, workers)
            chosen = replace(routed, factors=factors_of(study.model, stack.sources))
            mapped = make_map(study.model, chosen, folder, workers)
    return study_result(study, StudyMaps(mapped, folder, stack.dem))
