"""Turn one gauge's tables into batches, and remember what has been read."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple
from zipfile import ZipFile

from warnd.config.gauge_format import GaugeFormat
from warnd.core.errors import InputError
from warnd.core.readings import Readings, usable, usual_length_s
from warnd.core.text import first_sentences, folded
from warnd.core.units import DAY_S, HOUR_S, MINUTE_S, MOST_AHEAD_S
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.folder_watch import age_s
from warnd.ingest.feeds.gauges import checkpoints
from warnd.ingest.feeds.gauges.checkpoints import OVERLAP_BYTES, Checkpoints, Skipped
from warnd.ingest.feeds.gauges.future_rows import (
    note_on_future_rows,
    rained,
    too_far_ahead,
    unmeasured,
)
from warnd.ingest.tables.contents import is_json

SETTLE_S = 30  # how long a last line may take to be finished
NOTES_STAND_S = 7 * DAY_S
_MOST_NOTES = 3
_LIVE_S = 31 * DAY_S  # a file whose rows reach this near to the present is expected to grow
_TIP_PERIOD_S = 5 * MINUTE_S  # on which a log of tips is laid, even if it is not declared as one
_STOPS_SHORT = (
    "it stops short of rows that it once had, as an older copy would. Until it catches up, it "
    'cannot lower stored rain. Put the newest copy back, or use "warnd correct".'
)
_READ_ON = "Until then it is read as before, and its rain counts as doubtful."


class TableCopy(NamedTuple):
    """A table as it was found in a file or at a URL."""

    origin: str
    content: bytes
    stamp: str  # size and times, or an HTTP validator; blank to look again
    written_s: float | None = None
    skipped: Skipped | None = None  # the start of the file, if `content` is only the rest

    def digest_of(self, content: bytes) -> str:
        """Give the digest that the table would have with this content."""
        return self.skipped.digest_with(content) if self.skipped else sha256(content).hexdigest()


class MustReadWhole(Exception):
    """Raised when the lines that a file has gained cannot be understood without the rest."""


class Checkpoint(NamedTuple):
    """A file as it was when it was last read whole."""

    size: int
    digest: str
    reached_s: int  # the start of its newest row


class FileReceipt(NamedTuple):
    """What is remembered of a file, so that it is not read twice.

    It is stored as a JSON list, so the order of its fields must not change. The receipt of the last
    file read is also kept under the gauge's own id.
    """

    stamp: str = ""
    as_found: str = ""  # the digest of its content
    digest: str = ""  # and of the part that was read
    form: str = ""  # the digest of the settings by which it was read
    step_s: int | None = None  # how often its gauge reports
    ends_in_newline: bool = False
    trouble: str = ""  # why it was refused, or the notes on its rows
    trouble_until_s: int | None = None  # when those notes lapse; None for a refusal
    read_again_s: int | None = None  # when the first rain that was dated too far ahead can count
    last_rows: str = ""  # the end of the file, when it was last whole
    found_s: int | None = None  # when this content was first seen or, if an old copy, written
    written_s: float | None = None
    reached_s: int = 0  # the start of the newest row that the file has ever had
    checkpoint: tuple[int, str, int] | None = None  # a `Checkpoint`, if reading can go on from it

    @classmethod
    def of(cls, context: PullContext, key: str) -> "FileReceipt":
        """Load the receipt under `key`, marked as unread if the file is due to be read again."""
        receipt = cls(*json.loads(context.receipts.get(key, "[]")))
        due = receipt.read_again_s is not None and receipt.read_again_s <= context.now_s
        return receipt._replace(stamp="", digest="") if due else receipt

    def problems(self, subject: str, now_s: int) -> Iterator[Problem]:
        """Give the file's refusal, or the notes on it until they lapse."""
        if self.trouble and now_s < (self.trouble_until_s or now_s + 1):
            text = self.trouble.replace(f"{subject}, ", "").replace(f"{subject}: ", "")
            yield Problem(subject, text, serious=self.trouble_until_s is None)


class Found(NamedTuple):
    """What a table holds."""

    by_source: dict[str, Readings]
    notes: list[str]
    doubt: InputError | None
    write_checkpoint: Callable[[ZipFile], bool] | None = None
    other_steps_s: Sequence[int] = ()  # of the gauges that a checkpoint let it leave alone


