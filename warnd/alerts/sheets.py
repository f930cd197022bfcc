"""The sheets that go with a message, and list in full what it has no room for."""

import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from warnd.alerts.briefing import Briefing
from warnd.alerts.notices import Notice
from warnd.alerts.report import PlaceReport
from warnd.core.csv_output import write_csv
from warnd.core.languages import translated
from warnd.core.messages import Attachment, Kind
from warnd.core.times import local

Row = dict[str, Any]
# Microsoft Graph takes 4 MB, and a sheet is twice encoded in base64 on the way there.
_MOST_BYTES = 1_800_000


def place_rows(briefing: Briefing, kind: Kind) -> list[Row]:
    """Give a row to each site, in the order in which to visit them, and then to each zone."""
    news: dict[str, list[Notice]] = {}
    for notice in briefing.notices if kind != Kind.DIGEST else ():
        news.setdefault(notice.place.id, []).append(notice)
    region, rows = briefing.region, []
    for order, place in enumerate([*briefing.sites, *briefing.zones.values()], 1):
        zones = "; ".join(map(region.zone_name, region.zones_of.get(place.id, ())))
        start = {"order": order if place.rank else None, **_identity(place), "zones": zones}
        told = [news_of(notice, str(kind)) for notice in news.get(place.id, ())]
        rows += [start | _standing(place) | own | _details(place) for own in told or [{}]]
    return rows


def news_of(notice: Notice, kind: str) -> Row:
    """Give the columns that say what happened at a place."""
    if notice.dates:
        first, last = notice.times_s or notice.dates
        suffix = "_s" if notice.times_s else ""
        crossed = {f"crossed_from{suffix}": first, f"crossed_to{suffix}": last}
        return {"news": kind, "crossed_level": notice.level, **crossed}
    changed = notice.previous != notice.level and not notice.is_outlook
    return {
        "news": "worse" if notice.is_repeat else kind,
        "previous": notice.previous if changed else None,
    }


def change_rows(notices: Iterable[Notice]) -> list[Row]:
    """Give a row to each past change of level, or crossing, that a digest lists."""
    return [
        {"at_s": one.place.at_s, **_identity(one.place), "level": one.place.level}
        | news_of(one, "crossing" if one.dates else "change")
        for one in notices
    ]


def source_rows(notices: Iterable[Notice]) -> list[Row]:
    """Give a row to each source and each site that it serves."""
    return [
        {"source": one.source.name, "last_reading_s": one.source.newest_s}
        | _identity(one.place)
        | _standing(one.place)
        for one in notices
        if one.source
    ]


def _identity(place: PlaceReport) -> Row:
    return {"id": place.id, "name": place.name, "type": "zone" if place.sites else "site"}


def _standing(place: PlaceReport) -> Row:
    return {"level": place.shown_level, "data": place.data}


def _details(place: PlaceReport) -> Row:
    outlook = place.outlook
    return {
        "since_s": place.since_s,
        "lat": place.lat and round(place.lat, 6),
        "lon": place.lon and round(place.lon, 6),
        "condition": place.condition,
        "met_until_s": place.met_until_s,
        "reasons": "; ".join(
            f"{one.name} {_rounded(one.value)} {one.sign} {_rounded(one.threshold)}"
            for one in place.reasons
        ),
        "times_threshold": round(place.threshold_ratio, 2) if place.rank else None,
        "values_until_s": place.until_s,
        **{f"{one.name} {one.unit}".strip(): _rounded(one.value) for one in place.readouts},
        "mm_to_next": place.mm_to_next,
        "susceptibility": place.susceptibility,
        **{f"exposed_{name}": value for name, value in (place.consequence | place.exposed).items()},
        "forecast_level": outlook and outlook.level,
        "forecast_date": outlook and outlook.date,
        "forecast_mm": outlook and _rounded(outlook.forecast_mm),
        "sources": "; ".join(source.name for source in place.main_sources),
        "silent_sources": "; ".join(source.name for source in place.sources if source.overdue),
        "taken_over_by": place.taken_over_by,
        "acknowledged_by": place.acknowledged and place.acknowledged.who,
        "silenced_by": place.silence and f"{place.silence.who}: {place.silence.why}",
        "level_set_by": place.override and f"{place.override.who}: {place.override.why}",
        "advice": [place.advice] if place.rank or place.behind else [],
        "remarks": place.remarks,
    }


def _rounded(value: float | None) -> float | None:
    return value and float(f"{value:.6g}")


def as_csv(rows: Sequence[Row], timezone: str) -> bytes:
    """Write rows for a spreadsheet, without the columns that are blank throughout.

    A column whose name ends in `_s` holds instants. It loses that ending, and shows local time.
    A list holds sentences, which are translated.
    """

    def cell(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return " ".join(map(translated, value))
        if name.endswith("_s") and isinstance(value, int):
            return f"{local(value, timezone):%Y-%m-%d %H:%M}"
        return value

    # Renamed first, so that one site's date and another's instant share a column.
    rows = [{n.removesuffix("_s"): cell(n, value) for n, value in row.items()} for row in rows]
    filled = {name for row in rows for name, value in row.items() if value not in (None, "")}
    names = [name for name in _column_order(rows) if name in filled]
    write_csv(stream := io.StringIO(), names, (list(map(row.get, names)) for row in rows))
    return stream.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads accents


def _column_order(rows: Sequence[Row]) -> list[str]:
    """List the columns of all rows, each after the one that it first followed."""
    names: list[str] = []
    for own in dict.fromkeys(map(tuple, rows)):
        for before, name in zip((None, *own), own, strict=False):
            if name not in names:
                names.insert(names.index(before) + 1 if before else 0, name)
    return names


def as_attachments(sheets: Mapping[str, Sequence[Row]], timezone: str) -> tuple[Attachment, ...]:
    """Make a CSV file of each sheet that has rows, or one ZIP file if those are too large."""
    files = [Attachment(f"{n}.csv", as_csv(rows, timezone)) for n, rows in sheets.items() if rows]
    if sum(len(file.content) for file in files) <= _MOST_BYTES:
        return tuple(files)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in files:
            archive.writestr(zipfile.ZipInfo(file.name), file.content, zipfile.ZIP_DEFLATED)
    return (Attachment("sheets.zip", packed.getvalue()),)
