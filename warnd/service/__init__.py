"""The running service: what runs when, one cycle, and what officers do to it.

Read these three first:

- `daemon` is the timetable.
- `runner` has the steps that it calls: pull a feed or run a job, and then score and send.
- `cycle` is one cycle: evaluate the sites that may have changed, apply the alert policy, and commit
  the result with its messages. Start at `Scorer.score`. `situation` carries what it found to the
  next cycle, and `policy_state`, `digest` and `links` serve it.

What runs when, each in a thread of its own:

- A feed or a background job: at its own `every_s`, and each minute while it is behind.
- A cycle: when readings arrive or an officer acts, and at least once a minute.
- Sending: after each cycle, and every five seconds for retries.
- The alarm for an outage: every second.
- An inspection of the database: every five minutes, or six hours if it is large.

`warnd run --once` takes the same steps once, in `runner.Service.run_once`.

The packages are `feeds` (storing what they fetch), `jobs` (slow work beside the cycles), `sites`
(from stored readings to evaluations), `health` (the service's watch on itself), `actions` (what
officers do), `standby` (a second machine) and `check`. `backfill`, `status` and `drill`
each serve one command.
"""
