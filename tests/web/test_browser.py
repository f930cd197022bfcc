import re

import pytest

from tests.support.browser import browser_page
from tests.support.console import PASSWORD
from tests.support.daemon import running, until_today
from tests.support.mailserver import free_port, html_of, wait_until
from tests.support.station import ONE_SITE
from warnd.web.server import serving

CHIEF = 'escalate_to = "chief"\n[recipients.chief]\nemail = "chief@example.org"\n'
PAST_A_REFRESH_MS = 16_000


@pytest.fixture(scope="module")
def browser():
    with browser_page() as page:
        yield page.context.browser


@pytest.fixture
def page(browser):
    """A phone, which may ask nothing of another host, nor break the content policy."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on(
        "request", lambda r: re.match("http://127.0.0.1:|data:|cid:", r.url) or faults.append(r)
    )
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("pageerror", faults.append)
    yield page
    page.close()
    assert not faults


@pytest.fixture
def address():
    return f"127.0.0.1:{free_port()}"


def follow_link(page, message):
    page.goto("about:blank")
    page.set_content(html_of(message))
    page.get_by_role("link", name="Acknowledge").click()


def sees(page, words):
    page.get_by_text(words).first.wait_for()


def sees_after_refreshing(page, words):
    def shown():
        page.clock.fast_forward(PAST_A_REFRESH_MS)
        page.wait_for_timeout(200)
        return page.get_by_text(words).first.is_visible()

    wait_until(shown)


def test_from_a_warning_email_through_its_link_to_an_acknowledgement(station, page, address):
    station.configure(top=f'[web]\nlisten = "{address}"\npublic_url = "http://{address}/warnd"')
    station.write("main.csv", until_today([0] * 20 + [70]))
    with running(station):
        [warning] = wait_until(station.mail.take)
        wait_until(lambda: "console started" in (station.folder / "log").read_text())
        follow_link(page, warning)
        sees(page, "sent to duty")
        assert "Nothing yet" in page.request.get(f"http://{address}/log?only=actions").text()

        page.get_by_label("Note").fill("Patrol sent")
        page.get_by_role("button", name="Acknowledge").click()
        sees(page, "The warning at The Slope is acknowledged")
        mark = wait_until(lambda: station.site()["acknowledged"])
        assert (mark["who"], mark["why"]) == ("duty", "Patrol sent")
        page.get_by_role("link", name="The Slope").click()
        sees(page, "by duty: “Patrol sent”")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.goto(f"http://{address}/sites/slope/explain")
        page.get_by_role("button", name="Explain").click()
        sees(page, "The readings as then known")
        widths = "[...document.querySelectorAll('html, .card')].map(part => part.scrollWidth)"
        assert max(page.evaluate(widths)) == 360


def test_an_ignored_warning_is_seen_to_escalate(warned, station, page, address):
    warned(f'listen = "{address}"\npublic_url = "http://{address}"', CHIEF + ONE_SITE)
    assert [message["To"] for message in station.mail.take()] == ["duty@example.org"]
    with serving(station.service.watchlist, station.service.clock):
        page.clock.install()
        page.goto(f"http://{address}/sites/slope")
        sees(page, "Not acknowledged")
        assert station.cycle(1, 8.4) == []
        station.run_at(station.now_s + 600)
        sees_after_refreshing(page, "It has gone on to chief")

        [escalation] = station.mail.take()
        assert escalation["To"] == "chief@example.org"
        follow_link(page, escalation)
        page.get_by_role("button", name="Acknowledge").click()
        sees(page, "Acknowledged by chief")


def test_a_half_filled_form_outlives_a_stall_and_a_lost_console(warned, station, page, address):
    warned(f'listen = "{address}"')
    with serving(station.service.watchlist, station.service.clock):
        page.clock.install()
        page.goto(f"http://{address}/sites/slope/silence")
        page.get_by_label("Name").fill("Aini")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        page.get_by_label("Why").fill("The crew is on si")
        station.now_s += 600
        sees_after_refreshing(page, "The service has stalled")
    sees_after_refreshing(page, "No contact with warnd")

    station.run_at(station.now_s)
    with serving(station.service.watchlist, station.service.clock):
        page.clock.fast_forward(PAST_A_REFRESH_MS)
        page.get_by_text("No contact with warnd").wait_for(state="hidden")
        page.keyboard.type("te")
        page.get_by_role("button", name="Silence").click()
        sees(page, "The crew is on site")
