"""What a zone's alerts and `warnd check` say of the maps."""

from collections.abc import Iterable, Iterator

from warnd.core.languages import N_
from warnd.engine.indicators.susceptibility import verdict_on_map, worst_spots
from warnd.maps.survey import Survey


def zone_remarks(survey: Survey, zone_id: str, sites: Iterable[str]) -> list[str]:
    """Name a zone's most susceptible ground, from its own geometry or else from its sites."""
    own = survey.susceptibility.get(zone_id)
    if own and own.verdict.rejected:
        return [own.remark]
    worst = own.spots if own else worst_spots(filter(None, map(survey.susceptibility.get, sites)))
    spots = "; ".join(map(str, worst))
    return [N_("Most susceptible spots: %(spots)s", spots=spots) + "."] if worst else []


def map_faults(survey: Survey) -> Iterator[tuple[str, str]]:
    """List what `warnd check` says of the maps: their faults, and their studies' verdicts."""
    survey.finish()
    yield from survey.consequence_faults.items()
    for place_id, place in (survey.settings.sites | survey.settings.zones).items():
        if found := survey.susceptibility.get(place_id):
            if found.partly_mapped:
                share = f"{found.mapped_share:.0%}"
                yield place_id, f"Only {share} of it is on the map. The rest may be worse."
            yield place_id, verdict_on_map(found.verdict)
        elif fault := survey.map_faults.get(place_id):
            yield place_id, f"Its alerts will give no susceptibility. {fault}"
        elif place.geometry:
            yield place_id, "It has a geometry, but [susceptibility] names no map."
