"""How susceptible each site is: by the sites' own column, or else by the map."""

from warnd.core.text import first_few, folded
from warnd.engine.indicators.susceptibility import CLASS_NAMES
from warnd.service.sites.watchlist import Watchlist

COLUMN = "susceptibility"
_CLASSES = {folded(name): n for n, name in enumerate(CLASS_NAMES, 1)} | {"medium": 3}


def site_susceptibility(watchlist: Watchlist) -> tuple[dict[str, float], list[str]]:
    """Give each rated site a number that is higher for more susceptible ground, and any warnings.

    A map that its study rejected rates no site.
    """
    cells = {site.id: site.settings.attribute(COLUMN) for site in watchlist.sites.values()}
    if all(cell is None for cell in cells.values()):
        mapped = watchlist.survey.susceptibility.items()
        return {place: found.index for place, found in mapped if not found.verdict.rejected}, []
    numbers = {site: _number(cell) for site, cell in cells.items() if cell is not None}
    warnings = []
    if unread := [site for site, number in numbers.items() if number is None]:
        warnings.append(
            f"The {COLUMN} of {first_few(unread)} could not be read, and is taken as middling. "
            f"Write a number, or one of {', '.join(CLASS_NAMES)}."
        )
    return {site: number for site, number in numbers.items() if number is not None}, warnings


def _number(cell: float | str) -> float | None:
    try:
        return float(str(cell).replace(",", "."))
    except ValueError:
        return _CLASSES.get(folded(str(cell).replace("_", "")))
