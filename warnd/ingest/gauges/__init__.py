"""A rain gauge's table, in whatever form it was published, as readings.

Start with `reader`. A table becomes `rows.Rows` (a stamp and an amount), then
`intervals.RainIntervals` (a period and an amount), and then readings.

On the way, `monthly_layouts`, `several_gauges` and `columns` find the data, and `steps` finds how
often the gauge reports. `periods` or `tips` gives each amount its period. `counters`, `weighing`
and `overlapping_sums` turn totals into amounts. `doubts` looks for signs of a wrong setting.

`growing` reads a file from where it was left. `daily_totals` and `frames` present the readings,
for `warnd read` and for Python.
"""
