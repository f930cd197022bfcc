"""A standby: a second machine that scores by itself, and sends only when its primary cannot.

The standby queues every message as usual, but the outbox holds it back. It calls the primary's
console every half minute, and lets a message go unsent only once the answer shows that the primary
has told the same news. Whatever is still held at a takeover is sent. In doubt, both send.

- `protocol` is the call and its answer, `calling` makes one, and `setups` compares settings.
- On the primary, `answering` answers, and `watch_on_standby` reports a standby that is missing.
- On the standby, start at `watch_on_primary`. It follows officers' actions with `following`, judges
  the answer with `doubts`, and times the doubt with `timing`. `higher_levels` keeps what the
  primary had in force. `failing` is what a standby does when it cannot score.
- On both, `role` begins or ends the holding back, `state` is what is remembered and shown,
  and `notices` what recipients are told.
"""
