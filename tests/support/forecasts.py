"""A synthetic record and ensemble, and what the engine gives if one member comes true."""

import numpy as np

from warnd.core.calendar import Calendar
from warnd.core.forecasts import ForecastRain
from warnd.core.readings import ends_s, make_readings
from warnd.core.units import DAY_S, HOUR_S
from warnd.engine.evaluate import EvaluationInput, evaluate
from warnd.engine.series.record import SiteRecord, SourceRecord, TimeSpan

FIRST_DAY = 19_000


def levels_of(pack, readings, step_s):
    readings["arrived_s"] = known_s = ends_s(readings)
    source = SourceRecord("gauge", readings, known_s, step_s, 0, DAY_S)
    span = TimeSpan(FIRST_DAY, known_s[-1], known_s[-1])
    return evaluate(pack, [EvaluationInput(SiteRecord(Calendar("UTC"), [source]), span)])[0]


def synthetic_case(pack, seed, step_s, past_days, members):
    """Give a site's levels at a midnight, and a forecast of the week that follows."""
    random, now_s = np.random.default_rng(seed), (FIRST_DAY + past_days) * DAY_S

    def rain_um(length_s, *shape):
        wet = random.random(shape) < 0.2
        return (random.exponential(length_s / 2, shape) * wet).astype(np.int32)

    past_s = np.arange(FIRST_DAY * DAY_S, now_s, step_s)
    now = levels_of(pack, make_readings(past_s, step_s, rain_um(step_s, len(past_s))), step_s)
    length_s = max(step_s, HOUR_S)
    ahead_s = np.arange(now_s, now_s + 7 * DAY_S, length_s)
    to_come_um = rain_um(length_s, members, len(ahead_s))
    return now, ForecastRain(now_s, now_s, ahead_s, ahead_s + length_s, to_come_um)


def continued(now, forecast, member):
    [gauge], lengths_s = now.record.sources, forecast.end_s - forecast.start_s
    ahead = make_readings(forecast.start_s, lengths_s, forecast.rain_um[member])
    return levels_of(now.pack, np.concatenate([gauge.readings, ahead]), gauge.step_s)
