import re
from functools import cache
from types import SimpleNamespace

import pytest
from babel.messages import Message
from PIL import ImageChops, ImageDraw
from PIL.Image import new as blank_image

from tests.support.catalogues import TRANSLATED, marked_texts, read_catalogue
from tests.support.console import Visitor
from tests.support.mailserver import text_of
from tests.support.public import go_public, read_feed
from tests.support.station import ONE_SITE, at
from warnd.alerts import samples, undelivered
from warnd.alerts.wording import Writer
from warnd.analysis.reports.figures import chart
from warnd.charts.fonts import font_for
from warnd.core import catalogues
from warnd.core.catalogues import Catalogue, fault_in
from warnd.core.languages import current_language, in_language, translated
from warnd.core.verdicts import StudyVerdict
from warnd.engine.indicators import catalogue as indicators
from warnd.engine.indicators.susceptibility import Susceptibility, SusceptibilityPeak
from warnd.ingest.settings import load_settings
from warnd.maps.runout.result import Asset, DistanceRange, Reach


def with_readers(*languages):
    """One site, which tells the usual recipient and one for each language."""
    names = "".join(f', "{code}"' for code in languages)
    return ONE_SITE.replace('["duty"]', f'["duty"{names}]') + "".join(
        f'[recipients.{code}]\nemail = "{code}@example.org"\nlanguage = "{code}"\n'
        for code in languages
    )


def test_each_catalogue_is_complete_and_sound():
    """If this fails, see "Translations" in docs/contributing.md."""

    def texts(catalogue):
        return {(e.context, e.id, *e.auto_comments) for e in catalogue if e.id}

    marked = texts(marked_texts())
    for catalogue in map(read_catalogue, TRANSLATED):
        assert texts(catalogue) == marked
        assert not {
            entry.id: fault_in(entry) for entry in catalogue if entry.id and fault_in(entry)
        }


def test_every_sample_message_is_written_in_every_language(station):
    station.configure(with_readers(*TRANSLATED))
    writer = Writer(load_settings(station.config))
    for code in TRANSLATED:
        for draft in *samples.sample_drafts(code), *undelivered.sample_drafts(code):
            message = writer.write(draft._replace(image=None))
            assert f'lang="{code}"' in message.html  # one that fails is written in English


def test_each_recipient_and_the_public_are_told_in_their_own_language(station):
    go_public(station, 'language = "it-IT"', with_readers("pt-BR"))
    station.rain([70.5])
    station.run_at(at(1))
    mail = {message["To"]: message for message in station.mail.take()}
    assert mail["duty@example.org"]["Subject"] == "Landslide WARNING: The Slope"
    assert mail["pt-BR@example.org"]["Subject"] == "ALERTA para deslizamentos: The Slope"
    for words in "chuva de 1 dia: 70,5 mm", "Encostas podem ceder.", "sem revisão":
        assert words in text_of(mail["pt-BR@example.org"])
    [alert] = read_feed(station)
    assert (alert.event, alert.headline) == ("Frana", "Allarme frane: The Slope")
    assert "70,5 mm" in alert.description
    assert alert.instruction.startswith("Tenersi lontani")


def test_a_page_is_in_the_visitors_choice_or_the_settings_language_or_the_browsers(station):
    def language(visitor, path="/login"):
        page = visitor.get(path, headers={"Accept-Language": "de, it-CH;q=0.8, en;q=0.5"})
        return re.search('<html lang="(..)"', page.text)[1]

    station.configure(ONE_SITE)
    assert language(Visitor(station)) == "it"
    station.configure(ONE_SITE + '[web]\nlanguage = "es"')
    visitor = Visitor(station)
    assert [language(visitor, f"/login{q}") for q in ("", "?language=pt", "")] == ["es", "pt", "pt"]
    assert "sem revisão" in visitor.read("/login")
    assert current_language() == "en"


