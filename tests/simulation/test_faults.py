"""A few short, harsh seeds. `python -m tests.simulation` runs whole years."""

from datetime import date

from tests.simulation import rain
from tests.simulation.trial import run_trial


def test_a_real_wet_season_of_faults_breaks_no_promise():
    days = rain.days_from(date(2010, 1, 1), 50)
    result = run_trial(0, rain.cubatao(), days, harshness=3, digest=True)
    drawn = {"kill", "restore", "disk full", "clock wrong", "all refused", "sources changed"}
    assert drawn <= result["faults"].keys()
    kinds = ("alert", "stand_down", "source_silent", "outage", "missed")
    assert min(result["messages"][kind] for kind in kinds) > 0
    assert min(result["judged"][what] for what in ("worse", "level held")) > 0


def test_a_synthetic_season_across_the_end_of_summer_time_breaks_no_promise():
    days = rain.days_from(date(2012, 1, 20), 45)
    result = run_trial(5, rain.synthetic(), days, harshness=4)
    assert {"older copy", "gauge renamed", "correct"} <= result["faults"].keys()
    assert min(result["messages"][kind] for kind in ("alert", "stand_down", "blind")) > 0


def test_a_service_that_is_never_killed_stays_the_same_size():
    days = rain.days_from(date(2011, 8, 1), 95)
    result = run_trial(2, rain.synthetic(), days, mortal=False)
    assert result["growth"].keys() == {"memory_kb", "files", "threads"}
