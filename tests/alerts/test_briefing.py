"""A message is read in a minute, however many places it tells of, and its sheet has the rest."""

import csv
import html
import io
import re
import zipfile
from datetime import date

import pytest

from tests.support.console import Visitor
from tests.support.mailserver import html_of, sheet_of, text_of
from tests.support.station import at
from warnd.alerts import undelivered
from warnd.alerts.briefing import Region
from warnd.alerts.drafts import draft_digest, draft_news, draft_removal
from warnd.alerts.earthquakes import draft_notice
from warnd.alerts.notices import Notice
from warnd.alerts.report import Mark, OutlookReport, PlaceReport, Reason, SourceReport, Worsening
from warnd.alerts.sheets import as_attachments, as_csv
from warnd.alerts.wording import Writer
from warnd.config.places import Zone
from warnd.core.earthquakes import Place, Quake, ShakenSite
from warnd.core.hazard_bands import COVERAGE
from warnd.core.messages import Kind
from warnd.store.feeds import OpenProblem
from warnd.store.outbox import Undelivered

NOW_S, DAY = at(1), date(2024, 3, 1)
LONG_NAME, LONG_TEXT = " x" * 95, " and so on" * 400
RAIN = Reason("cr1", "1-day rain", "mm", 72, ">=", 60)
REGION = """
[gauges.main]
path = "main.csv"
[gauges.spare]
path = "spare.csv"
[site_defaults]
rain = ["main"]
rules = "ft185"
notify = ["duty"]
[sites]
a = { name = "=Ápice()", lat = 4.5, lon = 101.3 }
b = { lat = 4.6, lon = 101.4 }
c = { lat = 4.7, lon = 101.3, rain = ["spare"] }
[zones.north]
sites = ["a", "b", "c"]
notify = ["director"]
[recipients.director]
email = "director@example.org"
advice.warning = "Convene the crisis committee."
"""


def wordy_site(number):
    """A site of which all that can be long is long, and all that can be wrong is wrong."""
    sources = [SourceReport(f"g{number}{name}{LONG_NAME}", NOW_S, overdue=True) for name in "ab"]
    mark, outlook = Mark("Aini", LONG_TEXT, NOW_S, NOW_S), {"issued_s": NOW_S, "source": ""}
    return PlaceReport(
        id=f"s{number}{LONG_NAME}",
        name=f"Site{number}{LONG_NAME}",
        level="watch" if number % 3 == 2 else "warning",
        data="degraded" if number % 2 else "blind",
        at_s=NOW_S,
        since_s=NOW_S,
        timezone="UTC",
        date=DAY,
        met_on=DAY,
        reasons=[RAIN],
        readouts=[RAIN] * 30,
        condition=LONG_TEXT,
        sources=sources,
        awaiting=sources[0].name,
        taken_over_by=sources[1].name,
        gaps=[(DAY, DAY)] * 40,
        advice=f"Close road {number}.{LONG_TEXT}",
        remarks=[f"{n} {number}{LONG_TEXT}" for n in range(5)],
        silence=mark,
        outlook=OutlookReport(level="warning", date=DAY, forecast_mm=9, mm_to_reach=1, **outlook),
        rank=number + 1,
    )


def wordy_drafts(count):
    sites = [wordy_site(number) for number in range(count)]
    notices = [
        Notice(site, site.level, "warning", [], (DAY, DAY), [grown], site.sources[0])
        for site in sites
        for grown in [Worsening(site.id, site.name, RAIN, 40, DAY)]
    ]
    zones = {site.id: Zone(name=site.name, sites=[site.id]) for site in sites}
    region = Region(zones=zones)
    for kind in set(Kind) - {Kind.DIGEST, Kind.OLD_CROSSING}:
        yield draft_news("duty", kind, NOW_S, notices, lambda site: None, region=region)
    health = {
        "problems": [OpenProblem("files", LONG_NAME, LONG_TEXT, NOW_S)] * count,
        "undelivered": [Undelivered("a@example.org", LONG_NAME, NOW_S, "", LONG_TEXT)] * count,
    }
    yield draft_digest("duty", NOW_S, sites, region, changes=notices, crossings=notices, **health)
    quake, method = Quake("us1", NOW_S, 6.5, 0, 0, 10, "Hills"), {"model": "m", "radius_m": 300}
    shaken = [ShakenSite(Place(s.id, s.name, 0, 0), 20, 40, COVERAGE, 0.05) for s in sites]
    yield draft_notice("duty", NOW_S, quake, shaken, {}, None, notes=[LONG_TEXT] * 5, **method)
    yield draft_removal("duty", NOW_S, sites)
    missed = [undelivered.Missed(2, NOW_S, "x " * 70, "duty")] * count
    yield undelivered.draft_missed(count, missed, NOW_S)
    refused = [undelivered.Unreached("a@example.org", "a", LONG_NAME, NOW_S, LONG_TEXT)] * count
    yield undelivered.draft_unreached("duty", refused, NOW_S)