class GaugeReader:
    """Reads one gauge's tables by one set of settings."""

    def __init__(
        self,
        gauge_id: str,
        gauge: GaugeFormat,
        timezone: str,
        wanted: Iterable[str] = (),
        kept: Checkpoints | None = None,
    ) -> None:
        """`wanted` are the sources that sites take from its `gauge_column`, as they spell them.

        Without a place where checkpoints are `kept`, every file is read whole.
        """
        self._checkpoints = kept
        self.id, self.gauge, self.timezone = gauge_id, gauge, timezone
        self.wanted = {folded(source): source for source in wanted}
        keys = gauge.model_dump_json(include=set(GaugeFormat.model_fields), exclude_defaults=True)
        self.form = sha256(f"{keys}{gauge.timezone or timezone}".encode()).hexdigest()[:16]
        self.keys: dict[str, Any] = json.loads(keys)
        self._last_file: FileReceipt | None = None

    def with_keys(self, keys: dict[str, Any], timezone: str) -> "GaugeReader":
        """Make a reader of the same gauge with other settings, in the form of `self.keys`."""
        typed = keys | ({"step": f"{keys['step']}s"} if "step" in keys else {})
        gauge = GaugeFormat.model_validate(typed)
        return GaugeReader(self.id, gauge, timezone, self.wanted.values(), self._checkpoints)

    def key(self, origin: str) -> str:
        """Name the receipt of one of the gauge's tables."""
        return f"{self.id}/{origin}"

    def parse(self, context: PullContext, copy: TableCopy) -> Found:
        """Read every row of a table into readings by source, with the notes and any doubt."""
        from warnd.ingest.gauges import growing, reader  # slow to import

        step_s, in_service = self._last_file_read(context).step_s, self._in_service(context)
        parsed = reader.parse_content(copy.content, copy.origin, self.gauge)
        table = reader.read_rows(parsed, self.timezone, step_s, in_service)
        write = parsed and partial(growing.write_checkpoint, copy.content, parsed, table)
        return Found(self._by_source(context, table.readings), table.notes, table.doubt, write)

    def _resume(self, context: PullContext, copy: TableCopy, checkpoint: Checkpoint) -> Found:
        """Read what a file has gained since its checkpoint, or raise MustReadWhole."""
        from warnd.ingest.gauges.growing import resume

        step_s, in_service = self._last_file_read(context).step_s, self._in_service(context)
        if not (self._checkpoints and step_s):
            raise MustReadWhole
        added, origin = copy.content[OVERLAP_BYTES:], copy.origin
        read = partial(resume, added, origin, self.gauge, self.timezone, step_s, in_service)
        resumed = self._checkpoints.use(self.key(origin), checkpoint.digest + self.form, read)
        if resumed is None:
            raise MustReadWhole
        table, by_source = resumed.table, self._by_source(context, resumed.table.readings)
        return Found(by_source, table.notes, table.doubt, None, resumed.other_steps_s)

    def _in_service(self, context: PullContext) -> set[str]:
        """The folded ids of the gauges that have been read by these settings before.

        A doubt about what the values mean refuses a new gauge, or new settings. It must not cut off
        a gauge that is in service, as it is likeliest to arise in a storm.
        """
        settled = FileReceipt.of(context, self.id).form == self.form
        stored = context.sources_of(self.id) if settled else ()
        return {folded(source.partition("/")[2]) for source in stored}

    def _by_source(
        self, context: PullContext, by_gauge: Mapping[str, Readings]
    ) -> dict[str, Readings]:
        """Name a table's gauges as the sites spell them, or else as they were first stored."""
        if not self.gauge.gauge_column:
            return {self.id: by_gauge[""]} if by_gauge else {}
        spellings = {folded(source): source for source in context.sources_of(self.id)} | self.wanted
        found = {f"{self.id}/{name}": value for name, value in by_gauge.items()}
        return {spellings.get(folded(name), name): value for name, value in found.items()}

    def read(
        self, context: PullContext, copy: TableCopy, afresh: bool = False
    ) -> tuple[Batch, FileReceipt]:
        """Read a table into a batch to store, and give its new receipt.

        A last line that may still be being written is left for later. A table that has been read
        this way already gives a batch with no readings, unless `afresh`.
        """
        origin, content, stamp, written_s, skipped = copy
        before = FileReceipt.of(context, self.key(origin))
        ends_in_newline = content.endswith((b"\n", b"\r"))
        as_found = copy.digest_of(content)
        # With no time of writing to go by, a table is fresh until it has been fetched twice.
        fresh = as_found != before.as_found if written_s is None else age_s(written_s) < SETTLE_S
        is_text = bool(skipped) or not (b"\0" in content[:1_000] or is_json(content))  # has lines
        unfinished = (
            is_text and self._last_file_read(context).ends_in_newline and not ends_in_newline
        )
        cut = unfinished and (fresh or _is_start_of_a_row(content, before.last_rows))
        if cut:
            # "6" may be the first half of "65", and must not end a warning.
            content, stamp, ends_in_newline = content[: content.rfind(b"\n") + 1], "", True
        digest = copy.digest_of(content) if cut else as_found
        batch, receipts = Batch(origin), {}
        if (digest, self.form) == (before.digest, before.form) and not afresh:
            receipt = before._replace(stamp=stamp, as_found=as_found)
        else:
            receipt = FileReceipt(
                stamp=stamp,
                as_found=as_found,
                digest=digest,
                form=self.form,
                ends_in_newline=ends_in_newline,
                found_s=_found_s(before, as_found, written_s, context.now_s),
                written_s=written_s,
                reached_s=before.reached_s if before.form == self.form else 0,
            )
            batch, receipt = self._take(context, copy._replace(content=content), receipt, before)
            if receipt.step_s:
                self._last_file, receipts[self.id] = receipt, json.dumps(receipt)
        whole = is_text and not cut
        tail = content[-OVERLAP_BYTES:].decode("latin-1") if whole else before.last_rows
        receipt = receipt._replace(last_rows=tail)
        receipts[self.key(origin)] = json.dumps(receipt)
        return replace(batch, receipts=receipts, written_s=written_s, copied=True), receipt

    def _last_file_read(self, context: PullContext) -> FileReceipt:
        return self._last_file or FileReceipt.of(context, self.id)

    def _take(
        self, context: PullContext, copy: TableCopy, receipt: FileReceipt, before: FileReceipt
    ) -> tuple[Batch, FileReceipt]:
        """Parse a table, leave out the rows that lie ahead, and complete its receipt."""
        origin, now_s = copy.origin, context.now_s
        resumed_at = Checkpoint(*before.checkpoint) if copy.skipped and before.checkpoint else None
        try:
            found = (
                self._resume(context, copy, resumed_at) if resumed_at else self.parse(context, copy)
            )
        except InputError as error:
            return Batch(origin), receipt._replace(trouble=str(error))
        except OSError as error:  # the machine's trouble, so the file is read again next time
            return Batch(origin), receipt._replace(stamp="", digest="", trouble=f"{error}.")
        except (sqlite3.Error, MustReadWhole):  # not the file's fault, and it is read again
            raise
        except Exception as error:  # a fault of ours over one file must not stop the others
            return Batch(origin), receipt._replace(trouble=f"{origin}: unreadable ({error!r}).")

        # Time does not turn the zeros of an unchanged table into measurements.
        written_s = min(max(receipt.found_s or now_s, copy.written_s or 0), now_s)
        by_source, remarks, waiting_s, all_count = {}, [], [], True
        reached_s, steps_s = resumed_at.reached_s if resumed_at else 0, [*found.other_steps_s]
        for source, readings in found.by_source.items():
            left_out = unmeasured(readings, now_s, written_s)
            by_source[source] = kept = readings.compress(~left_out) if left_out.any() else readings
            all_count &= len(kept) == len(readings)
            steps_s += [usual_length_s(kept)] if len(kept) else []
            reached_s = max(reached_s, int(kept["start_s"][usable(kept)].max(initial=0)))
            remarks.append(note_on_future_rows(readings, now_s))
            # Our own clock may be the slow one, and must not cost us a storm.
            waiting = readings.compress(too_far_ahead(readings, now_s))
            waiting_s += (waiting["start_s"][rained(waiting)] - MOST_AHEAD_S).tolist()
        if any(remarks) and (copy.written_s or 0) > now_s + HOUR_S:
            receipt = receipt._replace(stamp="", digest="")  # our own clock is behind
        stops_short = 0 < reached_s < receipt.reached_s
        remarks = [max(remarks, default=""), _STOPS_SHORT * stops_short]
        notes = [*(f"{origin}: {remark}" for remark in remarks if remark), *found.notes]
        step_s, doubt = min(steps_s, default=None), found.doubt
        checkpoint, grows = resumed_at, bool(before.as_found) or reached_s > now_s - _LIVE_S
        # Rows that do not count yet must be offered again, so no checkpoint may pass them. So must
        # those of a file that is dated before another, as the store may refuse them until it grows.
        latest_s = max(before.written_s or 0, self._last_file_read(context).written_s or 0)
        all_count &= (copy.written_s or 0) >= latest_s
        if not resumed_at and grows and all_count and not any(remarks):
            checkpoint = Checkpoint(len(copy.content), receipt.digest, reached_s)
            checkpoint = checkpoint if self._save(origin, checkpoint, found) else None
        told = " ".join(first_sentences(notes, _MOST_NOTES))
        summed = self.gauge.kind not in (None, "amount") or (step_s or DAY_S) <= _TIP_PERIOD_S
        batch = Batch(origin, by_source, summed=summed, only_tips=self.gauge.kind == "events")
        return batch, receipt._replace(
            step_s=step_s,
            trouble=f"{doubt} {_READ_ON} {told}".strip() if doubt else told,
            trouble_until_s=None if doubt else now_s + NOTES_STAND_S,
            read_again_s=min(waiting_s, default=None),
            reached_s=max(reached_s, receipt.reached_s),
            checkpoint=checkpoint,
        )

    def _save(self, origin: str, checkpoint: Checkpoint, found: Found) -> bool:
        """Keep the checkpoint of a large file, and say whether that could be done."""
        if not (self._checkpoints and found.write_checkpoint):
            return False
        return checkpoint.size >= checkpoints.SMALLEST_BYTES and self._checkpoints.save(
            self.key(origin), checkpoint.digest + self.form, found.write_checkpoint
        )


def _found_s(before: FileReceipt, as_found: str, written_s: float | None, now_s: int) -> int:
    if as_found == before.as_found:
        return before.found_s or now_s
    is_older = written_s and before.written_s and written_s < before.written_s
    return min(int(written_s or 0), now_s) if is_older else now_s


def _is_start_of_a_row(content: bytes, earlier_rows: str) -> bool:
    """Whether a file ends in part of a row that it once had whole, as a broken-off copy does."""
    last = content.rpartition(b"\n")[2].decode("latin-1")
    return any(row.startswith(last) and row != last for row in earlier_rows.splitlines())
