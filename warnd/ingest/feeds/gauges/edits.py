"""What an edit of a gauge's settings does to its tables, found by reading them both ways."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from warnd.config.gauge_format import TOTAL_KINDS
from warnd.config.places import GaugeSettings
from warnd.core.errors import InputError
from warnd.core.readings import Readings
from warnd.core.text import first_few
from warnd.core.units import UM_PER_MM
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.gauges.batches import GaugeReader, TableCopy
from warnd.ingest.feeds.gauges.future_rows import rained, too_far_ahead

SETUPS = "setups of gauges"  # the feed name under which they are kept as receipts, by gauge
PLACE = "path or url"
CLOCK_KEYS = {"timezone", "read_at", "stamp"}
SCALE_KEYS = {"unit", "mm_per_tip"}
_PERIOD_KEYS = CLOCK_KEYS | {"date_order", "step", "time_columns"}  # they change no amount


class GaugeSetup(NamedTuple):
    """The settings by which a gauge's stored readings were read."""

    place: str  # a digest of its path or URL, which may hold a key
    keys: dict[str, Any]
    timezone: str  # the service's
    notice: str = ""  # what the last edit did to the stored rain
    notice_until_s: int = 0

    @classmethod
    def of(cls, reader: GaugeReader) -> "GaugeSetup":
        """Describe the settings that a reader uses."""
        assert isinstance(reader.gauge, GaugeSettings)
        place = sha256(ascii(str(reader.gauge.path or reader.gauge.url)).encode()).hexdigest()[:16]
        return cls(place, reader.keys, reader.timezone)

    @classmethod
    def from_receipt(cls, text: str) -> "GaugeSetup":
        """Load a setup as it was stored."""
        return cls(*json.loads(text))

    def changes_from(self, earlier: "GaugeSetup") -> list[str]:
        """List the keys that differ from an earlier setup's."""
        old, new = (
            {"timezone": setup.timezone, **setup.keys, PLACE: setup.place}
            for setup in (earlier, self)
        )
        return [key for key in old | new if old.get(key) != new.get(key)]


@dataclass(frozen=True, kw_only=True)
class GaugeEdit(Batch):
    """All of one gauge's tables under new settings. They are stored in one transaction."""

    gauge: str
    setup: GaugeSetup
    changed: Sequence[str]  # the keys
    both_ways: Mapping[str, Sequence[tuple[Readings, Readings]]]  # by source; before and after
    batches: Sequence[Batch]
    may_shift: bool  # it may put the same rain a little earlier or later


def read_edited(
    context: PullContext, reader: GaugeReader, earlier: GaugeSetup, copies: Iterable[TableCopy]
) -> GaugeEdit | Problem | None:
    """Read a gauge's tables by its old and new settings, to see whether the edit is safe.

    Returns the edit to store; or a problem, if it would lose rain or make a table unreadable; or
    None while there is no table to try it on.
    """
    setup, old_reader = GaugeSetup.of(reader), reader.with_keys(earlier.keys, earlier.timezone)
    changed, in_old_periods = setup.changes_from(earlier), _in_old_periods(reader, earlier)
    readers = {each.form: each for each in (old_reader, in_old_periods, reader)}
    both_ways, readable, refusal, loss = defaultdict(list), [], "", ""
    for copy in copies:
        tried = {form: _try(context, each, copy) for form, each in readers.items()}
        (before, _), (after, fault) = tried[old_reader.form], tried[reader.form]
        # The newest table decides, as a logger may have changed its layout.
        if after:
            readable.append(copy)
            expected, _ = tried[in_old_periods.form]
            refusal = ""
            loss = loss or _loss(copy.origin, expected, after, context.now_s, reader.gauge.kind)
        elif before:
            refusal = fault or "no rows are found."
        for source in before.keys() & after.keys():
            both_ways[source].append((before[source], after[source]))
    if refusal or loss:
        return Problem(
            f"gauges.{reader.id}",
            f"the edit of {first_few(changed)} is not in use, and the gauge is still read the "
            f"old way. Mend the edit or undo it. With it, {refusal or loss}",
        )
    if not readable:
        return None
    batches = [reader.read(context, copy, afresh=True)[0] for copy in readable]
    return GaugeEdit(
        reader.id,
        gauge=reader.id,
        setup=setup,
        changed=changed,
        both_ways=both_ways,
        batches=batches,
        may_shift=in_old_periods.form != reader.form,
    )


def _in_old_periods(reader: GaugeReader, earlier: GaugeSetup) -> GaugeReader:
    """Make a reader with only that part of the edit which may rightly change the total."""
    totals = reader.gauge.kind in TOTAL_KINDS or earlier.keys.get("kind") in TOTAL_KINDS
    undone = _PERIOD_KEYS if totals else _PERIOD_KEYS | {"kind"}
    keys = {key: value for key, value in reader.keys.items() if key not in undone}
    keys |= {key: value for key, value in earlier.keys.items() if key in undone}
    return reader.with_keys(keys, earlier.timezone)


def _try(
    context: PullContext, reader: GaugeReader, copy: TableCopy
) -> tuple[dict[str, Readings], str]:
    try:
        return reader.parse(context, copy).by_source, ""
    except InputError as error:
        return {}, str(error)
    except (OSError, MemoryError, sqlite3.Error):  # not the file's fault: the edit is tried again
        raise
    except Exception as error:
        return {}, f"{copy.origin}: unreadable ({error!r})."


def _loss(
    origin: str,
    before: Mapping[str, Readings],
    after: Mapping[str, Readings],
    now_s: int,
    kind: str | None,
) -> str:
    """Describe the rain that new periods would make impossible, postpone or merge, if any."""

    def total_um(table: Mapping[str, Readings], ahead: bool) -> int:
        wet = (r[rained(r) & (too_far_ahead(r, now_s) == ahead)] for r in table.values())
        return sum(int(rows["value"].sum(dtype=np.int64)) for rows in wet)

    old_um, new_um = total_um(before, False), total_um(after, False)
    postponed = total_um(after, True) > total_um(before, True)
    # When a counter is reset depends on the clock, so its total may rightly change.
    if new_um >= old_um or (kind == "counter" and not postponed):
        return ""
    why = "is dated in the future" if postponed else "is in rows that conflict or are impossible"
    amounts = f"{new_um / UM_PER_MM:,.1f} mm, not {old_um / UM_PER_MM:,.1f} mm"
    return f"{origin} gives {amounts}: the rest {why}."
