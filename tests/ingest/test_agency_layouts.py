"""Inventories, a site table and a reply in agencies' layouts, through the commands."""

import shutil

import pytest

from tests.support.commands import warnd
from tests.support.data import reference
from tests.support.station import read_rows
from warnd.ingest.settings import load_settings

CAUGHT = "2024-05-15 warning"
FAR = [f"2024-04-{day} more than 25 km from any site" for day in (20, 25)]


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    for name in "warnd.toml", "rain.csv":
        shutil.copyfile(reference(f"../cases/{name}"), folder / name)
    warnd("ingest", "--config", folder / "warnd.toml")
    return folder / "warnd.toml"


@pytest.mark.parametrize(
    ("case", "setting", "rows"),
    [
        ("midnight-placeholder/input.csv", "", [CAUGHT]),
        ("no-settings/input.csv", "encoding=cp1252", [CAUGHT]),
        ("no-settings/points.geojson", "", [CAUGHT]),
        ("no-settings/ambiguous.csv", "date_order=dmy", ["2024-04-03 normal", "2024-05-05 normal"]),
        ("one-vague-row/input.csv", "", [CAUGHT, FAR[0]]),
        ("one-vague-row/month-only.csv", "", [CAUGHT, "with no full date"]),
        ("place-ignored/input.csv", "", [CAUGHT, *FAR]),
        ("place-ignored/one-cell.csv", "point_column=geolocation", [CAUGHT, *FAR]),
        ("time-ignored/input.csv", "", ["2024-05-15 normal"]),
        ("time-ignored/event-time.csv", "", ["2024-05-15 normal"]),
    ],
)
def test_inventories(config, tmp_path, case, setting, rows):
    inventory = reference(f"../cases/inventory-{case}")
    words = ["replay", "--config", config, "--landslides", inventory, "--out", tmp_path]
    if setting:
        refusal = warnd(*words, expect=2).err
        assert setting.partition("=")[0] in refusal
        assert "--set KEY=VALUE" in refusal
        words += ["--set", setting]
    warnd(*words)
    found = read_rows(tmp_path / "landslides.csv")
    assert [f"{r['date']} {r['level']}{r['left_out']}".strip() for r in found] == rows


def test_a_table_of_sites_keeps_the_agencys_columns(config, tmp_path):
    table = reference("../cases/site-table-from-agency/input.csv")
    (tmp_path / "warnd.toml").write_text(f'sites_file = "{table}"\n{config.read_text()}')
    site = load_settings(tmp_path / "warnd.toml").sites["k12"]
    assert site.attributes == {"municipio": "Villa Clara", "altitud": 1820}


def test_a_reply_in_json():
    words = ["read", reference("../cases/json-reply/input.json")]
    for setting in "rain_column=value", "unit=mm":
        assert f"Set {setting.partition('=')[0]}" in warnd(*words, expect=2).err
        words += ["--set", setting]
    assert warnd(*words).out.split() == ["date,rain_mm", "2024-05-14,12.0"]
