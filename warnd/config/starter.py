"""The first settings of a new installation, made from the commented example."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from warnd.config.fields import parse_toml, read_text, validate
from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.core.shipped import EXAMPLE_SETTINGS

SITE_ID = "slope"


class Region(NamedTuple):
    """The options of `warnd init` that describe a region."""

    sites: Path
    gauges: Path
    positions: Path | None
    zones: Path | None
    section_length: int | None
    susceptibility: Path | None
    crs: str | None
    encoding: str | None
    site_columns: dict[str, str]
    zone_columns: dict[str, str]
    zone_emails: dict[str, str]
    recipients: dict[str, str]


class Starter:
    """The example's text, with some of its lines changed and its comments kept."""

    def __init__(self) -> None:
        self.text = (EXAMPLE_SETTINGS / "warnd.toml").read_text(encoding="utf-8")

    def set(self, key: str, value: Any) -> None:
        """Change the line that sets `key`."""
        self._replace(rf"^{key} = .*\n", _lines({key: value}))

    def name_rules(self, rules: str) -> None:
        """Name the site's rule pack, and drop the example's remark on its own."""
        self.text = re.sub(r"(?m)^# This pack is an example.*\n#.*\n", "", self.text)
        self.set("rules", rules)

    def use_open_meteo(self, keys: dict[str, str]) -> None:
        """Take rain and forecasts from Open-Meteo, and no longer from a gauge."""
        self.text = re.sub(r"(?m)^(\[gauges\.main\]\n)(path = .*\n)", r"# \1# \2", self.text)
        self.text = self.text.replace("# [feeds.open_meteo]", "[feeds.open_meteo]  ")
        self.text += _lines(keys)
        self.set("rain", ["open_meteo"])

    def use_region(self, region: Region, gauge_keys: dict[str, str], folder: Path) -> None:
        """Put a region's layers and gauges in place of the example's site and gauge."""

        def named(path: Path | None) -> str | None:
            inside = os.path.abspath(folder) + os.sep  # noqa: PTH100, as a link is not followed
            return os.path.abspath(path).removeprefix(inside) if path else None  # noqa: PTH100

        layers = {
            "sites_file": named(region.sites),
            "zones_file": named(region.zones),
            "layer_crs": region.crs,
            "layer_encoding": region.encoding,
            "section_length_m": region.section_length,
        }
        self._replace(r"^# sites_file = .*\n", _lines(layers))
        gauge = {"path": named(region.gauges), "positions": named(region.positions)} | gauge_keys
        self._replace(r"(?<=^\[gauges\.main\]\n)(.+\n)+", _lines(gauge))
        tables: dict[str, dict[str, Any]] = {
            "site_defaults": {
                "rain": ["nearby" if region.positions else "main"],
                "rules": "calibration/rules",
                "notify": ["duty"],
            },
            "zone_defaults": {"notify": ["duty"]},
            "site_columns": region.site_columns,
            "zone_columns": region.zone_columns,
            "susceptibility": {"map": named(region.susceptibility)},
        }
        for table, key, addresses in (
            ("zones", "notify", region.zone_emails),
            ("recipients", "email", region.recipients),
        ):
            for name, listed in addresses.items():
                tables[f"{table}.{_quoted(name)}"] = {key: re.split(r"\s*[,;]\s*", listed)}
        text = "".join(
            f"[{name}]\n{_lines(keys)}\n" for name, keys in tables.items() if _lines(keys)
        )
        self._replace(r"^\[sites\.slope\]\n(.+\n)+\n", text)

    def _replace(self, pattern: str, text: str) -> None:
        self.text = re.sub(pattern, lambda _: text, self.text, count=1, flags=re.MULTILINE)

    def write(self, path: Path) -> None:
        """Validate the settings and write them, unless other settings are already there."""
        validate(Settings, parse_toml(self.text, path), path)
        if path.exists() and read_text(path) != self.text:
            raise InputError(path, "it already exists", "Edit it, or choose another folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text, encoding="utf-8")


def _lines(keys: dict[str, Any]) -> str:
    return "".join(
        f"{key} = {_quoted(value)}\n" for key, value in keys.items() if value is not None
    )


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
