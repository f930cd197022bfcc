"""What each site's alerts will say of how far debris could travel."""

from collections import defaultdict
from collections.abc import Iterator

from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.text import first_few
from warnd.maps.runout.result import NO_SOURCE, Reach
from warnd.maps.runout.site import SiteReaches
from warnd.service.check.finding import CheckFinding


def review_reaches(settings: Settings) -> Iterator[CheckFinding]:
    """Work out every site's reach. Sites with the same finding share one line."""
    reaches, sites = SiteReaches(settings), defaultdict(list)
    for site_id, site in settings.sites.items():
        try:
            if site.reach:
                sites[CheckFinding("note", _described(reaches.of(site)))].append(site_id)
        except InputError as fault:
            sites[CheckFinding("fault", str(fault))].append(site_id)
    for finding, ids in sites.items():
        yield finding._replace(text=f"{first_few(ids)}: {finding.text}")


def _described(reach: Reach | None) -> str:
    if reach is None:
        return f"Alerts will give no reach: {NO_SOURCE}."
    sentences = f"Alerts will say that {reach.line}.", reach.origin, *reach.cautions
    return " ".join(filter(None, sentences))
