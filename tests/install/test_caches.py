import os
import tempfile

import pytest

from warnd.core import caches
from warnd.core.caches import provide_caches


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path / "absent")})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(caches, "SERVICE_CACHE", tmp_path / "service")
    return tmp_path / f"warnd-{os.getuid()}"


def test_a_user_with_no_home_gets_a_private_cache(folder):
    provide_caches()
    assert os.environ["NUMBA_CACHE_DIR"] == os.environ["MPLCONFIGDIR"] == str(folder)
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_others_could_have_filled_is_not_used(folder):
    folder.mkdir()
    folder.chmod(0o777)
    provide_caches()
    assert "NUMBA_CACHE_DIR" not in os.environ


def test_the_owner_of_the_services_cache_shares_it_and_nobody_else_does(folder, monkeypatch):
    caches.SERVICE_CACHE.mkdir()
    provide_caches()
    assert os.environ.pop("NUMBA_CACHE_DIR") == str(caches.SERVICE_CACHE)
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    provide_caches()
    assert os.environ.get("NUMBA_CACHE_DIR") != str(caches.SERVICE_CACHE)
