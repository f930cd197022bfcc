"""The USGS earthquake catalogue, and the ShakeMaps that it points to."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AliasPath, BaseModel, Field, ValidationError

from warnd.config.feeds import EarthquakeSettings, Network
from warnd.core.earthquakes import Quake
from warnd.core.errors import InputError
from warnd.core.text import one_line
from warnd.core.times import utc_text
from warnd.core.units import MINUTE_S
from warnd.ingest.feeds.contract import Problem
from warnd.ingest.feeds.http import Client, TransferError, origin_of
from warnd.ingest.feeds.shakemap import MAX_GRID_BYTES, MAX_NAME, ShakeMap, parse_shakemap

PAGE_SIZE = 2000
MAX_PAGES = 100
GRID = "download/grid.xml"
GONE = 409
_INSTANT = "%Y-%m-%dT%H:%M:%S"


@dataclass(frozen=True)
class EarthquakeListing:
    """An earthquake as the catalogue has it now. Any of its `aliases` may be its id tomorrow."""

    quake: Quake
    aliases: frozenset[str]
    updated_ms: int
    deleted: bool


@dataclass(frozen=True)
class EarthquakeDetail:
    """An earthquake's listing, and where its best ShakeMap is."""

    listing: EarthquakeListing
    revision: str  # names the preferred ShakeMap; empty if there is none
    grid_url: str = ""
    grid_sha256: str = ""  # in base 64; the catalogue does not always give it
    shakemap_deleted: bool = False  # it had one, and no other has taken its place


class EarthquakeCatalogue:
    """Searches the USGS catalogue, and fetches ShakeMaps.

    It asks only the host of `base_url`, whichever host a reply names. Faults are InputError.
    """

    def __init__(self, settings: EarthquakeSettings, network: Network) -> None:
        self._base_url = settings.base_url.rstrip("/")
        self._min_magnitude = settings.min_magnitude
        self._client = Client(network)

    def search(
        self, start_s: int, end_s: int | None, circle: tuple[float, float, float]
    ) -> Iterator[EarthquakeListing | Problem]:
        """List a period's earthquakes in a circle: latitude, longitude, radius in degrees."""
        query = {
            "starttime": utc_text(start_s, _INSTANT),
            **({"endtime": utc_text(end_s, _INSTANT)} if end_s else {}),
            **dict(zip(("latitude", "longitude", "maxradius"), circle, strict=True)),
            "minmagnitude": self._min_magnitude,
            "eventtype": "earthquake",
            "orderby": "time-asc",
            "limit": PAGE_SIZE,
        }
        for page in range(MAX_PAGES):
            features = self._query(
                _FeatureCollection, {**query, "offset": page * PAGE_SIZE + 1}
            ).features
            for feature in features:
                try:
                    yield _listing(self._understood(_Feature, feature))
                except TransferError as error:  # one bad entry must not hide the others
                    yield Problem.of(error, "an entry in the earthquake catalogue")
            if len(features) < PAGE_SIZE:
                return

    def detail(self, event_id: str) -> EarthquakeDetail | None:
        """Fetch an earthquake's details, or return None if it has been deleted."""
        try:
            feature = self._query(_Feature, {"eventid": event_id})
            if not feature.properties.products.shakemap:
                # A deleted ShakeMap is simply absent. Asking for it at once would lose the 409.
                feature = self._query(_Feature, {"eventid": event_id, "includedeleted": "true"})
        except TransferError as error:
            if error.status == GONE:
                return None
            raise
        listing = _listing(feature)
        return None if listing.deleted else _detail(listing, feature.properties.products.shakemap)

    def shakemap(self, detail: EarthquakeDetail) -> ShakeMap:
        """Fetch an earthquake's ShakeMap, and verify any checksum."""
        url = detail.grid_url
        if not url.startswith(self._base_url + "/"):
            url = f"{self._base_url}/{urlsplit(url).path.lstrip('/')}"
        reply = self._client.get(url, deadline_s=10 * MINUTE_S, max_bytes=MAX_GRID_BYTES)
        where = f"the ShakeMap of {detail.listing.quake.id}"
        if detail.grid_sha256 not in ("", b64encode(sha256(reply.body).digest()).decode()):
            cure = "It will be fetched again. If this lasts, check any proxy on the way."
            raise InputError(where, "it does not match the catalogue's checksum", cure)
        return parse_shakemap(reply.body, where)

    def _query(self, shape: type["Shape"], query: dict[str, Any]) -> "Shape":
        url = f"{self._base_url}/fdsnws/event/1/query"
        reply = self._client.get(url, params={"format": "geojson", **query})
        return self._understood(shape, {"features": []} if reply.status == 204 else reply.json())

    def _understood(self, shape: type["Shape"], content: Any) -> "Shape":
        try:
            return shape.model_validate(content)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))[:100] or "its top level"
            raise TransferError(
                origin_of(self._base_url),
                f"the reply is not in the USGS's GeoJSON form, at {key}",
                "Check feeds.earthquakes.base_url.",
            ) from None


