"""A file that grows is read from where it was left, and gives just what a whole reading gives."""

import os
import random
from collections import Counter
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from warnd.config.places import GaugeSettings
from warnd.core.units import DAY_S, HOUR_S
from warnd.ingest.feeds.gauges import checkpoints
from warnd.ingest.feeds.gauges.checkpoints import Checkpoints
from warnd.ingest.feeds.gauges.feed import WatchedGauge
from warnd.ingest.feeds.gauges.files import GaugeFiles
from warnd.ingest.gauges import reader
from warnd.service.feeds.pulling import pull
from warnd.store import packed
from warnd.store.database import Store
from warnd.store.readings import all_sources

ROME = ZoneInfo("Europe/Rome")
CLOCKS_GO_BACK_S = int(datetime(2024, 10, 27, 1, tzinfo=UTC).timestamp())
NOW_S = CLOCKS_GO_BACK_S + 20 * DAY_S
KINDS = {
    "amount": {},
    "changes pace": {},
    "quicker when wet": {},
    "counter": {"kind": "counter"},
    "daily counter": {"kind": "counter", "resets_at": "00:00"},
    "weighing": {"kind": "counter", "noise_mm": 0.5},
    "tips": {"kind": "events"},
    "rolling": {"kind": "rolling", "rolling_hours": 3},
    "hourly total": {"kind": "hourly_total"},
}
SEEDS = int(os.environ.get("WARND_GROWING_SEEDS", 2 * len(KINDS)))


@pytest.fixture(autouse=True)
def small_files_get_checkpoints(monkeypatch):
    monkeypatch.setattr(checkpoints, "SMALLEST_BYTES", 1_000)
    monkeypatch.setattr(checkpoints, "MOST_GROWTH", 1)


@pytest.fixture
def whole_readings(monkeypatch):
    """Counts how often a whole file is parsed."""
    counts, parse = Counter(), reader.parse_content

    def counting(*args):
        counts["all"] += 1
        return parse(*args)

    monkeypatch.setattr(reader, "parse_content", counting)
    return counts


def stored_after_pull(folder, settings, resuming):
    """Pull as a new process would, and give every stored version of every reading, and problems."""
    state = folder / ("resuming" if resuming else "whole")
    kept = Checkpoints(state / "checkpoints") if resuming else None
    gauge = WatchedGauge("g", settings, "Europe/Rome", (), checkpoints=kept)
    with Store(state, durable=False) as store:
        outcome = pull(store, GaugeFiles("files", [gauge], checkpoints=kept), lambda: NOW_S)
        fields = ["start_s", "length_s", "value", "quality", "imported"]
        return list(map(str, outcome.problems)), {
            name: packed.load(store, source.id, 0)[fields].tolist()
            for name, source in all_sources(store).items()
        }


def synthetic_values(kind, chance):
    """Yield a logger's instants and values, up to and through the night the clocks go back."""
    at_s, total, recent, wet = CLOCKS_GO_BACK_S - 170 * HOUR_S, 0.0, [], False
    while True:
        is_quick = {"changes pace": at_s > CLOCKS_GO_BACK_S, "quicker when wet": wet}.get(kind)
        step_s = 600 if is_quick else 1_800 if is_quick is None else HOUR_S
        before_s, at_s = at_s, at_s + step_s - at_s % step_s
        wet = chance.random() < (0.8 if wet else 0.1)
        mm = round(chance.expovariate(0.4), 1) * wet
        day_ended = datetime.fromtimestamp(before_s, ROME).strftime("%H%M") == "0000"
        if (
            (kind == "daily counter" and day_ended)
            or (kind == "hourly total" and before_s % HOUR_S == 0)
            or (kind == "counter" and chance.random() < 0.01)
        ):
            total = 0.0
        total, recent = total + mm, [*recent[-5:], mm]
        if kind == "tips":
            yield from [(at_s - chance.randrange(20) * 60, 0.2)] * wet
        elif chance.random() > 0.02:
            noise = chance.choice([0, 0.1, 0.2]) * (kind == "weighing")
            is_total = "kind" in KINDS[kind]
            yield at_s, sum(recent) if kind == "rolling" else total + noise if is_total else mm


def synthetic_file(kind, chance):
    """Give the settings and lines of a file, and the line at which that night begins."""
    layout, comma = chance.choice(["one", "remarks", "long", "wide"]), chance.random() < 0.4
    stamps = chance.choice(["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%FT%T%z"])
    names = {"one": ["rain_mm"], "remarks": ["rain_mm", "remark"], "long": ["id", "rain_mm"]}
    rows, night = [["time", *names.get(layout, ["a (mm)", "b (mm)"])]], 0
    for at_s, mm in synthetic_values(kind, chance):
        if at_s > CLOCKS_GO_BACK_S + 40 * HOUR_S:
            break
        stamp = datetime.fromtimestamp(at_s, ROME).strftime(stamps)
        cell = f"{mm:.{3 if chance.random() < 0.1 else 1}f}".replace(".", ".,"[comma])
        cell = (
            chance.choice(["", "junk", "-999", "900", "1,234"]) if chance.random() < 0.01 else cell
        )
        remark = '"cleaned\nthe funnel"' if chance.random() < 0.008 else ""
        rows += {
            "one": [[stamp, cell]],
            "remarks": [[stamp, cell, remark]],
            "long": [[stamp, name, cell] for name in "aB" if chance.random() < 0.9],
            "wide": [[stamp, cell, "0"]],
        }[layout]
        night = len(rows) if at_s < CLOCKS_GO_BACK_S - HOUR_S else night
    keys = KINDS[kind] | {"long": {"gauge_column": "id"}, "wide": {"gauge_column": "*"}}.get(
        layout, {}
    )
    ending = chance.choice(["\n", "\r\n"])
    return keys, [",;"[comma].join(row) + ending for row in rows], night


