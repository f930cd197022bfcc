"""A folder of many old files costs little to watch, and no change in it goes unseen."""

import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from warnd.ingest.feeds import folder_watch, folders, shares
from warnd.ingest.feeds.folder_watch import ROUND_S, FolderWatch
from warnd.ingest.feeds.folders import matching_files

OLD_FILES, NEWEST = 120, 3


@pytest.fixture
def look(tmp_path, monkeypatch):
    """Watches old files. Each call lets five seconds pass, and looks."""
    for number in range(OLD_FILES):
        (path := tmp_path / f"{number:03}.csv").write_text("old")
        os.utime(path, (number, number))
    passed = SimpleNamespace(s=0)
    clocks = SimpleNamespace(monotonic=lambda: passed.s, time=lambda: time.time() + passed.s)
    monkeypatch.setattr(folder_watch, "time", clocks)
    monkeypatch.setattr(folder_watch, "NEWEST_FILES", NEWEST)
    watch = FolderWatch(tmp_path / "**" / "*.csv")

    def look(live=()):
        passed.s += 5
        watch.look(live)
        return {Path(name).name: status.st_size for name, status in watch.files.items()}

    look.watch = watch
    look()
    return look


def test_with_nothing_new_few_files_are_looked_at_and_no_folder_is_listed(look, monkeypatch):
    stat, calls, version = os.stat, [], look.watch.version
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda path: calls.append(path) or stat(path))
        patch.delattr(os, "listdir")
        look()
    in_rotation = 2  # 120 files in 60 looks
    assert (len(calls), look.watch.version) == (1 + NEWEST + in_rotation, version)


def test_new_grown_live_and_removed_files_are_seen_at_the_next_look(look, tmp_path):
    (tmp_path / "119.csv").write_text("grown")
    (tmp_path / "000.csv").write_text("still live")
    assert look([str(tmp_path / "000.csv")]).items() >= {("119.csv", 5), ("000.csv", 10)}
    (tmp_path / "2025").mkdir()
    (tmp_path / "050.csv").unlink()
    assert "050.csv" not in look()
    time.sleep(0.02)  # the grain of the kernel's clock, which the test's own runs ahead of
    (tmp_path / "2025" / "new.csv").write_text("new")
    assert [*look()][-1] == "new.csv"
    assert look.watch.files == matching_files(look.watch.pattern)


def test_an_old_file_that_is_edited_in_place_is_seen_within_a_round(look, tmp_path):
    for _ in range(7):
        look()
    for path in tmp_path.iterdir():
        path.write_text("edited")
    for _ in range(ROUND_S // 5 + 1):
        sizes = look()
    assert set(sizes.values()) == {len("edited")}


def test_gauges_that_share_the_listing_of_a_large_folder_get_their_own(look, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "_LARGE_FOLDER_BYTES", 0)
    for wildcard, count in {"01?.csv": 10, "*9.csv": 12, "1[01]*": 20, "2*": 0}.items():
        assert len(matching_files(tmp_path / wildcard)) == count


def test_a_share_is_found_through_a_link_without_being_touched(tmp_path, monkeypatch):
    share = tmp_path / "the share"
    mounted = str(share).replace(" ", r"\040")
    (tmp_path / "mounts").write_text(f"/dev/sda / ext4 rw 0 0\nnas:/rain {mounted} nfs4 rw 0 0\n")
    (tmp_path / "link").symlink_to(share / "gauges")
    monkeypatch.setattr(shares, "_MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(shares, "_shares", shares._shares.__wrapped__)
    assert shares.share_of(tmp_path / "link" / "*.csv") == str(share)
    assert shares.share_of(tmp_path / "local" / "*.csv") == ""
