"""Servers on loopback that behave as NASA's and Open-Meteo's do, with synthetic weather."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from warnd.cli.demo.standins.earthdata import EarthdataStandIn
from warnd.cli.demo.standins.open_meteo import OpenMeteoStandIn
from warnd.cli.demo.standins.server import Server
from warnd.cli.demo.standins.world import Rain, Soil, World


class StandIns:
    """Serves every feed while its `with` block lasts. The forecast is perfect unless given."""

    def __init__(
        self,
        now_s: Callable[[], int],
        rain_mm_h: Rain,
        soil: Soil,
        folder: Path,
        forecast_mm_h: Rain | None = None,
    ) -> None:
        self.world = World(now_s, rain_mm_h, soil, forecast_mm_h or rain_mm_h)
        self.earthdata = EarthdataStandIn(self.world)
        self.weather_service = OpenMeteoStandIn(self.world)
        self.open_meteo = Server(self.weather_service.answer)
        self.servers = *self.earthdata.servers, self.open_meteo
        self.token_file = folder.absolute() / "earthdata-token"
        self._running = ExitStack()

    def __enter__(self) -> Self:
        self.token_file.parent.mkdir(parents=True, exist_ok=True)
        self.token_file.write_text(self.earthdata.token)
        for server in self.servers:
            self._running.enter_context(server)
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """The tables under `[feeds]` that point at these servers."""
        nasa = {
            "cmr_url": self.earthdata.catalogue.url,
            "login_url": self.earthdata.login.url,
            "token": {"file": str(self.token_file)},
        }
        weather = {
            "forecast_url": f"{self.open_meteo.url}/v1/forecast",
            "ensemble_url": f"{self.open_meteo.url}/v1/ensemble",
            "archive_url": f"{self.open_meteo.url}/v1/archive",
        }
        return {"imerg": nasa, "smap": dict(nasa), "open_meteo": weather}

    def feeds_toml(self) -> str:
        """Write `settings` as TOML."""
        lines = []
        for feed, table in self.settings.items():
            lines += [
                f"[feeds.{feed}]",
                *(f"{key} = {_toml(one)}" for key, one in table.items()),
                "",
            ]
        return "\n".join(lines)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(one)}" for key, one in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
