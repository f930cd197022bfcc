"""A gauge of the settings, and the feed of one whose table is at a URL."""

from collections.abc import Callable, Collection, Generator, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from warnd.config.address_times import has_times, with_times
from warnd.config.feeds import Network, host_of
from warnd.config.fields import suggest
from warnd.config.places import GaugeSettings
from warnd.core.errors import InputError
from warnd.core.text import counted, first_few, folded
from warnd.core.times import iso
from warnd.core.units import DAY_S, HOUR_S
from warnd.ingest.feeds.contract import Batch, Problem, PullContext
from warnd.ingest.feeds.gauges.batches import FileReceipt, GaugeReader, TableCopy
from warnd.ingest.feeds.gauges.checkpoints import Checkpoints
from warnd.ingest.feeds.gauges.edits import GaugeEdit, GaugeSetup, read_edited

if TYPE_CHECKING:
    from warnd.ingest.feeds.http import Reply

MAX_CATCH_UP_DAYS = 30
_MOST_NAMED = 20


class WatchedGauge:
    """One gauge of the settings, which may have been edited since its readings were stored."""

    def __init__(
        self,
        gauge_id: str,
        gauge: GaugeSettings,
        timezone: str,
        wanted: Collection[str],
        placed: Collection[str] = (),
        checkpoints: Checkpoints | None = None,
    ) -> None:
        """`wanted` are the stations that sites name, and `placed` those that have a position."""
        self.id, self.settings = gauge_id, gauge
        self._wanted, self._placed = dict.fromkeys(wanted), placed
        self.reader = GaugeReader(gauge_id, gauge, timezone, [*placed, *self._wanted], checkpoints)
        self.setup = GaugeSetup.of(self.reader)
        self._tried: tuple[Hashable, Problem | None] | None = None

    def stored_setup(self, context: PullContext) -> GaugeSetup:
        """Give the settings by which the gauge's stored readings were read."""
        text = context.setup_of(self.id)
        return GaugeSetup.from_receipt(text) if text else self.setup

    def is_edited(self, context: PullContext) -> bool:
        """Tell whether the settings differ from those of the stored readings."""
        return bool(self.setup.changes_from(self.stored_setup(context)))

    def take_edit(
        self, context: PullContext, version: Hashable, copies: Callable[[], Iterable[TableCopy]]
    ) -> Generator[GaugeEdit | Problem, None, GaugeReader]:
        """Yield any edit of the settings, or its refusal, and return the reader to use.

        A refused edit is tried again only when `version`, which stands for the tables, changes.
        """
        if not self.is_edited(context):
            return self.reader
        earlier = self.stored_setup(context)
        if self._tried is None or self._tried[0] != version:
            outcome = read_edited(context, self.reader, earlier, copies())
            if isinstance(outcome, GaugeEdit):
                yield outcome
                return self.reader
            self._tried = version, outcome
        if refusal := self._tried[1]:
            yield refusal
            return self.reader.with_keys(earlier.keys, earlier.timezone)
        return self.reader

    def problems(self, context: PullContext) -> Iterator[Problem]:
        """Give the problems of the gauge as a whole, once its tables have been stored."""
        setup = self.stored_setup(context)
        if setup.notice and context.now_s < setup.notice_until_s:
            yield Problem(f"gauge {self.id}, edited", setup.notice, serious=False)
        if self.reader.wanted:
            yield from self.unknown_names(context.sources_of(self.id))

    def unknown_names(self, sources: Collection[str]) -> Iterator[Problem]:
        """Report each name that a site or the positions give, but that no table holds."""
        held = sorted(source.partition("/")[2] for source in sources if "/" in source)
        known = set(map(folded, sources))
        unread = [name.partition("/")[2] for name in self._placed if folded(name) not in known]
        if held and unread:
            yield Problem(
                str(self.settings.positions),
                f"there are no readings of {counted(len(unread), 'gauge')} in it, so the others "
                f"are used: {first_few(unread)}. The column {self.settings.gauge_column} holds "
                f"{first_few(held)}. Correct their ids or, if they are closed, remove their rows.",
                serious=len(unread) == len(self._placed),
            )
        for source in self._wanted if held else ():
            if folded(source) not in known:
                name = source.partition("/")[2]
                hint = suggest(name, held) or suggest(name.upper(), held)
                yield Problem(
                    source,
                    f'there are no readings of "{name}", so its sites get no rain from it. The '
                    f"column {self.settings.gauge_column} holds {first_few(held, _MOST_NAMED)}. "
                    f"Give one of these in each site's rain.{hint}",
                )


