"""Local levels from a site's own rain and, where there are any, its landslides.

Start with `run`, which does this for each of the `gauges` and its `history`:

- `landslides` picks those that may be used, and `audit` says what is doubtful about them.
- `timing` finds the score that was in force when each came.
- `selection` chooses among the general and local `hazard_scores`, all written as `formulas`.
- `budget` sets the cut-offs, and `outcomes` says what each would have caught and cost.
- `fitting` does all of that for one gauge, and adds the `scenarios` of its pack.
- `packs` makes the rule packs; `findings` and `report` say what they would have done.
"""
