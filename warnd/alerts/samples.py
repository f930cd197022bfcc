"""Made-up messages of every kind, on which an operator's templates are tried in advance."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from warnd.alerts.drafts import draft_digest, draft_drill, draft_news, draft_removal
from warnd.alerts.earthquakes import sample_notices
from warnd.alerts.notices import Notice
from warnd.alerts.report import (
    Mark,
    OutlookReport,
    PastLandslides,
    PlaceReport,
    RainTotal,
    Rarity,
    Reason,
    SourceReport,
    Storm,
    Takeover,
    Wetness,
    Worsening,
)
from warnd.alerts.wording import Draft, Writer
from warnd.charts.site import Chart, Panel, Threshold
from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.languages import LANGUAGES, shipped_language
from warnd.core.levels import Level
from warnd.core.messages import Kind

_AT_S, _DATE = 1_700_000_000, date(2023, 11, 14)
_LINK = "https://warnd.example.org/ack/sample"


def check_templates(settings: Settings) -> None:
    """Try an operator's templates in each language, and raise InputError at the first fault."""
    folder = settings.messages.templates
    languages = {recipient.language: name for name, recipient in settings.recipients.items()}
    for language, name in languages.items():
        if language and not (
            shipped_language(language) or (folder and (folder / language).is_dir())
        ):
            cure = (
                f"Choose from {', '.join(LANGUAGES)}. Or set messages.templates, and put a "
                f"translated words.txt in its folder {language}."
            )
            raise InputError(f"recipients.{name}.language", "there are no such templates", cure)
    if folder is None:
        return
    if not folder.is_dir():
        raise InputError(
            folder, "there is no such folder of templates", "Check messages.templates."
        )
    writer = Writer(settings)
    for name in languages.values():
        for draft in sample_drafts(name):
            writer.write(draft)


def sample_drafts(recipient: str) -> Iterator[Draft]:
    """Make up a draft of each kind of message about places and earthquakes."""
    days = (_DATE, _DATE)
    reason = Reason(name="cr1", label="1-day rain", unit="mm", value=72, sign=">=", threshold=60)
    total, landslides = RainTotal(24, 72), PastLandslides(14, 9, 2001, 2020, False)
    storm = Storm((total,), landslides, Wetness(30, 180, 95), Rarity(total, 3, 20, _DATE))
    place = PlaceReport(
        id="sample",
        name="Sample slope",
        level="warning",
        data="degraded",
        at_s=_AT_S,
        since_s=_AT_S,
        timezone="UTC",
        date=_DATE,
        until_s=_AT_S,
        indicators={"cr1": 72},
        readouts=[reason],
        sources=[SourceReport(name="gauge", newest_s=_AT_S)],
        condition="cr1 >= 60",
        met_on=_DATE,
        met_until_s=_AT_S,
        reasons=[reason],
        storm=storm,
        next_level="warning",
        mm_to_next=12,
        outlook=OutlookReport(
            level="warning", date=_DATE, forecast_mm=80, mm_to_reach=12, issued_s=_AT_S, source=""
        ),
        advice="Close the road.",
        gaps=[days],
        silence=Mark("A. Engineer", "works", _AT_S, _AT_S),
        override=Mark("A. Engineer", "cracks", _AT_S, _AT_S, "warning"),
        rule_level="watch",
        ended="silence",
    )
    notices = [Notice(place, "warning", "watch", [place], days, source=place.sources[0])] * 5
    worse = [Worsening(place.id, place.name), Worsening(place.id, place.name, reason, 40, _DATE)]
    unseen = place.model_copy(
        update={
            "rolls": True,
            "awaiting": "gauge",
            "taken_over_by": "spare",
            "blind_sites": (place.name,),
            "takeovers": (Takeover("gauge", "spare", [place.name]),),
        }
    )
    repeats = [Notice(unseen, "warning", "warning", [unseen], worse=worse)] * 5
    thresholds = {Level.WARNING: Threshold(np.array([60.0]))}
    rain = Panel("cr1", "daily rain", "mm", np.array([72.0]), thresholds)
    chart = Chart([_DATE], [rain], np.array([True]), np.array([True]))
    for kind in Kind:
        if kind not in (Kind.DIGEST, Kind.OLD_CROSSING):
            draft = draft_news(recipient, kind, _AT_S, notices, lambda site: chart)
            yield from (draft, draft._replace(link=_LINK))
    for kind in (Kind.ALERT, Kind.STAND_DOWN):
        yield draft_news(recipient, kind, _AT_S, repeats, lambda site: None)
    yield draft_digest(
        recipient,
        _AT_S,
        [place],
        changes=notices + repeats,
        crossings=notices,
        problems=[],
        undelivered=[],
    )
    yield draft_removal(recipient, _AT_S, [place])
    yield draft_drill(recipient, _AT_S, 1)
    yield from sample_notices(recipient, _AT_S)
