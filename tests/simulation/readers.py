"""Promises 6 and 12, held against the mail that each address got. No code of warnd's."""

import re
from collections import Counter, defaultdict
from datetime import timedelta

from tests.simulation.days import DAY_S, MINUTE_S, local
from tests.simulation.judge import ZONE
from tests.simulation.model import WARNING
from tests.simulation.verdict import require

DUTY, CREW, DIRECTOR = ADDRESSES = [f"{name}@example.org" for name in ("duty", "crew", "director")]
NEWS_LASTS_S = 7 * DAY_S  # of a kind that nothing later makes untrue
OUTAGE_TOLD_AFTER_S = 5 * MINUTE_S
_TOPICS = {
    **dict.fromkeys(["alert", "stand_down", "resumed"], "level"),
    **dict.fromkeys(["blind", "recovered"], "sight"),
    "crossing": "crossing",
}


class Reader:
    """One address: what it is owed, and what it believes."""

    def __init__(self, address, cycles):
        self.address, self._cycles = address, cycles
        self.letters, self.counts = {}, Counter()
        self._owed = []  # of (the cycle's number, news)
        self._newest_news = -1
        self._cut_off = False  # at some time since it last had everything
        self._passed_over = self._had_list = False  # since then; the list is of what it missed
        self._silent = set()  # the sources that it has been told of
        self._blind = {}  # by site, the sources of those that it takes to be blind
        self._told_of_outage = False
        self._unconfirmed, self._repeatable = [], Counter()
        self._heard = defaultdict(list)  # by Message-ID, what is no longer owed

    def owe(self, cycle):
        """The director hears the zone's warnings, and its sites' crossings and blindness."""
        for news in cycle.news:
            if self.address == DIRECTOR:
                if (news.place == ZONE) != (_TOPICS[news.kind] == "level"):
                    continue
                if news.at_stake < WARNING:
                    continue
            elif news.place == ZONE:
                continue
            self._owed.append((len(self._cycles) - 1, news))

    def receive(self, letter, number):
        """`number` is that of the last cycle that had committed when the letter was written."""
        if not letter.kind.startswith("outage"):  # these are sent without the database
            self._unconfirmed.append(letter.id)
        if letter.id in self.letters:
            require(self.letters[letter.id] == letter, f"one Message-ID, two texts: {letter}")
            require(self._repeatable[letter.id] > 0, f"a duplicate with no kill: {letter}")
            self._repeatable[letter.id] -= 1
            self.counts["duplicate"] += 1
            return
        self.letters[letter.id] = letter
        self.counts[letter.kind] += 1
        cycle = self._cycles[number] if self._cycles else None
        if letter.kind in _TOPICS:
            require(letter.facts, f"about no place: {letter}")
            for fact in letter.facts:
                self._hear(letter, fact, number)
        elif letter.kind in ("source_silent", "source_back"):
            self._hear_of_sources(letter, cycle)
        elif letter.kind == "reminder":
            places = {place for place, *_ in letter.facts}
            require(places <= cycle.unanswered, f"a reminder of what needs none: {letter}")
        elif letter.kind == "missed":
            self._had_list = True
        elif letter.kind in ("outage", "outage_over"):
            self._told_of_outage = letter.kind == "outage"
        if letter.kind in ("reminder", "digest"):
            require(self._newest_news <= number, f"after later news: {letter}")

    def _hear(self, letter, fact, number):
        """It must be the news of its cycle or, if that could not get through, be true still."""
        place, level, date = fact
        topic = _TOPICS[letter.kind], place, date
        owed = [(n, one) for n, one in self._owed if _topic_of(one) == topic and n <= number]
        require(owed, f"untrue, repeated or out of order: {fact} in {letter}; owed {self._owed}")
        when, news = heard = max(owed, key=lambda one: (one[0], one[1].kind == letter.kind))
        as_written = when == number and letter.kind == news.kind
        restated = self._cut_off and level == self._cycles[number].levels[place]
        is_true = level == news.level if as_written else restated
        require(is_true, f"untrue: {fact} in {letter}, where the news was {owed}")
        for words in news.must_say if as_written and not self._cut_off else ():
            require(re.search(words, letter.text), f'"{words}" is not in {letter}: {letter.text}')
        for earlier in [one for one in owed if one[0] < when]:
            self._pass_over(earlier)
            if topic[0] == "level" and earlier[1].level == level:  # still true, so it may yet come
                self._owed.append((earlier[0], earlier[1]._replace(is_optional=True)))
            else:
                self._passed_over |= not earlier[1].is_optional
        self._owed.remove(heard)
        self._heard[letter.id].append(heard)
        self._newest_news = max(self._newest_news, when)
        if topic[0] == "sight":
            view = self._cycles[when].views[place]
            self._blind[place] = view.sources if letter.kind == "blind" else set()
            self._silent -= view.sources - view.overdue
            self._silent |= {s for s in view.overdue if re.search(f"{s}.*overdue", letter.text)}

    def _hear_of_sources(self, letter, cycle):
        silent = letter.kind == "source_silent"
        require(letter.facts, f"about no source: {letter}")
        for site, source in letter.facts:
            view = cycle.views[site]
            require(view.is_open or silent == (source in view.overdue), f"untrue: {letter}")
            (self._silent.add if silent else self._silent.discard)(source)

    def _pass_over(self, owed):
        require(self._cut_off or owed[1].is_optional, f"lost: {owed} to {self.address}")
        self._owed.remove(owed)
        self.counts["withdrawn"] += not owed[1].is_optional

    def is_waiting(self):
        """Whether the last cycle has news for it that it has not had."""
        newest = len(self._cycles) - 1
        return any(number == newest and not news.is_optional for number, news in self._owed)

    def note_cut_off(self):
        self._cut_off = True

    def settle(self, latest_clock_s):
        """The service has had its chance to reach it, so nothing that is true may be missing."""
        for number, news in list(self._owed):
            since = self._cycles[number:]
            if news.kind == "crossing":
                is_over = latest_clock_s - since[0].clock_s > NEWS_LASTS_S
            else:
                changed = any(cycle.levels[news.place] != news.level for cycle in since)
                is_over = news.kind == "alert" and changed
            require(is_over or news.is_optional, f"lost: {news} of {number} to {self.address}")
            self._pass_over((number, news))
        cycle = self._cycles[-1]
        # Under a slow clock, only another source's readings show that one is overdue.
        working = {name for view in cycle.views.values() for name in view.sources - view.overdue}
        for site, view in cycle.views.items():
            untold = view.overdue.difference(working, self._silent, *self._blind.values())
            excused = site in cycle.silenced or view.is_open
            require(excused or not untold, f"{self.address} is not told that {untold} is silent")
        require(not self._told_of_outage, f"{self.address} is not told that warnd works again")
        require(self._had_list or not self._passed_over, f"{self.address} had no Missed notice")
        self._cut_off = self._passed_over = self._had_list = False

    def require_outage(self):
        """Five minutes after a cycle that failed."""
        require(self._told_of_outage, f"{self.address} is not told that warnd cannot score")

    def note_recorded(self):
        self._unconfirmed.clear()

    def note_kill(self, restored):
        """Only the last message can have been accepted and not recorded. If only part of it is
        still true, that part may be written anew."""
        for message_id in self._unconfirmed if restored else self._unconfirmed[-1:]:
            self._repeatable[message_id] += 1
            self._owed += [
                (n, one._replace(is_optional=True)) for n, one in self._heard[message_id]
            ]
        self._unconfirmed.clear()
        self._told_of_outage &= not restored

    def of_kind(self, kind):
        return [letter for letter in self.letters.values() if letter.kind == kind]

    def require_digest(self):
        """If seven in the morning fell between the last two cycles."""
        instants_s = [cycle.clock_s for cycle in self._cycles[-2:]]
        days = [(local(at_s) - timedelta(hours=7)).date() for at_s in instants_s]
        came = any(letter.at_s == instants_s[-1] for letter in self.of_kind("digest"))
        require(came or days[0] >= days[-1], "no digest came")

    def require_in_digests(self, crossings):
        digests = "".join(letter.text for letter in self.of_kind("digest"))
        for place, level, date in crossings:
            line = f"{place} reached {'warning' if level == WARNING else 'watch'} level"
            when = rf"(?:(?:at|from) \d\d:\d\d )?on {date}"  # a site that rolls gives the hour
            require(re.search(f"{line} {when}", digests), f"no digest says that {line} on {date}")
            self.counts["old crossing"] += 1


