"""Take the tour in this process, as though only the required packages were installed."""

import sys
from pathlib import Path

OPTIONAL = (
    "affine dask distributed lightgbm lxml openpyxl pyflwdir pyogrio rasterio shap shapely xgboost"
)

if __name__ == "__main__":
    sys.modules.update(dict.fromkeys(OPTIONAL.split()))
    from tests.install.tour import take_tour, write_inputs
    from tests.support.commands import warnd
    from warnd.core.shipped import RULE_PACKS

    write_inputs(Path.cwd())
    take_tour(lambda words, code: "".join(warnd(*words, expect=code)[1:]))
    print(RULE_PACKS)
