"""Each kind of file, taken as far as the command that uses it would take it."""

import numpy as np

from warnd.config.gauge_format import GaugeFormat
from warnd.config.loading import load_top_keys
from warnd.engine.pack_checks import check_pack
from warnd.engine.rules.pack import load_pack
from warnd.ingest.feeds.shakemap import read_shakemap
from warnd.ingest.gauges.daily_totals import daily_totals
from warnd.ingest.gauges.reader import parse_gauge
from warnd.ingest.settings import load_settings
from warnd.ingest.tables.contents import read_content
from warnd.models import load_model
from warnd.models.summary import summary
from warnd.service.sites.watchlist import build_watchlist


def gauge(path, **keys):
    table = parse_gauge(read_content(path), path.name, GaugeFormat(**keys), "Europe/Rome")
    for readings in table.readings.values():
        assert daily_totals(readings, "Europe/Rome", 0).dates.size


def counter(path):
    gauge(path, kind="counter", mm_per_tip=0.2)


def network(path):
    gauge(path, gauge_column="gauge")


def tips(path):
    gauge(path, kind="events", gauge_column="gauge")


def pack(path):
    check_pack(load_pack(path))


def settings(path):
    load_top_keys(path)
    build_watchlist(load_settings(path))


def shakemap(path):
    grid = read_shakemap(path)
    assert np.isfinite(grid.at("pgv", [grid.bounds[0]], [grid.bounds[1]])).all()


def model(path):
    loaded = load_model(path)
    summary(loaded)
    assert len(loaded.score(np.ones((10_000, len(loaded.features))))) == 10_000
