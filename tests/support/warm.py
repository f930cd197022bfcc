"""Imported by a fork server, so that each child starts with the service loaded and compiled.

A process has only one fork server, so every test that forks shares this module.
"""

import gc

import sqlite_utils  # noqa: F401

from tests.simulation.days import LOCAL
from tests.support.earthquakes import BOUNDS, grid_xml
from tests.support.soil import soil_indicator
from warnd.alerts.wording import shipped_environment
from warnd.core.readings import make_readings
from warnd.core.shipped import RULE_PACKS
from warnd.core.units import DAY_S
from warnd.engine.pack_checks import check_pack
from warnd.engine.rules.pack import load_pack
from warnd.ingest.feeds import imerg, smap  # noqa: F401
from warnd.ingest.feeds.open_meteo import feed  # noqa: F401
from warnd.ingest.feeds.shakemap import parse_shakemap
from warnd.ingest.gauges import reader  # noqa: F401
from warnd.maps.shaking.figure import draw_map
from warnd.service import runner  # noqa: F401
from warnd.service.jobs import earthquakes  # noqa: F401

check_pack(load_pack(RULE_PACKS / "ft185.toml"))
soil_indicator("soil_l3", make_readings([0], DAY_S, 300_000), DAY_S)
draw_map(parse_shakemap(grid_xml(), "a synthetic grid"), BOUNDS, None, [])
for html in (False, True):
    environment = shipped_environment(LOCAL, html)
    for name in environment.list_templates():
        environment.get_template(name)
gc.collect()
gc.freeze()
