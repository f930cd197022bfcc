"""The SQLite database in the state folder, and the only SQL in warnd.

Start with `schema`, the tables and their migrations, and `database`, which opens them as a `Store`.
Every other module is functions that take a `Store`, or just the `connection` beneath it:

- Readings: `readings`, with `novelty` (which are new), `packed` and `pack_format` (how they are
  kept); `rereading` and `moving` follow edits of a gauge's settings. `forecasts` has ensembles, and
  `thinning` thins out old ones. `feeds` has the receipts and the problems.
- What cycles write: `decisions`, `outbox` with `contents`, `backlog` and `cap`; and for jobs,
  `earthquakes`.
- What officers write: `actions` and `orders`.
- What a standby holds back, and compares with its primary: `standby`.
- Only reading: `ranking` and `journal` for the console, `inquiry` and `export`.
- The file itself: `upgrade`, `repair` with `trees`, and `backup`. `marks` keeps the service's
  health outside it.

`Store.tables` is sqlite-utils, which imports pandas. So it serves only where the service writes,
and not in a loop over readings. All SQL must run on SQLite 3.34.
"""