class GaugeUrl:
    """The feed of one gauge whose table is on the web."""

    def __init__(self, name: str, gauge: WatchedGauge, network: Network) -> None:
        from warnd.ingest.feeds.http import Client  # brings in requests

        self.name, self.gauges, self.client = name, [gauge], Client(network)
        self.every_s = gauge.settings.every

    @property
    def has_history(self) -> bool:
        """Whether its address can ask for a past period."""
        return has_times(str(self.gauges[0].settings.url))

    def pull(self, context: PullContext) -> Iterator[Batch | Problem]:
        """Fetch the table, and read it if it has changed. Then fetch any past that is wanted."""
        [gauge] = self.gauges
        origin = f"{self.name} at {host_of(str(gauge.settings.url))}"
        receipt = FileReceipt.of(context, gauge.reader.key(origin))
        as_before = receipt.form == gauge.reader.form and not gauge.is_edited(context)
        unless = receipt.stamp if as_before and not self.has_history else ""
        start_s = (context.now_s - gauge.settings.window + HOUR_S) // HOUR_S * HOUR_S
        try:
            reply = self._download(start_s, context.now_s, unless)
        except InputError as error:
            yield Problem.of(error, self.name)
        else:
            reader = gauge.reader
            if not reply.unchanged:
                copy = TableCopy(origin, reply.body, reply.validator)
                reader = yield from gauge.take_edit(context, hash(reply.body), lambda: [copy])
                batch, receipt = reader.read(context, copy)
                yield batch
            yield from (problems := list(receipt.problems(origin, context.now_s)))
            if self.has_history and not any(problem.serious for problem in problems):
                yield from self._pull_past(context, reader, origin, start_s)
        yield from gauge.problems(context)

    def _pull_past(
        self, context: PullContext, reader: GaugeReader, origin: str, latest_start_s: int
    ) -> Iterator[Batch | Problem]:
        """Fetch the history that is asked for, or else what an outage left out of the window."""
        from warnd.ingest.feeds.gauges.download import windows

        settings, key, now_s = self.gauges[0].settings, reader.key("fetched until"), context.now_s
        fetched_s = max(int(context.receipts.get(key, now_s)), now_s - MAX_CATCH_UP_DAYS * DAY_S)
        periods: Iterable[tuple[int, int]] = ()
        if context.period_s or fetched_s < latest_start_s:
            first_s, last_s = context.period_s or (fetched_s - settings.window // 2, now_s)
            is_bounded = "{end" in str(settings.url)
            periods = (
                windows(first_s, last_s, settings.window) if is_bounded else [(first_s, now_s)]
            )
        for start_s, end_s in periods:
            name = f"{origin}, from {iso(start_s)}"
            try:
                copy = TableCopy(name, self._download(start_s, end_s).body, "")
            except InputError as error:
                yield Problem.of(error, f"{self.name}, past rain")
                return
            batch, receipt = reader.read(context, copy)
            yield from (problem for problem in receipt.problems(name, now_s) if problem.serious)
            yield replace(batch, receipts={} if context.period_s else {key: str(end_s)})
        if not context.period_s:
            yield Batch(origin, receipts={key: str(now_s)})

    def _download(self, start_s: int, end_s: int, unless: str = "") -> "Reply":
        from warnd.ingest.feeds.gauges.download import download

        [gauge] = self.gauges
        timezone = gauge.settings.timezone or gauge.reader.timezone
        url = with_times(str(gauge.settings.url), start_s, end_s, timezone)
        return download(self.client, gauge.settings, url, unless)
