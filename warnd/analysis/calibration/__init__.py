"""Local levels from a region's own rain and, where there are any, its landslides and its map.

Start with `run`, which groups the sites by their `gauges`, each of which has a `history`:

- `landslides` picks those that may be used, `timing` finds their steps, and `audit` says what is
  doubtful about them.
- `selection` chooses among the general and local `hazard_scores`, all written as `formulas`, on
  a sample of every gauge (`pooling`). `scored_gauge` applies that choice to each.
- `factors` says how much sooner a site should warn, by its landslides and its `susceptibility`.
  `site_factors` applies that to the region.
- `budget` sets the cut-offs by the `alert_days`, and `outcomes` says what each catches and costs.
- `fitting` does all of that in turn, and adds its `cautions` and the counts of `past_storms`.
- `packs` makes the pack, with its `scenarios` and table, to replace the `current_rules`.
  `findings` and `report` say what it would have done.
"""
