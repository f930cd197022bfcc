"""Past seasons, through the same steps as the service. It only reads, and sends nothing.

Start with `run`, which calls the rest in this order:

- `period` chooses the days.
- `backtest` evaluates every site under one choice of rules, and `history` keeps its levels.
- `issued` gives the same histories from the stored decisions, for `--rules issued`.
- `mail` works out the messages that would have gone out.
- `verification` scores the levels against the landslides, and `summary` gathers the figures.
- `files` writes the tables, `headlines` words the main figures, and `report` lays them out.
"""
