"""Replay plans exactly the messages that `apply_policy` gives when it is called at every moment."""

from types import SimpleNamespace

import numpy as np
import pytest

from warnd.alerts.audience import Audience
from warnd.alerts.evaluation import Evaluation, Growth
from warnd.alerts.events import joined, level_events
from warnd.alerts.policy.apply import apply_policy
from warnd.alerts.policy.state import PolicyState
from warnd.alerts.policy.timelines import outage_events
from warnd.alerts.policy.worsening import describe_growth
from warnd.analysis.replay.backtest import Backtest
from warnd.analysis.replay.history import LevelSteps, PlaceHistory, zone_history
from warnd.analysis.replay.mail import _changes_told, plan_mail
from warnd.core.levels import DataState, Level
from warnd.core.messages import Kind
from warnd.engine.growth import GROWTH
from warnd.ingest.settings import load_settings
from warnd.service.sites.watchlist import build_watchlist

SEEDS = range(30)
# Batches, reminders and the end of flapping all fall on a quarter of an hour.
MOMENTS_S = 1_700_000_100 + 900 * np.arange(400)
MOMENT = np.dtype([("at_s", "i8"), ("data", "i1"), ("overdue", "i1")])
RECIPIENTS = ["duty", "chief", "mayor"]
SOURCES = {"a": ["g1"], "b": ["g1", "g2"], "c": ["g2", "g3"], "d": ["g3"]}


def random_settings(random):
    def some_recipients():
        return random.choice(RECIPIENTS, random.integers(1, 4), replace=False).tolist()

    text = 'timezone = "UTC"\n[maildir]\npath = "mail"\n'
    text += f'[messages]\nremind_every = "{random.choice([1, 2, 6])}h"\n'
    for name in RECIPIENTS:
        text += f'[recipients.{name}]\nemail = "{name}@example.org"\n'
    text += 'min_level = "warning"\n'
    for gauge in ("g1", "g2", "g3"):
        text += f'[gauges.{gauge}]\npath = "{gauge}.csv"\n'
    for site, rain in SOURCES.items():
        text += f'[sites.{site}]\nrain = {rain}\nrules = "ft185"\nnotify = {some_recipients()}\n'
    text += f'[zones.north]\nsites = ["a", "b", "c"]\nnotify = {RECIPIENTS[random.integers(3) :]}\n'
    return text + f"min_sites = {random.integers(1, 3)}\n"


def wandering(random, choices, chance):
    """Draw a value for each moment, which is drawn afresh with the given chance."""
    runs = np.cumsum(random.random(len(MOMENTS_S)) < chance)
    return random.choice(choices, runs[-1] + 1)[runs]


def random_site(random):
    """Stand in for a site's `SiteLevels`, and add its growth."""
    choices = [Level.NORMAL, Level.WATCH, Level.WARNING, Level.WARNING]
    levels = wandering(random, choices, random.choice([0.03, 0.1, 0.4])).astype(np.int8)
    moments = np.zeros(len(MOMENTS_S), MOMENT)
    moments["at_s"] = MOMENTS_S
    moments["data"] = wandering(random, [DataState.OK, DataState.OK, DataState.BLIND], 0.03)
    moments["overdue"] = wandering(random, [0, 0, 0, 1, 2, 3], 0.03)
    standing = (levels == Level.WARNING) & (np.append(0, levels[:-1]) == Level.WARNING)
    grows = standing & (random.random(len(levels)) < random.choice([0.03, 0.3]))
    growth = np.zeros(grows.sum(), GROWTH)
    growth["at_s"] = MOMENTS_S[grows]
    growth["was"], growth["now"] = random.uniform([50, 150], [100, 300], (len(growth), 2)).T
    return SimpleNamespace(levels=levels, series=SimpleNamespace(moments=moments), growth=growth)


def gist(events, worse, ids):
    """Reduce a message to its events, each with the changes for the worse that it tells."""
    tells_changes = events["kind"][0] in (Kind.ALERT, Kind.STAND_DOWN)
    return sorted(
        (event.item(), worse.get(ids[event["place"]], []) if tells_changes else [])
        for event in events
    )


def stepped(watchlist, sites):
    settings, state = watchlist.settings, PolicyState()
    audience, mail = Audience(settings), {name: [] for name in RECIPIENTS}
    for index, now_s in enumerate(MOMENTS_S.tolist()):
        evaluations = []
        for name, site in sites.items():
            _, data, bits = site.series.moments[index].item()
            grown = site.growth[site.growth["at_s"] == now_s]
            changes = describe_growth(watchlist.sites[name].pack, name, name, grown)
            overdue = {source: bool(bits >> n & 1) for n, source in enumerate(SOURCES[name])}
            level = Level(site.levels[index])
            evaluation = Evaluation(name, name, level, DataState(data), now_s, "UTC")
            evaluations.append(evaluation._replace(overdue=overdue, growth=Growth(tuple(changes))))
        state, events = apply_policy(state, evaluations, [], now_s, settings, audience)
        for name, told in events.told.items():
            worse = events.worse.get(name, {})
            mail[name] += [gist(message, worse, audience.ids) for message in told.messages()]
    return mail


def replayed(watchlist, sites):
    audience = Audience(watchlist.settings)
    backtest = Backtest("random", SimpleNamespace(watchlist=watchlist), None, audience)
    start_s, stop_s = MOMENTS_S[[0, -1]].tolist()
    for number, (name, site) in enumerate(sites.items()):
        steps = LevelSteps.of(MOMENTS_S, site.levels)
        outages = outage_events(number, site, len(SOURCES[name]))
        events = joined([level_events(number, *steps, int(Level.UNKNOWN)), outages])
        history = PlaceHistory(name, name, start_s, stop_s, steps, events, growth=site.growth)
        backtest.sites.append(history)
    min_sites = watchlist.settings.zones["north"].min_sites
    backtest.zones.append(zone_history("north", "north", len(sites), backtest.sites[:3], min_sites))
    return {
        mail.recipient: [
            gist(mail.plan.events_of(index), _changes_told(backtest, mail.plan, at_s), audience.ids)
            for index, at_s in enumerate(mail.messages["at_s"].tolist())
        ]
        for mail in plan_mail(backtest)
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_replay_plans_what_the_policy_tells_step_by_step(tmp_path, seed):
    random = np.random.default_rng(seed)
    (tmp_path / "warnd.toml").write_text(random_settings(random))
    watchlist = build_watchlist(load_settings(tmp_path / "warnd.toml"))
    sites = {name: random_site(random) for name in SOURCES}
    expected = stepped(watchlist, sites)
    assert any(changes for mail in expected.values() for message in mail for _, changes in message)
    assert replayed(watchlist, sites) == expected
