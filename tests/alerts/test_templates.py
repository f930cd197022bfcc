from tests.support.browser import browser_page
from tests.support.mailserver import text_of
from tests.support.station import ONE_SITE, at
from warnd.alerts.wording import SHIPPED_TEMPLATES
from warnd.cli.demo.inbox import as_page

OWN_TEMPLATES = '[messages]\ntemplates = "own"\n'


def test_one_file_translates_one_recipients_mail(station):
    (station.folder / "own" / "ms").mkdir(parents=True)
    words = (SHIPPED_TEMPLATES / "words.txt").read_text()
    words = words.replace('lazy_gettext("warning")', '"amaran"')
    station.write("own/ms/words.txt", words.replace("Landslide %", "Tanah runtuh %"))
    malay = '[recipients.jkr]\nemail = "jkr@example.org"\nlanguage = "ms"\n'
    station.configure(ONE_SITE.replace('["duty"]', '["duty", "jkr"]') + malay + OWN_TEMPLATES)
    station.rain([70])
    assert sorted(station.cycle(1)) == [
        "Landslide WARNING: The Slope",
        "Tanah runtuh AMARAN: The Slope",
    ]


def test_a_broken_template_is_refused_by_line(station):
    station.write("own/alert.txt", "Fine.\n{{ nonsense.here }}")
    station.configure(ONE_SITE + OWN_TEMPLATES)
    assert "alert.txt, line 2: 'nonsense' is undefined" in station.command("check", expect=2).err


def test_a_template_that_breaks_later_stops_no_alert(station):
    station.write("own/alert.txt", "{{ 1 / (notices[0].place.indicators.cr1 - 70) }}")
    station.configure(ONE_SITE + OWN_TEMPLATES)
    station.rain([70])
    station.run_at(at(1))
    assert "1-day rain was 70 mm" in text_of(station.mail.take()[0])
    assert "division by zero" in station.command("status").out


def test_an_empty_template_is_refused(station):
    station.write("own/alert.txt", "")
    station.configure(ONE_SITE + OWN_TEMPLATES)
    assert "alert.txt gives an empty message" in station.command("check", expect=2).err


def test_a_template_saved_on_windows_leaves_no_mark_in_the_subject(station):
    station.write("own/alert.subject.txt", "\ufeffAmaran\r\n")
    station.configure(ONE_SITE + OWN_TEMPLATES)
    station.rain([70])
    assert station.cycle(1) == ["Amaran"]


def test_an_alert_fits_a_phone_and_shows_its_chart(station):
    station.configure(ONE_SITE.replace("The Slope", "Jalan" * 30))
    station.rain([70])
    station.run_at(at(1))
    with browser_page(width=320) as page:
        page.set_content(as_page(station.mail.take()[0]))
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        assert page.evaluate("document.images[0].naturalWidth") > 600
        assert page.inner_text("body").startswith("Landslide WARNING")
