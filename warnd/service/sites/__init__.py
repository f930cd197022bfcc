"""Each site's sources, rules and stored record, brought together for scoring.

Start with `watchlist`, the sites as the settings give them, which `validation` checks. `records`
loads their readings, with `source_changes` for former sources, and `assessment` gives their
levels. `evaluations` describes those, `reports` presents them, and `susceptibility` words the maps.
`outlooks` carries them on with the forecast. `schedule` says which sites a cycle must score.
`source_problems` lists the sources that are silent or doubtful, and `gauge_states` every gauge.
"""
