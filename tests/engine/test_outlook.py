from pathlib import Path

import pytest

from tests.support.forecasts import continued, synthetic_case
from warnd.core.units import DAY_S, HOUR_S
from warnd.engine.outlook import futures_of
from warnd.engine.rules.pack import parse_pack

PACK = parse_pack(
    '[levels]\nwatch = "decay3 + cr1 >= 55 or rain3h >= 6"\nwarning = "swi + ar2 >= 70"', Path("a")
)


@pytest.mark.parametrize("step_s", [DAY_S, HOUR_S, HOUR_S // 4])
def test_each_member_gets_the_levels_that_it_would_if_it_came_true(step_s):
    now, forecast = synthetic_case(PACK, 1, step_s, past_days=100, members=12)
    futures, count = futures_of(PACK, now.record, now.series, forecast), len(forecast.end_s)
    assert len(set(futures.levels.flat)) > 1
    for member, levels in enumerate(futures.levels):
        true = continued(now, forecast, member)
        at = true.series.times.position_at(forecast.end_s - 1)
        assert levels[:count].tolist() == true.rule_levels[at].tolist()
