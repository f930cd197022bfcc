"""Recording a landslide, for the next replay and calibration."""

from datetime import date

from warnd.core import times
from warnd.core.calendar import Calendar
from warnd.core.errors import InputError
from warnd.core.languages import N_
from warnd.service.actions.officer import Officer, require_site
from warnd.service.actions.parsing import parse_when
from warnd.store.actions import valid_actions


def record_landslide(
    officer: Officer,
    site: str,
    when: str,
    why: str,
    lat: float | None = None,
    lon: float | None = None,
) -> str:
    """Record a landslide at a site, unless it is already on record.

    `when` is its date, with the time if that is known; `why` says what was seen.
    """
    name, timezone = require_site(officer.settings, site), officer.settings.timezone
    moment = parse_when(when, timezone)
    at_s = None if isinstance(moment, date) else moment
    day = moment if isinstance(moment, date) else times.local(moment, timezone).date()
    if day > times.local(officer.now_s, timezone).date() or (at_s or 0) > officer.now_s:
        raise InputError(when, N_("this lies in the future"), N_("Check the date."))
    if (lat is None) != (lon is None) or not (abs(lat or 0) <= 90 and abs(lon or 0) <= 180):
        raise InputError("lat and lon", N_("not a place"), N_("Give both in degrees, or neither."))

    facts = {"date": str(day), "at_s": at_s, "point": None if lat is None else [lat, lon]}
    sentence = N_(
        "A landslide at %(name)s on %(when)s.",
        name=name,
        when=day if at_s is None else officer.time(at_s),
    )
    about_s = at_s or Calendar(timezone).start_s(times.day_number(day))
    with officer.store.transaction():
        for other in valid_actions(officer.store, "landslide"):
            if other.subject == site and all(_agree(facts[k], other.detail[k]) for k in facts):
                cure = "To change it, undo it first. Two on one day each need a time or a place."
                raise InputError(
                    name, N_("that landslide is already entry %(n)s", n=other.id), cure
                )
        number = officer.record("landslide", site, why, sentence, about_s=about_s, **facts)
    return f"{sentence} " + N_("Recorded as entry %(n)s.", n=number)


def _agree(one: object, other: object) -> bool:
    return one is None or other is None or one == other
