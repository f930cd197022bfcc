"""From levels and officers' orders to events, and from events to words.

Nothing here reads the store, the clock or the network. In the order in which a cycle uses them:

- `evaluation`: what the engine found at one site, and `storms`: the rain behind its alert.
- `policy`: who is told what, and when. Start at `policy.apply.apply_policy`. It gives `events`,
  and `audience` sorts them by recipient.
- `presentation`: an evaluation and the policy's state become a `report.PlaceReport`.
- `notices` and `drafts`: events and reports become the facts of a message. A `briefing` sums up
  several places, and its `sheets` list them all.
- `wording`: a draft becomes a message, through the `templates` and within a `budget` of words.

`earthquakes` and `undelivered` draft the messages that are not about a level, `short` cuts a
message down for SMS, and `samples` and `older_layouts` look after an operator's own templates.
"""
