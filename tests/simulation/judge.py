"""Each cycle's levels, held against the promises, and the news that they call for."""

from collections import Counter
from typing import NamedTuple

from tests.simulation.days import DAY_S, short_date
from tests.simulation.growth import Told
from tests.simulation.model import BURSTS, FT185, NORMAL, WARNING, WATCH, Site
from tests.simulation.sources import make_sources
from tests.simulation.verdict import require

ZONE, _ZONE_MIN_SITES = "Road", 2
_FRESH_CROSSING_DAYS = 7


class Claim(NamedTuple):
    """What `warnd status` says of a place."""

    level: int
    rule_level: int
    blind: bool
    alert_s: int | None  # it changes with each new alert
    orders: frozenset  # of "acknowledged", "silence" and "override"


class News(NamedTuple):
    kind: str
    place: str
    level: int | None = None
    date: str | None = None  # the first of a crossing
    at_stake: int = WARNING  # whoever wants no less than this level hears of it
    must_say: tuple = ()
    is_optional: bool = False


class Cycle(NamedTuple):
    clock_s: int
    news: list
    views: dict
    levels: dict
    unanswered: set  # the places whose warning is neither acknowledged nor silenced
    silenced: set


class Place:
    """A site or the zone as of the last cycle, and the officers' orders for it."""

    def __init__(self):
        self.level = self.rule_level = NORMAL
        self.alert_s, self.told, self.acknowledged = None, None, False
        self.told_blind, self.flaps, self.back_s = False, False, None
        self.silence_until_s, self.silence_passed = None, False
        self.override_until_s, self.override_level, self.override_s = None, None, None


