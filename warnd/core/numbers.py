"""Numbers for output: as strict JSON, and as text for people."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from numbers import Integral
from pathlib import Path, PurePath
from typing import Any, SupportsFloat

import numpy as np


def plain(value: Any) -> Any:
    """Convert a value to JSON's own types. NaN and the infinities, which it lacks, become None."""
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return str(value)
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return plain(value[()])
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    return value


def write_results(path: Path, results: Any) -> None:
    """Write results to a file as indented, strict JSON."""
    path.write_text(json.dumps(plain(results), indent=2, allow_nan=False) + "\n", encoding="utf-8")


MISSING = "\N{EN DASH}"
_FINEST_DECIMALS = 9  # beyond which a difference is only that of floating point


def number(value: SupportsFloat | None, figures: int = 3) -> str:
    """Write a value to so many significant figures, never rounding away a whole digit."""
    if value is None or math.isnan(value):
        return MISSING
    is_whole, value = isinstance(value, Integral), float(value)
    if is_whole or value == 0:
        return f"{int(value):,}"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{figures - 1}e}"
    whole_digits = math.floor(math.log10(abs(float(f"{value:.{figures}g}")))) + 1
    return f"{value:,.{max(figures - whole_digits, 0)}f}"


def figure(value: float, *beside: float | None) -> str:
    """Write rain to a tenth of a millimetre, and a small score to three significant figures.

    It takes more digits where rounding would lift it to a whole number, as most thresholds are,
    or would hide that it differs from a number that it stands `beside`.
    """
    value = round(value, _FINEST_DECIMALS)
    others = {round(other, _FINEST_DECIMALS) for other in beside if other is not None} - {value}
    for extra in range(_FINEST_DECIMALS):
        shown = _rounded(value, extra)
        is_lifted = shown > value and shown.is_integer()
        if not is_lifted and all(_rounded(other, extra) != shown for other in others):
            break
    return f"{shown:.15g}"


def _rounded(value: float, extra: int) -> float:
    return float(f"{value:.{1 + extra}f}" if abs(value) >= 10 else f"{value:.{3 + extra}g}")


def interval(low: float, high: float, figures: int = 3) -> str:
    """Write a range, as in "1.36 to 1.69"; a dash if either end is missing."""
    if math.isnan(low) or math.isnan(high):
        return MISSING
    return f"{number(low, figures)} to {number(high, figures)}"