Shape = TypeVar("Shape", bound=BaseModel)
Name = Annotated[str, Field(pattern=r"^[\w.:-]{1,100}$")]
Milliseconds = Annotated[int, Field(gt=-(10**13), lt=10**13)]


class _File(BaseModel):
    url: str = Field("", pattern=r"^(https?://[\w.:-]+/.*)?$")
    sha256: str | None = None


class _UsgsProduct(BaseModel):
    source: str = ""
    code: str = ""
    status: str = ""
    weight: int = Field(0, alias="preferredWeight")
    updated_ms: Milliseconds = Field(alias="updateTime")
    grid: _File = Field(_File(url=""), validation_alias=AliasPath("contents", GRID))


class _UsgsProducts(BaseModel):
    shakemap: list[_UsgsProduct] = []


class _Properties(BaseModel):
    time: Milliseconds
    updated: Milliseconds
    mag: float | None = Field(None, ge=-10, le=11)
    place: str | None = None
    status: str | None = None
    ids: str | None = Field(None, max_length=10_000)
    products: _UsgsProducts = _UsgsProducts()


class _Point(BaseModel):
    coordinates: tuple[
        Annotated[float, Field(ge=-360, le=360)],
        Annotated[float, Field(ge=-90, le=90)],
        Annotated[float | None, Field(ge=-100, le=1000)],
    ]


class _Feature(BaseModel):
    id: Name
    properties: _Properties
    geometry: _Point


class _FeatureCollection(BaseModel):
    features: list[Any]


def _listing(feature: _Feature) -> EarthquakeListing:
    facts, (lon, lat, depth_km) = feature.properties, feature.geometry.coordinates
    place = one_line((facts.place or "")[:MAX_NAME])
    return EarthquakeListing(
        Quake(feature.id, facts.time // 1000, facts.mag or 0.0, lon, lat, depth_km or 0.0, place),
        aliases=frozenset({feature.id, *(facts.ids or "").split(",")} - {""}),
        updated_ms=facts.updated,
        deleted=facts.status == "deleted",
    )


def _detail(listing: EarthquakeListing, products: list[_UsgsProduct]) -> EarthquakeDetail:
    """Choose an earthquake's best ShakeMap among its products.

    Revisions can all claim to be version 1, so they are told apart by their update time.
    """
    latest = {(p.source, p.code): p for p in sorted(products, key=lambda p: p.updated_ms)}.values()
    current = [product for product in latest if product.status.upper() != "DELETE"]
    with_grids = [product for product in current if product.grid.url]
    if not with_grids:
        return EarthquakeDetail(listing, "", shakemap_deleted=bool(products) and not current)
    best = max(with_grids, key=lambda product: (product.weight, product.updated_ms))
    revision = f"{best.source}:{best.code}:{best.updated_ms}"
    return EarthquakeDetail(listing, revision, best.grid.url, best.grid.sha256 or "")