def test_stored_english_is_translated_but_names_and_coordinates_are_kept():
    spot, verdict = (
        SusceptibilityPeak(0.93, 5, 44.41, 8.93),
        StudyVerdict.by_auc(0.8, "unseen slopes"),
    )
    assets = Asset("road", "BR 101.5", 5), Asset("building", "School", 9), Asset("building", "", 9)
    with in_language("pt"):
        assert translated(Susceptibility(0.7, 4, (spot,), 0.34, 1, verdict=verdict).remark) == (
            "Suscetibilidade: alta; é alta ou muito alta em 34% do terreno. O pior ponto fica em "
            "44.41000, 8.93000 (muito alta; 0,93). O modelo do mapa foi aceito pelo seu estudo: "
            "sua AUC em encostas de validação é 0,80."
        )
        reach = Reach(DistanceRange(900, 500, 1_500), "size", assets, None, False, ())
        assert translated(reach.remark) == (
            "Se a encosta ceder, os detritos podem percorrer 900 m (de 500 a 1.500) e atingir "
            "BR 101.5, School e mais 1 edificação; numa encosta longa podem ir mais longe."
        )
        for name in indicators.FAMILIES:
            label = indicators.find(name.replace("N", "3")).label
            assert translated(label) != label


def test_no_stored_text_is_mistaken_for_another():
    for entry in read_catalogue("es"):
        if catalogues.STORED in entry.auto_comments:
            names = re.findall(r"%\((\w+)\)s", entry.id)
            values = {name: "7" if name in ("n", "count") else f"{len(name)}:00" for name in names}
            with in_language("es"):
                assert translated(entry.id % values) == entry.string % values


def test_an_operators_own_advice_is_left_as_written():
    for advice in (
        "Close the road and call 2 crews.",
        "The model is wrong",
        "Wait 2.5 h; go to km 4",
    ):
        with in_language("es"):
            assert translated(advice) == advice


def test_a_log_entry_keeps_its_names_and_its_reason():
    with in_language("it"):
        assert translated("The warning at S. Giovanni and Paolo is acknowledged.") == (
            "Preso in carico l'avviso di allarme per S. Giovanni and Paolo."
        )
        assert translated('This replaces the silence until 09:00, by Ana ("high and 2.5").') == (
            "Sostituisce il silenziamento fino al 09:00, di Ana («high and 2.5»)."
        )


@pytest.mark.parametrize("faulty", ["%(nivel)s", "sem nível", "%(level)s 5%", "<b>%(level)s", ""])
def test_a_faulty_translation_gives_way_to_english(faulty):
    assert Catalogue([Message("at %(level)s", faulty)]).find("at %(level)s") is None


def test_a_damaged_catalogue_stops_no_alert(station, monkeypatch):
    station.write("pt.po", 'msgid "unclosed\nnonsense')
    monkeypatch.setattr(catalogues, "LOCALE_FOLDER", station.folder)
    read_anew = cache(catalogues.catalogue_of.__wrapped__)
    monkeypatch.setattr("warnd.core.languages.catalogue_of", read_anew)
    station.configure(with_readers("pt"))
    station.rain([70])
    assert station.cycle(1) == ["Landslide WARNING: The Slope"] * 2


def test_an_unknown_language_is_refused_with_the_choices(station):
    station.configure(with_readers("portuguese"))
    assert "Choose from en, es, it, pt" in station.command("check", expect=2).err


@pytest.mark.filterwarnings("error:Glyph")  # matplotlib's word for a box
def test_chinese_and_japanese_names_are_not_boxes():
    with chart(SimpleNamespace(image=lambda *image: None), "", height=1, raster=True) as axes:
        axes.set_title("龙门山 臺灣 ひろしま")

    def drawn(text):
        image = blank_image("L", (50, 50))
        ImageDraw.Draw(image).text((0, 0), text, 255, font_for(text, 30))
        return image

    assert ImageChops.difference(drawn("龙"), drawn("ひ")).getbbox()  # two boxes would be alike