def visible(page):
    return html.unescape(re.sub(r"<[^>]+>", " ", page))


@pytest.mark.parametrize(("count", "language"), [(1, "en"), (20, "en"), (20, "pt")])
def test_no_message_passes_400_words_or_loses_what_matters(station, count, language):
    settings = station.service.watchlist.settings
    reader = settings.recipients["duty"].model_copy(update={"language": language})
    signed = settings.messages.model_copy(update={"signature": LONG_TEXT})
    writer = Writer(
        settings.model_copy(update={"recipients": {"duty": reader}, "messages": signed})
    )
    for draft in wordy_drafts(count):
        messages = [message := writer.write(draft)]
        if draft.kind == "blind":
            messages.append(writer.write(undelivered.draft_delayed(message, NOW_S)))
            assert messages[1].attachments == message.attachments
        for one in messages:
            for body in one.text, visible(one.html):
                assert len(f"{one.subject} {body}".split()) <= 400, one.text
        if draft.kind in ("alert", "escalation", "reminder") and language == "en":
            for needed in "WARNING", "Close road 0.", "warnd ack --all", "would go unseen":
                assert needed in message.text and needed in visible(message.html)
            assert count == 1 or "; 6 at watch" in message.subject  # every third of 20
            rows = csv.DictReader(io.StringIO(message.attachments[0].content.decode("utf-8-sig")))
            assert [row["advice"] for row in rows] == [
                f"Close road {number}.{LONG_TEXT}" for number in range(count)
            ]


@pytest.fixture
def stormy(station):
    station.configure(REGION)
    station.rain([70])
    station.rain([90], "spare.csv")
    station.run_at(at(1))
    return {mail["To"].split("@")[0]: mail for mail in station.mail.take()}


def test_a_briefing_groups_its_sites_and_advises_each_reader(stormy):
    crew, director = stormy["duty"], stormy["director"]
    for body in text_of(crew), visible(html_of(crew)):
        assert body.count("1-day rain was 70 mm") == 1 and "=Ápice(), b" in body
        assert "3 sites at warning. Wettest: c. On 1 Mar, rain had reached 90 mm in a day" in body
        assert "Patrol the route" in body and "Convene" not in body
    assert "What to do: Convene the crisis committee.\n" in text_of(director)
    assert "1. c, WARNING. 1.5 times the threshold." in text_of(director)
    assert 'alt="A map of the sites' in html_of(director)
    rows = [(row["order"], row["name"], row.get("cr1 mm")) for row in sheet_of(director)]
    assert rows == [
        ("1", "c", "90.0"),
        ("2", "'=Ápice()", "70.0"),
        ("3", "b", "70.0"),
        ("", "north", ""),
    ]


def test_a_zones_acknowledgement_covers_only_the_site_alerts_that_its_message_knew(station, stormy):
    command = re.search(r"warnd ack (north .*)", text_of(stormy["director"]))[1].split()
    station.rain([140], "spare.csv")
    station.run_at(at(1, 9))
    said = station.command("ack", *command, "--sites").out
    assert "at b is acknowledged" in said and "at c is acknowledged" not in said


def test_the_console_gives_the_same_briefing_and_owns_up_when_it_is_stale(station, stormy):
    visitor = Visitor(station)
    page = visitor.read("/situation")
    assert "1. c Warning 1.5 times the threshold." in page and "blind" not in page
    assert "\n2,a,'=Ápice(),site,north,warning," in visitor.get("/situation.csv").text
    station.now_s = at(2)
    assert "3 sites are blind" in visitor.read("/situation")


def test_sheets_too_large_for_a_mail_server_are_zipped():
    rows = [{"id": number, "remarks": LONG_TEXT} for number in range(500)]
    [(name, content)] = as_attachments({"sites": rows}, "UTC")
    assert name == "sheets.zip" and len(content) < 100_000
    assert len(zipfile.ZipFile(io.BytesIO(content)).read("sites.csv").splitlines()) == 501


def test_a_daily_and_an_hourly_sites_crossings_share_one_column():
    rows = [{"crossed_from": date(2024, 3, 1)}, {"crossed_from_s": 3600}]
    lines = as_csv(rows, "UTC").decode("utf-8-sig").splitlines()
    assert lines == ["crossed_from", "2024-03-01", "1970-01-01 01:00"]
