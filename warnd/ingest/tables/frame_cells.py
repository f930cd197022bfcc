"""A column of a DataFrame as text, so that it is read by the same rules as a file's."""

from datetime import timezone
from typing import TYPE_CHECKING

import numpy as np

from warnd.ingest.tables.cells import Column

if TYPE_CHECKING:
    import pandas as pd


def column_of(values: "pd.Series") -> Column:
    """Write each different value once. A missing one is blank."""
    # Mixed objects may be equal and yet be written differently, as 1 and True are.
    comparable = _written(values) if values.dtype == object else values
    codes, distinct = comparable.factorize(use_na_sentinel=False)
    examples = np.zeros(len(distinct), int)
    examples[codes] = np.arange(len(codes))
    texts = Column.of(_written(values.iloc[examples]).tolist())
    return Column(texts.codes[codes], texts.distinct)


def _written(values: "pd.Series") -> "pd.Series":
    if not getattr(values.dtype, "tz", None) or values.isna().all():
        return values.astype(str).where(values.notna(), "")
    # pandas takes ten times as long to write a time with its zone as without.
    clock = values.dt.tz_localize(None)
    offsets = clock - values.dt.tz_convert(None)
    zones = {offset: str(timezone(offset))[3:] or "+00:00" for offset in offsets.dropna().unique()}
    return (clock.dt.strftime("%Y-%m-%d %H:%M:%S") + offsets.map(zones)).where(values.notna(), "")
