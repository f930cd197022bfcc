"""The primary's answer to its standby. The console gives it, from what the service has stored."""

from collections.abc import Iterator

from warnd.service.sites.watchlist import Watchlist
from warnd.service.standby.doubts import is_mostly_blind
from warnd.service.standby.following import described, key_of
from warnd.service.standby.protocol import Answer, Call, PrimaryAction
from warnd.service.standby.setups import Setup, checksum, setup_checksum
from warnd.service.standby.state import note_call
from warnd.store import decisions, outbox, standby
from warnd.store.actions import find_action
from warnd.store.database import Store
from warnd.store.marks import Marks

_MOST_ACTIONS, _MOST_READINGS = 1_000, 100_000  # the rest go with the next answer


def answer_call(store: Store, watchlist: Watchlist, setup: Setup, call: Call, now_s: int) -> Answer:
    """Note that the standby has called, and say how things stand."""
    settings, since_s = watchlist.settings, now_s - call.look_back_s
    with store.transaction(writing=False):
        answer = Answer(
            nonce=call.nonce,
            now_s=now_s,
            scored_s=decisions.last_cycle_s(store),
            has_fault=bool(Marks(settings.state_dir).fault()),
            gauges=standby.gauge_feeds(store),
            unsent=list(outbox.waiting_routes(store)),
            places=standby.place_views(store, call.places),
            changes=standby.changes_since(store, since_s) if call.recipients else [],
            told=standby.told_since(store, call.recipients, since_s),
            actions=list(_actions(store, watchlist, call)) if call.follows_actions else [],
            setup=None if call.setup == setup_checksum(setup) else setup,
            heartbeat=checksum(settings.heartbeat_url),
        )
    if call.is_blind and not is_mostly_blind(settings.sites, answer.places):
        call = call.model_copy(update={"can_score": False})
    if not call.is_trial:
        note_call(store, call, now_s)
    return answer


def _actions(store: Store, watchlist: Watchlist, call: Call) -> Iterator[PrimaryAction]:
    """Yield the actions that are pending, and then the next ones.

    If the log is no longer the one that the standby was following, it gets all of it.
    """
    after, key = call.last_action or (0, "")
    last, pending = find_action(store, after), sorted(call.pending)
    if not (last and key_of(last) == key):
        after, pending = 0, []
    readings = 0
    for number in [*pending, *standby.action_numbers_after(store, after, _MOST_ACTIONS)]:
        if number > after and readings > _MOST_READINGS:
            return
        if action := find_action(store, number):
            yield (found := described(store, watchlist, action))
            readings += len(found.readings) * (number > after)