def _topic_of(news):
    return _TOPICS[news.kind], news.place, news.date


class Readers:
    """Every address, and which cycle each letter was written after."""

    def __init__(self):
        self._cycles, self._numbers, self._failures_s = [], {}, set()
        self.by_address = {address: Reader(address, self._cycles) for address in ADDRESSES}
        self.latest_clock_s = 0

    def __iter__(self):
        return iter(self.by_address.values())

    def note_attempt(self, clock_s, cycle, may_fail):
        """`cycle` is None unless it was committed."""
        if cycle:
            self._cycles.append(cycle)
            for reader in self:
                reader.owe(cycle)
        for at_s in [clock_s, clock_s + OUTAGE_TOLD_AFTER_S] if may_fail else [clock_s]:
            self._numbers[at_s] = len(self._cycles) - 1
            self._failures_s |= {at_s} if may_fail else set()
        self.latest_clock_s = max(self.latest_clock_s, clock_s)

    def receive(self, letter):
        if letter.kind == "earthquake":  # dated when it is written, which may take some seconds
            since_s = range(letter.at_s, letter.at_s - MINUTE_S, -1)
            letter = letter._replace(at_s=next((s for s in since_s if s in self._numbers), None))
        require(letter.at_s in self._numbers, f"dated at no cycle: {letter}")
        require(letter.kind != "outage" or letter.at_s in self._failures_s, f"untrue: {letter}")
        self.by_address[letter.to].receive(letter, self._numbers[letter.at_s])
