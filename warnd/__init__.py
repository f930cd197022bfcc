"""A landslide early-warning daemon, and the same methods as a Python library.

The functions here take and return pandas DataFrames, and need no settings file or database:

- `read_gauge` reads a gauge file, in whatever form it was published.
- `compute_indicators` gives each day's indicators, such as the rain of 14 days.
- `backtest` shows what a rule pack would have done, as ``warnd replay`` does.
- `calibrate` fits local levels, as ``warnd calibrate`` does.
- `InventoryFile` gives an inventory of landslides the settings that it needs to be read.
- `load_model` opens a model file.

`warnd.research` has a function for each study. Bad input raises `InputError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warnd.analysis.interface import (
        BacktestResult,
        CalibrationResult,
        backtest,
        calibrate,
        compute_indicators,
    )
    from warnd.config.inventory import InventoryFile
    from warnd.core.errors import InputError
    from warnd.ingest.gauges.frames import read_gauge
    from warnd.models import load_model

__all__ = [
    "BacktestResult",
    "CalibrationResult",
    "InputError",
    "InventoryFile",
    "backtest",
    "calibrate",
    "compute_indicators",
    "load_model",
    "read_gauge",
]

# Every command imports this package, so each name's module is loaded only when it is asked for.
_MODULES = dict.fromkeys(__all__, "warnd.analysis.interface") | {
    "InputError": "warnd.core.errors",
    "InventoryFile": "warnd.config.inventory",
    "load_model": "warnd.models",
    "read_gauge": "warnd.ingest.gauges.frames",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "research"})


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name == "research":
            return import_module("warnd.research")
        if name not in _MODULES:
            raise AttributeError(f"module 'warnd' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)
