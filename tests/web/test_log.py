from tests.support.console import Visitor, give_login
from tests.support.station import ONE_SITE, at
from warnd.core.messages import Message
from warnd.store import outbox

CREW = '[recipients.crew]\nemail = ["a@example.org", "b@example.org", "c@example.org"]\n'


def test_the_log_tells_late_and_partial_deliveries_and_is_searched(station):
    site = ONE_SITE.replace('["duty"]', '["duty", "crew"]').replace("The Slope", "São João")
    station.configure(site + CREW, top="[web]")
    station.rain([70])
    station.mail.answers = {"duty@example.org": "451 Later", "c@example.org": "550 No such user"}
    station.run_at(at(1))
    del station.mail.answers["duty@example.org"]
    station.run_at(at(1, 8.25))
    give_login(station)
    officer = Visitor(station)
    log = officer.read("/log?q=landslide+warning")
    assert "To duty: sent 15 min late" in log
    assert "To crew: sent to 2 of 3 addresses; waiting to be sent to 1" in log

    officer.log_in()
    officer.submit("/sites/slope/silence", length="2h", why="Équipe on site")
    for words in ("equipe", "aini+joao"):
        found = officer.read(f"/log?q={words}")
        assert "is silenced until" in found and "To crew" not in found
    found = officer.read("/log?q=b@example.org")
    assert "To crew" in found and "To duty" not in found
    assert "Nothing matches." in officer.read("/log?q=equipe&only=messages")
    assert "Log of São João" in officer.read("/log?q=slope")

    with station.service.store() as store, store.transaction():
        for n, level in enumerate([1] * 110 + [2] + [1] * 110):
            message = Message(
                at(1, 8.25) + n, "duty", "alert", level, f"Number {n}.", "", "", None, ""
            )
            outbox.enqueue(store, message, [("email", "duty@example.org")])
    health = officer.read("/health")
    assert health.index("Number 110.") < health.index("Number 220.") and "Number 0." not in health
