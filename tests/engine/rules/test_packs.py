from datetime import date
from pathlib import Path

import numpy as np
import pytest

from warnd.core.errors import InputError
from warnd.core.levels import Level
from warnd.core.shipped import RULE_PACKS
from warnd.engine.pack_checks import check_pack, scenario_levels
from warnd.engine.revisions import Revisions
from warnd.engine.rules.pack import load_pack, parse_pack
from warnd.engine.rules.pack_file import Scenario
from warnd.engine.rules.scoring import IndicatorValues
from warnd.engine.rules.writing import write_pack

FT185 = load_pack(RULE_PACKS / "ft185.toml")


def pack_of(text):
    return parse_pack(text, Path("trial.toml"))


@pytest.mark.parametrize("path", sorted(RULE_PACKS.glob("*.toml")), ids=lambda path: path.stem)
def test_each_shipped_pack_passes_its_scenarios_and_says_where_it_is_valid(path):
    pack = load_pack(path)
    check_pack(pack)
    assert pack.file.scenarios and pack.file.valid_for


def test_the_five_failures_of_the_paper_give_four_warnings_and_a_watch():
    table_2 = [(3, 212), (39, 249), (0, 203), (16, 132), (60, 217)]  # the day's rain, and CR14
    rain_um = [[(cr14 - day - 144) * 1000, *[12_000] * 12, day * 1000] for day, cr14 in table_2]
    rain_um[3] = [8_000, *[9_000] * 12, 16_000]
    scores = IndicatorValues(FT185, Revisions.of(rain_um))
    assert scores["cr14"][13::14].tolist() == [cr14 for _, cr14 in table_2]
    assert [str(Level(level)) for level in scores.levels()[13::14]] == [
        *["warning"] * 3,
        "watch",
        "warning",
    ]


def test_the_logistic_diagnostic_crosses_one_half_where_the_paper_says():
    dry_day, dry_fortnight = [195_700, 0], [0, 87_100]
    scores = IndicatorValues(FT185, Revisions.of([dry_day, dry_fortnight]))
    assert scores["logistic_score"][1::2] == pytest.approx(0.5, abs=0.001)


def test_hold_days_keeps_a_level_for_so_many_observed_days():
    pack = pack_of('hold_days = 3\n[levels]\nwatch = "cr1 >= 10"')
    scenario = Scenario(name="", rain_mm=[10, 0, 0, 0, 0], levels=["normal"] * 5)
    assert scenario_levels(pack, scenario) == [Level.WATCH] * 4 + [Level.NORMAL]


def test_a_lost_indicator_is_false_when_raising_and_true_for_14_days_when_lowering():
    pack = pack_of('[levels]\nwatch = "cr1 >= 90 or (cr1 >= 10 and soil_root > 0.4)"')
    scores = IndicatorValues(
        pack, Revisions.of([10_000] * 20, given={"soil_root": [0.1] + [np.nan] * 19})
    )
    assert scores.levels().tolist() == [0] * 20
    assert scores.levels(lowering=True).tolist() == [0] + [1] * 14 + [0] * 5


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[levels]\nwatch = "cr14 >= 130 and cr1 < 50"', "more rain lowered"),
        ('[levels]\nwatch = "cr1 - ar1 > 20"', "more rain lowered"),
        ('[levels]\nwatch = "cr3 > 40 and soil_root > 0.3"', "without soil moisture"),
        ('[levels]\nwatch = "cr1 > 60000"', "no rain reaches watch"),
        ('[levels]\nwatch = "cr41x > 1"', 'levels.watch: unknown indicator "cr41x"'),
        ('[levels]\nwatch = "cr400 > 1"', "from 1 to 365"),
        ('[levels]\nwach = "cr1 > 1"', 'Did you mean "watch"'),
        ("[levels]", "give a condition"),
        ('format = 2\n[levels]\nwatch = "cr1 > 1"', "Upgrade warnd"),
        ('[indicators]\na = "b"\nb = "a + cr1"\n[levels]\nwatch = "a > 1"', "depends on itself"),
        ('[indicators]\ncr1 = "cr2"\n[levels]\nwatch = "cr1 > 1"', "name is taken"),
        (
            '[levels]\nwatch = "cr1 > 9"\n'
            '[[scenarios]]\nname = "x"\nrain_mm = [9]\nlevels = ["watch"]',
            'scenario "x": day 1 is at normal, not watch',
        ),
    ],
)
def test_a_faulty_pack_is_refused_with_the_cause(text, words):
    with pytest.raises(InputError, match=words):
        check_pack(pack_of(text))


def test_a_written_pack_reads_back_the_same(tmp_path):
    content = {
        "valid_for": 'A "long" text \\ with all sorts. ' * 6 + "End.",
        "fitted": {"until": date(2020, 1, 2)},
        "levels": {"watch": "cr1 >= 5"},
        "scenarios": [{"name": "é", "rain_mm": [5.0], "levels": ["watch"], "given": {}}],
    }
    write_pack(tmp_path / "a.toml", content, "A comment.")
    assert load_pack(tmp_path / "a.toml").file.model_dump(exclude_unset=True) == {
        "format": 1,
        **content,
    }
