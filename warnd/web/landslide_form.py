"""The form that records a landslide, which questions one that lies far from its site."""

import numpy as np

from warnd.core.errors import InputError
from warnd.core.geography import distance_km
from warnd.core.languages import N_, _, decimal
from warnd.service.actions.landslides import record_landslide
from warnd.service.actions.officer import Officer
from warnd.web.context import console
from warnd.web.faults import Question, require_answer
from warnd.web.form_handling import typed, typed_time

FAR_KM = 2


def record(officer: Officer, site: str, why: str) -> str:
    """Record the landslide that the form describes."""
    lat, lon = _degrees("lat", N_("Latitude")), _degrees("lon", N_("Longitude"))
    if lat is not None and lon is not None and abs(lat) <= 90 and abs(lon) <= 180:
        _question_if_far(site, lat, lon)
    return record_landslide(officer, site, typed_time(officer.settings.timezone), why, lat, lon)


def _degrees(field: str, label: str) -> float | None:
    try:
        return float(typed(field)) if typed(field) else None
    except ValueError:
        raise InputError(label, N_("not a number"), N_('Give degrees, as in "4.59".')) from None


def _question_if_far(site: str, lat: float, lon: float) -> None:
    index = console.index
    if (number := index.numbers.get(site)) is None or np.isnan(index.lat[number]):
        return
    if index.encloses(site, np.array([[lon, lat]]))[0]:
        return
    distances_km = distance_km(lon, lat, index.lon, index.lat)
    # It may lie anywhere along a road.
    lines_km = [
        distance_km(lon, lat, *_with_points_between(line).T) for line in index.shapes.get(site, ())
    ]
    if (km := np.concatenate([distances_km[[number]], *lines_km]).min()) <= FAR_KM:
        return
    cause = _("this is %(km)s km from %(site)s")
    cause %= {"km": decimal(f"{km:,.1f}"), "site": index.names[number]}
    cure = _("Check the latitude and longitude, their order and their signs.")
    if distances_km[nearest := int(np.nanargmin(distances_km))] <= FAR_KM:
        cure = _("It is close to %(site)s: if it belongs there, record it on that site's page.")
        cure %= {"site": index.names[nearest]}
    answers = {f"{lat},{lon}": _("The position is right. Record it at this site.")}
    require_answer(Question(N_("Latitude and longitude"), cause, cure, "far", answers))


def _with_points_between(line: np.ndarray) -> np.ndarray:
    """Add points along each edge of a line, as a straight one may be many kilometres long."""
    return np.concatenate([line, *np.linspace(line[:-1], line[1:], 20)])
