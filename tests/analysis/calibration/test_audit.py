"""Doubts about a list of landslides."""

import numpy as np
import pytest

from tests.support.climates import history_of, landslides_after, synthetic_rain_mm
from tests.support.data import reference
from warnd.analysis.calibration.audit import reported_days, uneven_reporting
from warnd.analysis.calibration.hazard_scores import general_score
from warnd.analysis.placeholders import find_placeholders
from warnd.ingest.inventory import read_inventory

HISTORY = history_of(synthetic_rain_mm(20))
GENERAL = HISTORY.score(general_score(HISTORY))
HONEST = landslides_after(GENERAL ** (1 / 3), 100)


def labels(dates):
    return [kind.label for kind in find_placeholders(np.array(dates, "datetime64[D]"))]


@pytest.mark.parametrize(("place", "expected"), [("cubatao", ["1 January"]), ("liguria", [])])
def test_the_known_placeholders_of_real_lists_are_found(place, expected):
    assert labels(read_inventory(reference(f"rain/{place}/landslides.csv"))["date"]) == expected


def test_dates_known_only_to_the_month_are_found():
    vague = [f"{year}-03-01" for year in range(1990, 2002)]
    assert labels([*HISTORY.dates[HONEST], *vague]) == ["the 1st of a month"]


def test_one_great_storm_on_the_first_of_a_month_is_no_placeholder():
    assert labels([*HISTORY.dates[HONEST], *["1995-03-01"] * 40]) == []


def test_only_the_water_years_that_the_list_spans_count_less_its_placeholders():
    dates = np.array(["1994-12-05", "1996-01-01", "1996-01-01", "1997-02-03"], "datetime64[D]")
    reported = HISTORY.dates[reported_days(HISTORY, dates)]
    assert str(reported[0]) in ("1994-06-01", "1994-07-01")  # the driest months
    assert len(reported) == 3 * 365 + 1 - 3
    assert dates[1] not in reported


def test_reporting_that_starts_late_is_noticed_and_even_reporting_is_not():
    assert uneven_reporting(HISTORY, GENERAL, HONEST) is None
    late = HONEST & (HISTORY.water_year >= 2000)
    assert "Reporting looks uneven" in uneven_reporting(HISTORY, GENERAL, late)
