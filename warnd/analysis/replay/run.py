"""A whole replay: backtests of one period under one or more sets of rules, and their folder."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from warnd.alerts.wording import Writer
from warnd.analysis.landslides import Inventory, known_landslides
from warnd.analysis.records import RecordArchive, open_archive
from warnd.analysis.replay import files
from warnd.analysis.replay.backtest import Backtest, SiteRun, run_backtest
from warnd.analysis.replay.issued import ISSUED, read_mail, read_record, running_period
from warnd.analysis.replay.mail import Mail, plan_mail, word
from warnd.analysis.replay.period import choose_period
from warnd.analysis.replay.report import build_report
from warnd.analysis.replay.summary import Summary, summarise
from warnd.analysis.replay.verification import without_unwatched
from warnd.config.inventory import InventorySource
from warnd.config.loading import LoadedSettings
from warnd.core.calendar import Calendar
from warnd.core.messages import Kind, Message
from warnd.core.times import date_of, iso, wall_clock
from warnd.core.workers import Workers, open_workers
from warnd.engine.rules.lookup import PackFinder
from warnd.engine.rules.pack import REGION_PACK
from warnd.service.sites.watchlist import Watchlist, build_watchlist

# Each is explained afresh, which is slow beside the replay itself.
_EMAILS_SHOWN, _PLACES_SHOWN = 60, 200
# A landslide is recorded before the reading of its day is in, and that reading may be late.
_DAYS_AFTER_LAST_READING = 2


class ReplayRequest(NamedTuple):
    """The options of `warnd replay`."""

    out: Path
    first_day: int | None = None
    last_day: int | None = None
    rules: Sequence[str] = ()
    landslides: "InventorySource | None" = None
    days: bool = False
    emails: bool = False
    title: str = "Replay"
    scheduler: str | None = None


def replay(settings: LoadedSettings, request: ReplayRequest) -> dict[str, Any]:
    """Replay the stored readings, write the report's folder, and return `results.json`."""
    watchlists, out = watchlists_for(settings, request.rules), request.out
    first = next(iter(watchlists.values()))
    files.refuse_to_overwrite_inventory(out)
    with open_archive(settings) as archive, open_workers(request.scheduler) as workers:
        days_asked = request.first_day, request.last_day
        past = Replay(archive, first, *days_asked, request.landslides, ISSUED in watchlists)
        for number, (name, watchlist) in enumerate(watchlists.items()):
            indicators = [] if name == ISSUED else files.indicator_names(watchlist)
            days = files.days_file(_rules_folder(out, number, name), past.period, indicators)
            with days if request.days else nullcontext() as add_days:
                past.try_rules(name, watchlist, add_days, workers)
        past.write(out, request.title, request.emails)
    return past.results


