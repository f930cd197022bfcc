"""One pack for many sites, through a table of their own numbers and advice."""

import json

import pytest

from tests.support.mailserver import text_of
from warnd.core.errors import InputError
from warnd.engine.pack_checks import check_pack
from warnd.engine.rules.lookup import PackFinder

PACK = """
sites_file = "sites.csv"
[levels]
warning = "hazard >= 60"
[indicators]
hazard = "cr1 * factor"
[site_values]
factor = 1
[advice]
warning = "Patrol the road."
"""
TABLE = "site,factor,advice_warning\nweak,1.5,Shut the gate.\nsound,0.7,\n"
PLACES = """
[gauges.main]
path = "main.csv"
[site_defaults]
rain = "main"
rules = "rules"
notify = "duty"
[sites]
weak = {}
sound = {}
new = {}
"""


def finder_of(folder, table=TABLE):
    (folder / "rules").mkdir(exist_ok=True)
    (folder / "rules" / "region.toml").write_text(PACK)
    (folder / "rules" / "sites.csv").write_text(table)
    return PackFinder(folder)


def test_each_site_warns_by_its_own_row_and_an_inquiry_still_finds_that_row(station):
    finder_of(station.folder)
    station.configure(PLACES)

    def warned(day, rain_mm):
        station.rain(rain_mm)
        station.cycle(day)
        return {site["id"] for site in station.status()["sites"] if site["level"] == "warning"}

    assert warned(1, [0]) == set()
    station.rain([0, 40])
    station.now_s += 86_400
    station.run_at(station.now_s)
    [text] = (" ".join(text_of(message).split()) for message in station.mail.take())
    assert "warns sooner" in text
    assert "Shut the gate." in text
    assert warned(3, [0, 40, 85]) == {"weak", "new"}
    assert warned(4, [0, 40, 85, 86]) == {"weak", "new", "sound"}
    assert "no row for new" in station.command("check").out

    finder_of(station.folder, TABLE.replace("1.5", "1"))
    found = json.loads(station.command("explain", "weak", "--at", "2024-03-03 09:00", "--json").out)
    assert found["in_force"]["pack"]["site_values"] == {"factor": 1.5}
    assert found["evidence"]["values_then"]["indicators"]["hazard"] == 60


def test_a_folder_or_a_sites_name_in_it_finds_the_regions_pack_unless_it_has_its_own(tmp_path):
    finder = finder_of(tmp_path)
    (tmp_path / "rules" / "sound.toml").write_text('[levels]\nwatch = "cr1 > 9"')
    assert finder.find("rules", "weak") is finder.find("rules/weak.toml", "weak")
    assert finder.find("rules", "sound").name == "sound"
    with pytest.raises(InputError, match="there is no rule pack"):
        finder.find("rules/wek.toml", "weak")


def test_the_table_is_part_of_the_digest(tmp_path):
    packs = [finder_of(tmp_path, table).find("rules", "") for table in (TABLE, TABLE + "b,2,\n")]
    assert packs[0].digest != packs[1].digest


def test_a_table_may_be_saved_by_a_spreadsheet(tmp_path):
    pack = finder_of(tmp_path, "Factors\n\nSite;Factor\n'-km 4;1,5\nblank;\n").find("rules", "")
    assert pack.site_table.numbers == {"-km 4": {"factor": 1.5}, "blank": {"factor": 1}}


@pytest.mark.parametrize(
    ("table", "refusal"),
    [
        *((f"site,factor\na,1\nb,{n}", "line 3.*from 0.25 to 5") for n in (0, -1, 0.083, 8.3)),
        ("site,factor\na,1\na,2", 'line 3: "a" has a row already'),
        ("site,factor\na,high", "not a number"),
        ("site,facter\na,1", 'there is no column "factor"'),
    ],
)
def test_a_table_that_would_silence_or_mislead_is_refused(tmp_path, table, refusal):
    with pytest.raises(InputError, match=refusal):
        check_pack(finder_of(tmp_path, table).find("rules", "a"))


def test_a_row_at_which_no_rain_could_warn_is_refused(tmp_path):
    finder = finder_of(tmp_path, "site,gain\na,1\nb,0\nc,-1")
    (tmp_path / "rules" / "region.toml").write_text(PACK.replace("factor", "gain"))
    with pytest.raises(InputError, match="no rain reaches warning at b, c"):
        check_pack(finder.find("rules", "a"))
    finder = finder_of(tmp_path, "site,gain\na,1\nb,-20")
    pack = PACK.replace("* factor", "* sqrt(cr1 + gain)").replace("factor", "gain")
    (tmp_path / "rules" / "region.toml").write_text(pack)
    with pytest.raises(InputError, match="hazard cannot be worked out at b"):
        check_pack(finder.find("rules", "a"))


def test_a_zone_says_when_an_edit_of_the_rules_stood_it_down(station):
    finder_of(station.folder)
    station.configure(PLACES + '[zones.north]\nsites = ["weak"]\nnotify = "north@example.org"')
    station.rain([50])
    station.cycle(1)
    finder_of(station.folder, "site,factor\nweak,1")
    station.restart()
    station.run_at(station.now_s + 60)
    [message] = [m for m in station.mail.take() if m["To"] == "north@example.org"]
    assert "Stand-down" in message["Subject"]
    assert "The rules have just been changed" in text_of(message)
