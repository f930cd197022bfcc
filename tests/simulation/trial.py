"""One seed: the service is led through its plan, and judged at every step."""

import random
import time
from collections import Counter, deque
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer

from tests.simulation import plan
from tests.simulation.days import DAY_S
from tests.simulation.flatness import Flatness
from tests.simulation.gauges import GAUGES, HISTORY_DAYS, Gauge, draw_rows, survivors
from tests.simulation.installation import Installation
from tests.simulation.judge import Judge
from tests.simulation.officers import Officers
from tests.simulation.postbox import Postbox
from tests.simulation.process import HALTED, Order, Process
from tests.simulation.readers import DUTY, NEWS_LASTS_S, Readers
from tests.simulation.services import Services
from tests.simulation.verdict import require

_SATELLITE_OUTAGES = {"catalogue down", "archive down"}
_DATABASE_TROUBLES = {
    *("disk full", "database locked", "disk full on acceptance", "lock on acceptance")
}
_EDITS = {"harmless key", "gauge renamed", "sources changed"}
_HARMLESS_KEYS = ["", 'date_order = "ymd"', 'encoding = "utf-8"', 'missing = ["S/D"]']
_SLOW_FEEDS, _SLOW_FEEDS_EVERY = ("smap", "open_meteo", "earthquakes"), 6  # cycles
_LONGEST_AMBUSH = 12  # cycles for which a blow waits for one with news


def run_trial(seed, rain_um, days, harshness=1, mortal=True, digest=False):
    """Raises Broken, or gives counts of what happened. Unless `mortal`, nothing kills it."""
    chance, started_s = random.Random(seed), time.process_time()
    rows = draw_rows(chance, rain_um, days)
    deaths = list(plan.draw_deaths(chance, rows, days, harshness))
    for death in deaths:
        rows[death.gauge] = list(survivors(rows[death.gauge], death))
    instants_s = plan.draw_instants_s(chance, days, rain_um, deaths)
    steps = plan.make_plan(chance, days, instants_s, harshness, mortal)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="warnd-", dir="/dev/shm")))
        services = stack.enter_context(Services(folder, rain_um, steps[0].now_s))
        postbox = stack.enter_context(Postbox())
        home = Installation(folder, services, postbox.port, digest, chance.choice(plan.BRIDGE_RAIN))
        short = chance.choice(["logger", "lone"])
        gauges = [Gauge(folder, name, rows[name], is_short=name == short) for name in GAUGES]
        trial = Trial(chance, home, gauges, services, postbox)
        trial.faults["gauge death"] = len(deaths)
        stack.callback(trial.stop)
        for number, step in enumerate(steps):
            try:
                trial.take(step, steps_left=len(steps) - number)
            except AssertionError as error:
                error.add_note("\n".join([f"Seed {seed} ended thus:", *trial.diary]))
                raise
        trial.flatness.end_life()
        if digest:
            trial.duty.require_in_digests(trial.judge.old_crossings)
    return {
        "judged": dict(trial.judge.counts),
        "messages": dict(sum((reader.counts for reader in trial.readers), Counter())),
        "faults": dict(trial.faults),
        "growth": trial.flatness.worst,
        "cpu_s": round(time.process_time() - started_s + trial.service_cpu_s, 1),
    }


