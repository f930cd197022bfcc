import pytest

from tests.support.public import cap_command, every_alert, go_public, read_feed
from tests.support.station import at

CALM, WATCH, WARNING, WORSE = [0, 0, 0], [45, 45, 45], [45, 45, 70], [45, 45, 140]
WITHDRAWN = [("Cancel", "None")]


@pytest.fixture(autouse=True)
def withdrawn_warning(station, monkeypatch):
    monkeypatch.setattr("warnd.cli.acting.wall_clock", lambda: station.now_s)
    go_public(station)
    assert told_after(station, WARNING, 8) == [("Alert", "Avoid")]
    cap_command(station, "withdraw", "slope", "--who", "Aini", "--why", "A test")
    assert told_after(station, WARNING, 8.1) == WITHDRAWN


def told_after(station, rain_mm, hour):
    station.rain(rain_mm)
    station.run_at(at(3, hour))
    return [(alert.msgType, alert.responseType) for alert in read_feed(station)]


def test_a_withdrawal_leaves_the_level_and_never_ends_in_an_all_clear(station):
    assert station.site()["level"] == "warning"
    assert "does not mean that the danger has passed" in read_feed(station)[0].description
    assert told_after(station, WATCH, 9) == WITHDRAWN
    assert 'withdrawn by Aini ("A test")' in cap_command(station, "list").out
    assert told_after(station, CALM, 10) == WITHDRAWN
    assert "AllClear" not in [alert.responseType for alert in every_alert(station)]


@pytest.mark.parametrize("storms", [[WORSE], [WATCH, WARNING]])
def test_a_rise_or_a_worse_warning_is_published_after_a_withdrawal(station, storms):
    told = [told_after(station, rain_mm, hour) for hour, rain_mm in enumerate(storms, 10)]
    assert ("Alert", "Avoid") in told[-1]
