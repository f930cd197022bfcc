"""What rules would have done in the past, and how to fit better ones. Nothing here alerts anyone.

- `interface` is the Python interface: `backtest`, `calibrate` and `compute_indicators`.
- `records` gives them their rain, from the store or from a table.
- `landslides` gives each landslide of an inventory its site and its day.
- `replay` follows each site through its past, and scores the levels against landslides.
- `calibration` fits local levels to a budget of days under alert.
- `scores` and `intervals` are the verification scores and their uncertainty.
- `map_rain` finds the rain for a day's hazard map among the settings' sources.
- `reports` builds the HTML reports.

Start with `replay.run`, which both the command and `interface` call.
"""