class Replay:
    """One period and its landslides, and what each set of rules tried on them would have done."""

    def __init__(
        self,
        archive: RecordArchive,
        watchlist: Watchlist,
        first_day: int | None,
        last_day: int | None,
        landslides: "InventorySource | None",
        on_record: bool = False,
    ) -> None:
        """Choose the period. If `on_record`, it is by default that in which the service ran."""
        self.archive, records = archive, archive.records(watchlist)
        period = choose_period(records, first_day, last_day, wall_clock())
        if on_record:
            period = running_period(records, period, from_start=first_day is None)
        today = Calendar(watchlist.settings.timezone).day_at(period.now_s)
        last_date = min(period.last_day + _DAYS_AFTER_LAST_READING * period.open_ended, today)
        known = known_landslides(landslides, watchlist, archive)
        known = known.within(period.first_day, period.last_day, last_date).without_placeholders()
        for slide in known.landslides:
            period = period.through(slide.day, slide.span_s[1])
        self.period, self.inventory = period, known
        self.is_scored = landslides is not None or bool(known.rows)
        self.inventories: list[Inventory] = []  # what could be scored under each set of rules
        self.backtests: list[Backtest] = []
        self.summaries: list[Summary] = []
        self._mail: list[list[Mail]] = []

    def try_rules(
        self,
        name: str,
        watchlist: Watchlist,
        add_days: Callable[[SiteRun], None] | None,
        workers: Workers,
    ) -> Backtest:
        """Backtest a watchlist's rules, or read the record. `add_days` gets each site's days."""
        feeds, records = watchlist.settings.feeds, self.archive.records(watchlist)
        hindsight = bool(add_days or self.is_scored or feeds.forecast or feeds.open_meteo)
        if name == ISSUED:
            backtest = read_record(records, self.period, add_days)
        else:
            backtest = run_backtest(name, records, self.period, hindsight, add_days, workers)
        self.backtests.append(backtest)
        self.inventories.append(without_unwatched(self.inventory, backtest.sites, self.period))
        self._mail.append(list(read_mail(backtest) if backtest.is_record else plan_mail(backtest)))
        self.summaries.append(summarise(backtest, self._mail[-1], self.inventories[-1]))
        return backtest

    @property
    def results(self) -> dict[str, Any]:
        """What `results.json` holds."""
        return {
            "from": date_of(self.period.first_day),
            "to": date_of(self.period.last_day),
            "sites": len(self.backtests[0].sites),
            "landslides": self.summaries[0]["landslides"],
            "rules": self.summaries,
        }

    def write(self, out: Path, title: str = "Replay", emails: bool = False) -> Path:
        """Write everything but `days.csv`, and return the path of the report."""
        for number, (backtest, all_mail) in enumerate(zip(self.backtests, self._mail, strict=True)):
            folder = _rules_folder(out, number, backtest.name)
            folder.mkdir(parents=True, exist_ok=True)
            files.write_tables(folder, backtest, self.inventories[number], all_mail)
            if emails and not backtest.is_record:
                _write_emails(backtest, all_mail, folder / "emails")
        inventory = self.inventory if self.is_scored else None
        first = self.backtests[0]
        shown = [] if first.is_record else _newest_messages(first, self._mail[0])
        report = build_report(self.backtests, self.summaries, inventory, shown, title)
        return report.write(out, self.results)


def watchlists_for(settings: LoadedSettings, rules: Sequence[str]) -> Mapping[str, Watchlist]:
    """Give the sites each choice of rules in turn, under the name by which it is reported.

    A choice is "current", "issued", a pack, or a folder of rules, as `calibrate` writes.
    """
    watchlists = {}
    for choice in dict.fromkeys(rules or ["current"]):
        if choice in ("current", ISSUED):
            watchlist = build_watchlist(settings)
            name = watchlist.packs[0].name if len(watchlist.packs) == 1 else "the sites' own rules"
        else:
            here = Path(choice).exists() or (Path(choice).parent / REGION_PACK).exists()
            finder = PackFinder(Path() if here else settings.path.parent)
            packs = {site: finder.find(choice, site) for site in settings.sites}
            watchlist = build_watchlist(settings, packs)
            is_one = len(watchlist.packs) == 1 and not Path(choice).is_dir()
            name = watchlist.packs[0].name if is_one else choice
        is_taken = name in watchlists or ISSUED in (name, choice)
        watchlists[choice if is_taken else name] = watchlist
    return watchlists


def _rules_folder(out: Path, number: int, name: str) -> Path:
    """The first rules' files lie beside the report, and the others' in folders."""
    return out / _file_name(name) if number else out


def _newest_messages(backtest: Backtest, all_mail: Sequence[Mail]) -> list[Message]:
    """Reminders only repeat, and are left out."""
    newest = [
        (mail.messages["at_s"][index], number, index)
        for number, mail in enumerate(all_mail)
        for index in np.flatnonzero(mail.messages["kind"] != Kind.REMINDER)[-_EMAILS_SHOWN:]
    ]
    writer, messages, places = Writer(backtest.records.watchlist.settings), [], 0
    for _, number, index in sorted(newest, reverse=True)[:_EMAILS_SHOWN]:
        messages.append(word(backtest, writer, all_mail[number], int(index), in_full=False))
        places += len(messages[-1].places)
        if places >= _PLACES_SHOWN:
            break
    return messages


def _write_emails(backtest: Backtest, all_mail: Sequence[Mail], folder: Path) -> None:
    from warnd.notify.mime import as_email

    folder.mkdir(exist_ok=True)
    writer = Writer(backtest.records.watchlist.settings)
    for mail in all_mail:
        for index in range(len(mail.messages)):
            message = word(backtest, writer, mail, index, in_full=True)
            name = _file_name(
                f"{iso(message.at_s).replace(':', '')}-{mail.recipient}-{message.kind}"
            )
            email = as_email(message, "replay@warnd.invalid", "nobody@warnd.invalid", name)
            (folder / f"{name}.eml").write_bytes(email.as_bytes())


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_") or "rules"
