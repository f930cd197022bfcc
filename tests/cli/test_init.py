import json

import numpy as np

from tests.support.commands import warnd
from tests.support.layers import box, line, write_layer
from tests.support.mailserver import read_email
from warnd.cli.demo.standins import StandIns
from warnd.core.times import wall_clock


def test_the_first_settings_pass_check_and_run_and_are_never_overwritten(tmp_path):
    config = ["--config", tmp_path / "warnd.toml"]
    warnd("init", tmp_path, "--timezone", "Europe/Rome", "--email", "me@example.org")
    assert "Perak" in warnd("check", *config).out
    warnd("run", "--once", *config)
    [mail] = (tmp_path / "mail" / "new").iterdir()
    assert "To: me@example.org\nSubject: Blind" in mail.read_text()
    assert "already exists" in warnd("init", tmp_path, expect=2).err


def test_a_bad_option_writes_nothing(tmp_path):
    assert "unknown time zone" in warnd("init", tmp_path, "--timezone", "Mars", expect=2).err
    assert list(tmp_path.iterdir()) == []


def test_bare_coordinates_lead_to_a_running_service(tmp_path):
    random, today = np.random.default_rng(3), wall_clock() // 86_400
    daily_mm = random.gamma(0.7, 14, today + 30) * (random.random(today + 30) < 0.45)
    daily_mm[today - 2 : today + 1] = 200

    def rain_mm_h(lat, lon, start_s, end_s):
        return daily_mm[np.asarray(start_s) // 86_400] / 24

    with StandIns(wall_clock, rain_mm_h, lambda *_: 0.3, tmp_path) as servers:
        servers.world.era5_factor = 1.5
        keys = [f"--set={key}={value}" for key, value in servers.settings["open_meteo"].items()]
        warnd("init", tmp_path / "new", "--lat", "-23.87", "--lon", "-46.45", "--years", 5, *keys)
        config = ["--config", tmp_path / "new" / "warnd.toml"]
        assert "recent rain is scaled by 1.5" in warnd("check", "--feeds", *config).out
        warnd("run", "--once", *config)
    [site] = json.loads(warnd("status", "--json", *config).out)["sites"]
    assert (site["level"], site["data"], site["lat"]) == ("warning", "ok", -23.87)
    assert site["indicators"]["hazard"] > 0
    assert (tmp_path / "new" / "calibration" / "report.html").exists()


def test_layers_and_gauges_lead_to_a_region_whose_zones_warn_apart(tmp_path):
    days = np.arange(wall_clock() // 86_400 - 1_500, wall_clock() // 86_400)
    random, rows = np.random.default_rng(3), ["station,date,rain\n"]
    for gauge, last_mm in ("w", 300), ("e", 0):
        rain_mm = random.gamma(0.7, 14, len(days)) * (random.random(len(days)) < 0.45)
        rain_mm[-10:] = [0] * 9 + [last_mm]
        rows += map(f"{gauge},{{}},{{:.1f}}\n".format, days.astype("M8[D]"), rain_mm)
    (tmp_path / "rain.csv").write_text("".join(rows))
    (tmp_path / "stations.csv").write_text("id,lat,lon\nw,0,0\ne,0,1\n")
    roads = line([0, 0], [0.008, 0], CODE="A1"), line([1, 0], [1.004, 0], CODE="B2")
    zones = box(-1, -1, 0.5, 1, name="West"), box(0.5, -1, 2, 1, name="East", notify="east")
    words = [
        *("--sites", write_layer(tmp_path / "roads.geojson", *roads), "--site-column=id=CODE"),
        *("--zones", write_layer(tmp_path / "zones.geojson", *zones), "--section-length=500"),
        *("--gauges", tmp_path / "rain.csv", "--positions", tmp_path / "stations.csv"),
        *("--zone-email=West=w@example.org", "--recipient=east=e@example.org"),
    ]
    assert "unit" in warnd("init", tmp_path / "new", *words, expect=2).err
    assert "3 sites, 2 zones" in warnd("init", tmp_path / "new", *words, "--set=unit=mm").out
    warnd("run", "--once", "--config", tmp_path / "new" / "warnd.toml")
    mails = map(read_email, (tmp_path / "new" / "mail" / "new").iterdir())
    warned = {mail["To"] for mail in mails if "WARNING" in mail["Subject"]}
    assert warned == {"duty@example.org", "w@example.org"}