class Judge:
    def __init__(self, bridge_rain):
        self.sources = make_sources()
        rain = {"Cutting": ["hand"], "Bridge": bridge_rain, "Culvert": ["lone"], "Ridge": ["imerg"]}
        self.sites = {
            name: Site(tuple(map(self.sources.get, names)), BURSTS if name == "Culvert" else FT185)
            for name, names in rain.items()
        }
        self.places = {name: Place() for name in [*self.sites, ZONE]}
        self.counts, self.old_crossings, self._views = Counter(), set(), {}

    def has_news(self, clock_s):
        """Whether a cycle would have to change a level."""
        levels = {name: self.places[name].rule_level for name in self.sites}
        bounds = {
            name: site.view(clock_s).bounds(levels[name], self._views.get(name))
            for name, site in self.sites.items()
        }
        return any(not least <= levels[name] <= most for name, (least, most) in bounds.items())

    def cycle(self, clock_s, claims):
        """Check what the service claims after a cycle, and work out what it owes."""
        views, news, worse = {}, [], False
        for name, site in self.sites.items():
            site.note_cycle(clock_s)
            view = views[name] = site.view(clock_s)
            place, claim = self.places[name], claims[name]
            self._check_rules(name, view, claim)
            earlier, rules_fell = place.level, claim.rule_level < place.rule_level
            level, is_worse, ended = self._follow_site(name, view, claim, clock_s)
            takeover = view.taken_over and rules_fell and level == claim.rule_level
            must_say = ("has taken over",) if takeover and not ended else ()
            news += self._level_news(name, level, is_worse, ended, claim, clock_s, must_say)
            news += self._sight_news(name, view, claim, clock_s)
            news += self._crossings(name, view)
            worse |= level == WARNING and (is_worse or earlier < WARNING)
            self.counts["takeover"] += bool(must_say) and level < earlier
        level = sorted(self.places[name].level for name in self.sites)[-_ZONE_MIN_SITES]
        worse &= level == self.places[ZONE].level == WARNING
        news += self._level_news(ZONE, level, worse, False, claims[ZONE], clock_s)
        self._views = views
        self.counts["cycle"] += 1
        silenced = {name for name in self.places if self._is_silenced(name)}
        levels = {name: place.level for name, place in self.places.items()}
        warned = {n for n, p in self.places.items() if p.level == WARNING and not p.acknowledged}
        return Cycle(clock_s, news, views, levels, warned - silenced, silenced)

    def _check_rules(self, name, view, claim):
        """Promises 2 and 3."""
        least, most = view.bounds(self.places[name].rule_level, self._views.get(name))
        facts = f"{name} is at {claim.rule_level}, not {least} to {most}, under {view}"
        require(claim.rule_level >= least, f"a false all-clear or a hidden warning: {facts}")
        require(claim.rule_level <= most, f"a false alarm, or one held too long: {facts}")
        require(view.is_open or claim.blind == view.blind, f"blind is {claim.blind}: {view}")
        self.counts["level"] += 1
        self.counts["level left open"] += least < most
        self.counts["level held"] += least > view.raised

    def _follow_site(self, name, view, claim, clock_s):
        """Promise 11. Returns the level in force, whether it is worse, and if an override ended."""
        place, told = self.places[name], self.places[name].told
        may, must = (
            (told.may_be_told(view), told.must_be_told(view, self._views[name]))
            if told
            else (False, False)
        )
        ended = place.override_until_s is not None and clock_s >= place.override_until_s
        overtaken = False
        if place.override_until_s and not ended and place.override_level < claim.rule_level:
            overtaken = "override" not in claim.orders
            is_new = claim.rule_level == WARNING and place.rule_level < WARNING
            is_hidden = claim.rule_level == WARNING and (is_new or must) and not overtaken
            require(not is_hidden, f"an override hides a new or worse warning at {name}: {view}")
            anew = any(run[0] > view.step_at(place.override_s) for run in view.runs_at(WARNING))
            require(not overtaken or is_new or may or anew, f"{name}'s override ended: {view}")
            self.counts["override overtaken"] += overtaken
        if ended or overtaken:
            place.override_until_s = None
        level = place.override_level if place.override_until_s else claim.rule_level

        is_worse = level == place.level == WARNING and claim.alert_s != place.alert_s
        if level == place.level == WARNING:
            require(is_worse or not must, f"worse, and not told, at {name}: {vars(told)}, {view}")
            require(
                may or not is_worse, f"told again, but no worse, at {name}: {vars(told)}, {view}"
            )
        if WARNING not in (level, claim.rule_level):
            place.told = None
        elif told is None:
            place.told = Told(view)
        elif is_worse or level == WARNING > place.level:
            told.note_told(view, keeping_earlier=not is_worse)
        place.rule_level = claim.rule_level
        return level, is_worse, ended or overtaken

    def _level_news(self, name, level, is_worse, ended, claim, clock_s, must_say=()):
        """Bring a place up to date. Returns the one thing, if any, to tell of its level."""
        place = self.places[name]
        require(claim.level == level, f"{name} is at {claim.level}, not {level}")
        earlier, place.level, place.alert_s = place.level, level, claim.alert_s
        if is_worse or level != earlier:
            self.counts["acknowledgement passed"] += is_worse and place.acknowledged
            self.counts["silence passed"] += is_worse and self._is_silenced(name)
            place.acknowledged, place.silence_passed = False, level == WARNING
        if place.silence_until_s is not None and clock_s >= place.silence_until_s:
            place.silence_until_s, ended = None, True
        orders = {
            "acknowledged": place.acknowledged,
            "silence": place.silence_until_s,
            "override": place.override_until_s,
        }
        require(claim.orders == set(filter(orders.get, orders)), f"{name}: {claim}, not {orders}")

        silenced, at_stake = self._is_silenced(name), max(level, earlier)
        self.counts["worse"] += is_worse
        resumed = [News("resumed", name, level, None, level, is_optional=is_worse)] * ended
        if is_worse:
            return [News("alert", name, level, must_say=("has got worse|has grown",)), *resumed]
        if level != earlier and (at_stake == WARNING or not silenced):
            kind = "alert" if level > earlier else "stand_down"
            return [News(kind, name, level, None, at_stake, must_say if level < earlier else ())]
        return [] if silenced else resumed

    def _sight_news(self, name, view, claim, clock_s):
        """A site that goes blind within a day of recovering must next see for a whole day."""
        place = self.places[name]
        if self._is_silenced(name):
            return []
        lately_back = place.back_s is not None and 0 <= clock_s - place.back_s < DAY_S
        if claim.blind:
            is_news, place.told_blind, place.back_s = not place.told_blind, True, None
            place.flaps = lately_back if is_news else place.flaps
            return [News("blind", name, must_say=tuple(view.overdue))] * is_news
        if not place.told_blind:
            place.back_s = place.back_s if lately_back else None
            return []
        if place.flaps and (place.back_s is None or lately_back):
            place.back_s = place.back_s or clock_s
            return []
        place.told_blind, place.back_s = False, clock_s
        return [News("recovered", name)]

    def _crossings(self, name, view):
        """Promise 7: each finished run at a level, of which no day was known to reach it."""
        earlier = self._views.get(name)
        for level in (WATCH, WARNING) if earlier else ():
            for days in view.runs_at(level):
                is_open = not view.follows(earlier) or view.is_ancient
                finished = days[-1] < view.uncleared.start or view.is_open
                finished &= days[0] > max(min(view.values_um), min(earlier.values_um))
                unknown = is_open or all(earlier.level_on(day) < level for day in days)
                # A run that rises higher is told at that level.
                if not (finished and unknown and max(map(view.level_on, days)) == level):
                    continue
                fresh = view.day_of(view.judged[-1]) - view.day_of(days[-1]) < _FRESH_CROSSING_DAYS
                # At a site that rolls, a level is reached as an hour ends.
                date = short_date(view.day_of(days[0] + bool(view.rolls)))
                if fresh and (level == WARNING or not self._is_silenced(name)):
                    yield News("crossing", name, level, date, level, is_optional=is_open)
                elif not is_open:
                    self.old_crossings.add((name, level, date))

    def _is_silenced(self, name):
        place = self.places[name]
        return place.silence_until_s is not None and not place.silence_passed