class Trial:
    def __init__(self, chance, home, gauges, services, postbox):
        self.chance, self.home, self.postbox = chance, home, postbox
        self.gauges, self.services = gauges, services
        self.judge, self.readers = Judge(home.bridge_rain), Readers()
        self.duty, self.flatness = self.readers.by_address[DUTY], Flatness(home.state)
        self.officers = Officers(chance, home, self.judge)
        self.faults, self.diary, self.service_cpu_s = Counter(), deque(maxlen=8), 0.0
        self.process, self.cycles, self.down_until_s, self.skew_s = None, 0, 0, 0
        self.half_read = False  # the last pull was cut short, so what it stored is unknown
        self.is_steady = False  # the last cycle ran to its end, under a true clock and unharmed
        self.deaths_in_a_row = 0
        self.ambushes, self.quakes_unseen, self.quakes_untold, self.quakes_due = [], [], [], 0
        self.next_satellite_day = services.now_s // DAY_S - HISTORY_DAYS

    def take(self, step, steps_left):
        patience = [0, _LONGEST_AMBUSH, _LONGEST_AMBUSH]
        self.ambushes += [(name, self.chance.choice(patience)) for name in step.blows]
        recovering = steps_left <= plan.CALM_STEPS
        if step.now_s < self.down_until_s and not recovering:
            return
        mishaps = dict(step.mishaps)
        if self.half_read:  # let the next pull see all that the last one could
            for name in ("garbled file", "older copy", *_SATELLITE_OUTAGES):
                mishaps.pop(name, None)
        else:
            self.skew_s = mishaps.get("clock wrong", 0)
        if not (self.half_read or self.skew_s or mishaps.keys() & _DATABASE_TROUBLES):
            self._let_officers_act(step.now_s)
        self._advance(step.now_s, mishaps)
        blow = {} if recovering else self._ambush(step.now_s + self.skew_s, mishaps, steps_left)
        self.faults.update([*mishaps, *blow])
        self._cycle(step.now_s, mishaps | blow)
        if self.postbox.on_accepting:  # no message came, so it tries again later
            self.faults.subtract([*blow])
            self.ambushes += [(name, _LONGEST_AMBUSH) for name in blow]
        if self.process is None:
            self.down_until_s = step.now_s + plan.draw_downtime_s(self.chance)
            if self.down_until_s == step.now_s:
                self._cycle(step.now_s + 1, mishaps)

    def stop(self):
        self.home.unlock()
        if self.process:
            self.process.kill()
            self.service_cpu_s += self.process.cpu_s
            self.process = None
        self.postbox.wait_for_silence()

    def _let_officers_act(self, now_s):
        if self.is_steady and (action := self.officers.act(now_s - 1)):
            self.faults[action] += 1
            self.diary.append(f"An officer ran {self.home.last_action}")

    def _advance(self, now_s, mishaps):
        """Move the world on, and show the judge what the service can now read."""
        self.services.advance(now_s, mishaps)
        clock_s, sources = now_s + self.skew_s, self.judge.sources
        for gauge in self.gauges:
            rows_um = gauge.advance(now_s, mishaps, self.is_steady and not self.skew_s)
            source = sources[gauge.name]
            if mishaps.get("older copy") == gauge.name:  # it adds only what a slow clock kept out
                rows_um = {s: um for s, um in rows_um.items() if s not in source.reported_um}
            source.read(rows_um, clock_s)
        # The satellite is asked for the year up to the clock's own day.
        if not (_SATELLITE_OUTAGES & mishaps.keys() or self.skew_s > 366 * DAY_S):
            for day in self.services.satellite_days(self.next_satellite_day):
                if day * DAY_S < clock_s:
                    sources["imerg"].read({day * DAY_S: self.services.rain_um(day)}, clock_s)
                    self.next_satellite_day = day + 1

    def _ambush(self, clock_s, mishaps, steps_left):
        """Most blows wait for a cycle with news, where they can do most harm."""
        if not self.ambushes or self.process is None:
            return {}
        name, patience = self.ambushes[0]
        if name != "kill" and mishaps.keys() & {*_DATABASE_TROUBLES, "opendap down"}:
            return {}
        hurried = patience < len(self.ambushes) or steps_left < _LONGEST_AMBUSH
        if hurried or self.judge.has_news(clock_s):
            return {self.ambushes.pop(0)[0]: None}
        self.ambushes[0] = name, patience - 1
        return {}

    def _cycle(self, now_s, mishaps):
        clock_s, troubled = now_s + self.skew_s, bool(mishaps.keys() & _DATABASE_TROUBLES)
        outcome = self._run(clock_s, now_s, mishaps, troubled)
        if outcome:
            require(not outcome.errors, f"it raised {outcome.errors}")
            require(troubled or (outcome.scored and outcome.idle), "it did not recover")
        committed = (outcome and outcome.scored) or self.home.scored_s() == clock_s
        self.half_read = not (committed or (outcome and outcome.pulled))
        self.is_steady = bool(outcome) and not (troubled or self.skew_s)
        cycle = self.judge.cycle(clock_s, self.home.claims()) if committed else None
        self.readers.note_attempt(clock_s, cycle, may_fail=troubled or self.deaths_in_a_row > 1)
        reachable = [reader for reader in self.readers if self.postbox.accepts(reader.address)]
        for reader in self.readers:
            if troubled or not outcome or reader not in reachable:
                reader.note_cut_off()
        for letter in self.postbox.collect():
            self.readers.receive(letter)
        if outcome and not troubled:
            self._settle(clock_s, mishaps, reachable)
            self.flatness.note(now_s, outcome.usage)
        for reader in reachable if outcome and not committed else ():
            reader.require_outage()
        self.deaths_in_a_row = (0 if committed else self.deaths_in_a_row) + (self.process is None)
        if self.process is None:
            for reader in self.readers:
                reader.note_kill(restored="restore" in mishaps)
            self.flatness.end_life()

    def _run(self, clock_s, now_s, mishaps, troubled):
        """The outcome of one cycle, or None if it was cut short."""
        self.process = self.process or Process(self.home.config)
        self._set_traps(mishaps)
        self._act(now_s, mishaps)
        feeds = ["imerg", *(_SLOW_FEEDS if self.cycles % _SLOW_FEEDS_EVERY == 0 else ())]
        feeds += ["earthquakes"] if self.quakes_unseen else []
        self.cycles += 1
        restoring = "restore" in mishaps
        trap = plan.draw_trap(self.chance, restoring) if restoring or "kill" in mishaps else None
        outcome = self.process.ask(Order(clock_s, now_s, feeds, troubled, trap))
        self.diary.append(f"At {now_s}{self.skew_s:+}, with {mishaps} and {trap}: {outcome}")
        if restoring:
            self.home.back_up()
        if outcome is None or trap:
            self.stop()
        if restoring:
            self.home.restore()
        if outcome in (None, HALTED):
            self.faults["backup mid-cycle" if restoring else "death mid-cycle"] += 1
            return None
        return outcome

    def _set_traps(self, mishaps):
        postbox, process, home = self.postbox, self.process, self.home
        postbox.down, postbox.answers = "mail down" in mishaps, {}
        postbox.refusals = dict([mishaps["all refused"]] if "all refused" in mishaps else [])
        if "address deferred" in mishaps:
            postbox.answers[mishaps["address deferred"]] = "450 Busy"
        if "address refused" in mishaps:
            postbox.answers.update([mishaps["address refused"]])
        on_accepting = {
            "kill on acceptance": process.shoot,
            "disk full on acceptance": lambda: process.limit_files(0),
            "lock on acceptance": home.lock,
        }
        postbox.on_accepting = next((on_accepting[n] for n in mishaps if n in on_accepting), None)
        process.limit_files(mishaps.get("disk full"))
        home.unlock()
        if mishaps.keys() & {"database locked", "brief lock"}:
            home.lock()
        if "brief lock" in mishaps:
            Timer(0.2, home.unlock).start()

    def _act(self, now_s, mishaps):
        if "bad reload" in mishaps:
            edit = plan.draw_bad_edit(self.chance)
            self.home.spoil(*edit)
            require(self.process.ask("reload"), f"it took settings spoilt by {edit}")
            self.home.write_settings()
        if mishaps.keys() & _EDITS:
            self._edit(now_s, mishaps)
            self.home.write_settings()
            require(self.process.ask("reload") == "", "it refused good settings")
        if "earthquake" in mishaps:
            self.services.shake(f"us{now_s}")
            self.quakes_unseen.append(now_s)

    def _edit(self, now_s, mishaps):
        home, gauge = self.home, self.chance.choice(GAUGES)
        if "harmless key" in mishaps:
            home.keys[gauge] = self.chance.choice(
                [k for k in _HARMLESS_KEYS if k != home.keys[gauge]]
            )
        if "gauge renamed" in mishaps:
            home.names[gauge] = f"{gauge}{self.cycles}"
        if "sources changed" in mishaps:
            self._change_sources(now_s)
        self.diary.append(f"Edited to {home.names}, {home.keys} and {home.bridge_rain}")

    def _change_sources(self, now_s):
        """Not under a wrong clock, nor to a gauge that officers have lately corrected: the judge
        does not know what past the site would keep."""
        home, sources = self.home, self.judge.sources
        lists = [
            names
            for names in plan.BRIDGE_RAIN
            if names != home.bridge_rain and sources[names[0]].last_entry_s < now_s - 15 * DAY_S
        ]
        if self.skew_s or not lists:
            self.faults.subtract(["sources changed"])
            return
        home.bridge_rain = self.chance.choice(lists)
        self.judge.sites["Bridge"].sources = tuple(map(sources.get, home.bridge_rain))

    def _settle(self, clock_s, mishaps, reachable):
        """After a whole cycle, each address that can be reached must have had everything."""
        for reader in self.readers:
            reader.note_recorded()
        for reader in reachable:
            reader.settle(self.readers.latest_clock_s)
        if owed := {reader.address for reader in self.readers if reader.is_waiting()}:
            require(owed <= self.home.undelivered(), f"status hides that {owed} is not reached")
        if "usgs down" not in mishaps:
            self.quakes_untold += [s for s in self.quakes_unseen if clock_s - s < 6 * DAY_S]
            self.quakes_unseen.clear()
        if self.duty in reachable:
            lapsed_s = self.readers.latest_clock_s - NEWS_LASTS_S
            self.quakes_due += sum(at_s > lapsed_s for at_s in self.quakes_untold)
            self.quakes_untold.clear()
            told, most = len(self.duty.of_kind("earthquake")), self.faults["earthquake"]
            require(self.quakes_due <= told <= most, f"{told} notices of {most} earthquakes")
            if self.home.digest:
                self.duty.require_digest()
