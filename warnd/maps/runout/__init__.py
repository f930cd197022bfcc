"""How far debris could travel from a source area, and what lies in its way.

Start at `survey.ReachEstimator.follow`. It measures the `source` on the `ground`, traces the
`path`, makes two `estimates`, finds the `assets` in the way, and gives a `result`.
Sources are drawn by hand, or picked from the `prone_ground` of a susceptibility map.
"""
