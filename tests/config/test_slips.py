"""Settings as people type and paste them."""

import os
import time

import pytest

from warnd.config import fields
from warnd.core.errors import InputError
from warnd.ingest.settings import load_settings


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("timezone = \u201cUTC\u201d", "curly quotes"),
        ('timezone =\xa0"UTC"', "not a plain one"),
        (r'sites_file = "C:\data\sites.csv"', "not a backslash"),
        (r'sites_file = "data\new.csv"', "not a backslash"),
        ("timezone = UTC", 'Put "quotes"'),
        ("delay = 6h", 'Put "quotes"'),
        ("lat = 4,59", "with a point"),
        ('timezone = "utc"', 'Did you mean "UTC"?'),
        ('timezone = "kuala lumpur"', 'Did you mean "Asia/Kuala_Lumpur"?'),
    ],
)
def test_a_slip_is_met_with_its_cure(tmp_path, line, cure):
    (tmp_path / "warnd.toml").write_text(f"# Settings\n{line}\n", encoding="utf-8")
    with pytest.raises(InputError) as caught:
        load_settings(tmp_path / "warnd.toml")
    assert cure in str(caught.value)


def test_a_credential_that_is_renewed_or_not_loaded_is_read_from_its_file(tmp_path, monkeypatch):
    for folder, name in ("loaded", "smtp"), ("etc", "smtp"), ("etc", "teams"):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / name).write_text(folder)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path / "loaded"))
    monkeypatch.setattr(fields, "SYSTEM_CREDENTIALS", tmp_path / "etc")
    for started_s, expected in (time.time() + 60, "loaded"), (time.time() - 60, "etc"):
        os.utime(tmp_path / "loaded" / "smtp", (started_s, started_s))
        assert fields.Secret(credential="smtp").reveal() == expected
    (tmp_path / "etc" / "smtp").write_text("")
    assert fields.Secret(credential="smtp").reveal() == "loaded"
    assert fields.Secret(credential="teams").reveal() == "etc"
