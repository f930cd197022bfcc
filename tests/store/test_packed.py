"""Packs give back exactly what was put in, in little room. The readings are synthetic."""

import numpy as np
import pytest

from warnd.core.readings import READING, ends_s, make_readings
from warnd.store import packed, readings
from warnd.store.database import Store
from warnd.store.export import table_rows
from warnd.store.pack_format import Origin, Origins
from warnd.store.readings import Arrival, add_readings

NOW_S = 1_700_000_000
NAMES = ["", "a.csv", "é/雨.csv.", "ends in nul\0", "not \udcff UTF-8", "x" * 3000]
WRITTEN_S = [None, 0.0, -1.5, NOW_S + 1.0, NOW_S - 0.123456789, 1e18]


def odd_readings(rng, arrival):
    """Runs and gaps, over the whole range of each field."""
    count = rng.choice([1, 2, 40, 5000], p=[0.5, 0.2, 0.25, 0.05])
    new = np.zeros(count, READING)
    for name in ("length_s", "rank", "quality", "imported"):
        top = {"length_s": 2**31, "rank": 128, "quality": 4, "imported": 2}[name]
        new[name] = rng.integers(name == "length_s", top, 3)[np.sort(rng.integers(0, 3, count))]
    new["start_s"] = rng.integers(-(2**33), 2**33) + (rng.random(count) < 0.1).cumsum()
    new["start_s"] += new["length_s"].cumsum() - new["length_s"]
    new["value"] = rng.integers(-(2**31), 2**31, count)
    new["arrival"], new["arrived_s"] = arrival, rng.integers(0, 2**33)
    return new


@pytest.mark.parametrize("seed", range(4))
def test_any_readings_and_origins_come_back_as_they_went_in(tmp_path, seed):
    rng, parts, origins = np.random.default_rng(seed), [], {}
    with Store(tmp_path, durable=False) as store:
        for arrival in np.cumsum(rng.integers(1, 2**24, 60)).tolist():
            origin = NAMES[rng.integers(6)], WRITTEN_S[rng.integers(6)], rng.integers(100)
            origins[arrival] = Origin(*origin)
            parts.append(odd_readings(rng, arrival))
            packed.append(store, 1, parts[-1], Origins.of({arrival: origins[arrival]}))
        every = np.concatenate(parts, dtype=READING)
        assert packed.load(store, 1, -(2**40)).tolist() == every.tolist()
        since_s = int(np.median(ends_s(every)))
        assert packed.load(store, 1, since_s).tolist() == every[ends_s(every) > since_s].tolist()
        found = zip(*packed.unpack(store, 1, -(2**40)).origins, strict=True)
        assert origins == {n: (name, None if np.isnan(s) else s, at) for n, name, s, at in found}
        assert readings.origins(store, list(origins)) == {n: o.name for n, o in origins.items()}


def test_readings_are_exported_in_the_order_that_they_were_stored(tmp_path):
    with Store(tmp_path) as store:
        for hour, names in enumerate(["ab", "ba", "c", "bca"]):
            new = {name: make_readings([hour * 3600], 3600, 200) for name in names}
            add_readings(store, Arrival("gauge files", "f", NOW_S), new)
        _, rows = table_rows(store, "readings", 0, NOW_S)
        assert "".join(name for name, *_ in rows) == "abbacbca"


def test_a_reading_that_arrives_alone_takes_under_20_bytes(tmp_path):
    rng, count = np.random.default_rng(0), 7 * 288
    with Store(tmp_path, durable=False) as store:
        before = store.value("PRAGMA page_count")
        for end_s in range(NOW_S, NOW_S + count * 300, 300):
            written_s = end_s + 60 * rng.random()
            arrival = Arrival("gauge files", f"{end_s}.csv", int(written_s) + 3, False, written_s)
            new = make_readings([end_s - 300], 300, 200 * rng.poisson(0.2))
            add_readings(store, arrival, {"main": new})
        pages = store.value("PRAGMA page_count") - before
        assert pages * store.value("PRAGMA page_size") / count < 20