def versions_of(lines, count, chance):
    """Yield the text of a file as it grows, with the mishaps of a real one."""
    habit = chance.choice(["newest first", "footer", *["appends"] * 10])
    for _ in range(7):
        head, body = lines[0], lines[1:count]
        text = head + "".join(body[::-1] if habit == "newest first" else body)
        if habit == "footer" or chance.random() < 0.05:
            text += "End of data\n"
        elif chance.random() < 0.15:
            text = text[: -chance.randrange(1, 12)]  # half written
        yield text
        count += chance.choice([1, 1, 1, 2, 5, 20, -2])
        if chance.random() < 0.1:
            row = chance.randrange(1, min(count, len(lines)))
            lines[row] = "3".join(lines[row].rsplit("0", 1))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_store_and_the_problems_are_those_of_reading_the_whole_file(tmp_path, seed):
    chance = random.Random(seed)
    keys, lines, night = synthetic_file([*KINDS][seed % len(KINDS)], chance)
    encoding = chance.choice([*["utf-8", "utf-8-sig"] * 4, "cp1252", "utf-16"])
    keys |= {} if encoding.startswith("utf-8") else {"encoding": encoding}
    settings = GaugeSettings(path=(path := tmp_path / "rain.csv"), **keys)
    for text in versions_of(lines, night, chance):
        path.write_bytes(text.encode(encoding))
        whole = stored_after_pull(tmp_path, settings, resuming=False)
        assert stored_after_pull(tmp_path, settings, resuming=True) == whole


def hours(cells, first=0, form="%d/%m/%Y %H:%M"):
    """Lines from 29 October on, so that only the first three days show which number is the day."""
    stamps = (CLOCKS_GO_BACK_S + (47 + first + n) * HOUR_S for n in range(len(cells)))
    return "".join(
        f"{datetime.fromtimestamp(at_s, UTC):{form}};{cell}\n"
        for at_s, cell in zip(stamps, cells, strict=True)
    )


class Logger:
    def __init__(self, folder, **keys):
        self.folder, self.path = folder, folder / "rain.csv"
        self.settings = GaugeSettings(path=self.path, timezone="UTC", **keys)
        self.text = "time;rain_mm\n" + hours(["0,5", "1,250", *["0"] * 118])
        self.add("")

    def add(self, text):
        self.text += text
        self.path.write_text(self.text)
        self.problems, stored = stored_after_pull(self.folder, self.settings, resuming=True)
        return [(start_s, rain_um) for start_s, _, rain_um, *_ in stored["g"]]


NOVEMBER_3_S = int(datetime(2024, 11, 3, tzinfo=UTC).timestamp())


@pytest.mark.parametrize("keys", [{}, {"kind": "counter"}, {"kind": "rolling"}])
def test_new_rows_take_the_date_order_and_decimal_mark_of_the_old(tmp_path, whole_readings, keys):
    newest = Logger(tmp_path, **keys).add("03/11/2024 00:00;2,125\n")[-1]
    assert newest == (NOVEMBER_3_S - HOUR_S * bool(keys), 2_125)  # a total ends at its stamp
    assert whole_readings["all"] == 1


def test_a_correction_of_the_same_length_is_noticed_with_a_new_row(tmp_path):
    logger = Logger(tmp_path)
    logger.text = logger.text.replace("01/11/2024 00:00;0", "01/11/2024 00:00;9")
    assert logger.add(hours(["4"], 120))[-2:] == [
        (NOVEMBER_3_S - 2 * DAY_S, 9_000),
        (NOVEMBER_3_S, 4_000),
    ]


def test_a_backup_that_is_put_back_counts_whole_once_it_grows(tmp_path):
    logger = Logger(tmp_path)
    logger.path.write_text(logger.text.replace("1,250", "0,125"))
    stored_after_pull(tmp_path, logger.settings, resuming=True)
    logger.path.write_text(logger.text)
    os.utime(logger.path, (NOW_S, NOW_S))  # long before the edit
    stored_after_pull(tmp_path, logger.settings, resuming=True)
    assert [rain_um for _, rain_um in logger.add(hours(["0"], 120))[-3:]] == [125, 1_250, 0]


def test_a_note_on_a_new_row_gives_its_true_line(tmp_path, whole_readings):
    logger = Logger(tmp_path)
    logger.add(hours(["0", "999,999"], 120))  # of a new form, so the file is read whole
    logger.add(hours(["888,888"], 122))
    assert "line 124: 888.888 mm in 60 min is beyond the world record" in logger.problems[0]
    assert whole_readings["all"] == 2


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:60] + b"????" + b[64:]])
def test_a_damaged_checkpoint_costs_only_a_whole_reading(tmp_path, whole_readings, damage):
    logger = Logger(tmp_path)
    [checkpoint] = (tmp_path / "resuming" / "checkpoints").iterdir()
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    logger.add(hours(["4"], 120))
    assert logger.add(hours(["5"], 121))[-2:] == [
        (NOVEMBER_3_S, 4_000),
        (NOVEMBER_3_S + HOUR_S, 5_000),
    ]
    assert (logger.problems, whole_readings["all"]) == ([], 2)


def test_the_checkpoint_of_a_file_goes_with_it(tmp_path):
    logger = Logger(tmp_path)
    logger.path.unlink()
    stored_after_pull(tmp_path, logger.settings, resuming=True)
    assert not list((tmp_path / "resuming" / "checkpoints").iterdir())
