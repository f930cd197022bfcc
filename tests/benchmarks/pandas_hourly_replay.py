"""What a user would write for hourly gauges: FT185's rule on rolling hours, its hold, episodes."""

import sys

import pandas as pd

rain = pd.read_csv(sys.argv[1], parse_dates=["time"], index_col="time")
episodes = []
for gauge, rows in rain.groupby("gauge", sort=False):
    rain_mm = rows["rain_mm"].asfreq("h", fill_value=0)
    cr1, cr14 = rain_mm.rolling(24, min_periods=1).sum(), rain_mm.rolling(336, min_periods=1).sum()
    warning = (cr14 >= 203) | (cr1 >= 60)
    rule = (warning | (cr14 >= 130)).astype("int8") + warning.astype("int8")
    level = rule.rolling(24, min_periods=1).max()
    alert = level > 0
    number = (alert & ~alert.shift(fill_value=False)).cumsum()
    hours = pd.DataFrame({"episode": number, "level": level})[alert].reset_index()
    own = hours.groupby("episode").agg(
        start=("time", "first"), end=("time", "last"), level=("level", "max")
    )
    episodes.append(own.assign(gauge=gauge))
pd.concat(episodes).to_csv(sys.argv[2], index=False)
