"""`warnd status` says what keeps a level up, and whether the service is scoring."""

import json
from datetime import datetime
from unittest.mock import patch


def test_a_warning_that_a_silent_gauge_holds_says_so(station):
    station.rain([70])
    station.cycle(1)
    assert "cannot fall" not in station.command("status").out
    station.cycle(4)
    assert "cannot fall while main is silent" in station.command("status").out


def test_check_fails_until_the_first_cycle_and_again_five_minutes_after_the_last(station):
    station.rain([70])
    assert "No cycle" in station.command("status", "--check", expect=1).out
    station.cycle(1)
    scored_at = json.loads(station.command("status", "--json").out)["scored_at"]
    scored_s = int(datetime.fromisoformat(scored_at).timestamp())
    for age_s, code in (300, 0), (301, 1):
        with patch("warnd.cli.commands.status.wall_clock", return_value=scored_s + age_s):
            assert station.command("status", "--check", expect=code).out.count("\n") == 1
