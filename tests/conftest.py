import gc
import os

# Tests run side by side, so each keeps its numerical libraries to one thread.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    # Spare the garbage collector from going through every library, again and again.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("WARND_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture
def mail():
    from tests.support.mailserver import MailServer

    with MailServer() as server:
        yield server


@pytest.fixture
def station(tmp_path, mail):
    from tests.support.station import Station

    return Station(tmp_path, mail)


def pytest_make_parametrize_id(val, argname):
    # Gzipped bytes hold the time, and every worker must give a test the same name.
    return argname if isinstance(val, bytes) else None
