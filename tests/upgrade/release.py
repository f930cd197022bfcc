"""The folder of an installation that 0.1.0 has run in. `make_fixture.py` made it."""

import tarfile
from pathlib import Path


def unpack_release(folder):
    with tarfile.open(Path(__file__).with_name("release-0.1.0.tar.xz")) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        tar.extractall(folder)
