"""From readings to levels. Nothing here touches a clock, the network or the database.

Start at `evaluate`, which runs these in turn: `series` turns a site's readings into `revisions` of
its steps; `indicators` computes numbers from those and from the `ground`; `rules` gives each step a
level; and `levels` holds a level until it may fall.

`margin`, `outlook` and `growth` ask more of the result, and `pack_checks` tests a rule pack.
"""
