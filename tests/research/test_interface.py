"""The studies as Python functions, on the synthetic data of their own docstrings."""

import doctest
import json
import subprocess
import sys
from functools import cache

import pandas as pd
import pytest

from tests.support.commands import warnd
from tests.support.runout import RAINFALL, synthetic_slides
from tests.support.studies import check_report
from warnd import research
from warnd.core.errors import InputError
from warnd.models import load_model

TABLES = {
    "study_runout": ["cleaning", "group_laws", "predictions", "intervals"],
    "study_seismic": ["scores", "associations", "samples"],
    "study_susceptibility": ["methods", "classes", "frequency_ratios"],
    "study_transfer": ["strategies", "similarity", "landmarks", "predictions"],
}


@cache
def example(name):
    """Run a study's docstring, and give the variables that it leaves."""
    study = getattr(research, name)
    test = doctest.DocTestParser().get_doctest(study.__doc__, {name: study}, name, None, 0)
    outcome = doctest.DocTestRunner().run(test, clear_globs=False)
    assert outcome.attempted
    assert not outcome.failed
    return test.globs


@pytest.mark.parametrize("name", TABLES)
def test_each_example_gives_tables_a_model_and_its_verdict(name):
    result = example(name)["result"]
    assert list(result.tables) == TABLES[name]
    assert all(isinstance(table, pd.DataFrame) and len(table) for table in result.tables.values())
    assert result.verdict.outcome in ("accepted", "rejected", "untested")
    assert result.summary[0] in repr(result)


def test_a_dataframe_gives_the_folder_that_the_command_writes_from_its_file(tmp_path):
    found = example("study_susceptibility")
    found["cells"].to_csv(tmp_path / "cells.csv", index=False)
    options = ["--label=slid", "--features=slope", "--xy=x,y", "--methods=logistic", "--repeats=1"]
    ours, commands = tmp_path / "ours", tmp_path / "commands"
    warnd(
        "research", "susceptibility", "--table", tmp_path / "cells.csv", *options, "--out", commands
    )
    assert found["result"].write(str(ours)) == ours / "report.html"
    for name in ("results.json", "model.h5"):
        assert (ours / name).read_bytes() == (commands / name).read_bytes()
    check_report(ours, "warnd.research.study_susceptibility(<DataFrame of 200 rows>, label='slid'")


def test_the_transfer_study_writes_its_tables_with_rows_counted_from_zero(tmp_path):
    result = example("study_transfer")["result"]
    result.write(tmp_path)
    written = pd.read_csv(tmp_path / "predictions.csv")
    pd.testing.assert_frame_equal(written, result.tables["predictions"], check_dtype=False)
    assert written.point.tolist() == list(range(100))
    assert load_model(tmp_path / "model.h5").verdict == result.verdict
    assert json.loads((tmp_path / "results.json").read_text())["related"] == ["hills"]


def test_a_faulty_cell_of_a_dataframe_is_named_by_the_line_it_would_have_in_a_file():
    slides = synthetic_slides(40, RAINFALL).astype(object)
    slides.loc[2, "H_m"], slides.loc[3, "H_m"] = None, "high"
    with pytest.raises(InputError) as refusal:
        research.study_runout({"valley": slides})
    assert refusal.value.where == "valley, line 5"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("study_runout", [{}]),
        ("study_seismic", []),
        ("study_susceptibility", [pd.DataFrame()]),
        ("study_transfer", [{}, {}]),
    ],
)
def test_a_study_without_its_data_says_what_to_give(name, arguments):
    with pytest.raises(InputError) as refusal:
        getattr(research, name)(*arguments)
    assert (refusal.value.where, refusal.value.cure[:4]) == (name, "Give")


def test_an_error_names_the_keyword_and_not_the_commands_option():
    cells = example("study_susceptibility")["cells"]
    with pytest.raises(InputError) as refusal:
        research.study_susceptibility(cells, label="slid", features=["slid"], xy=["x", "y"])
    assert refusal.value.where == "features"


def test_the_package_is_light_and_its_functions_import_without_the_extras():
    script = """
import sys
import warnd.research
assert not {"pandas", "sklearn", "numpy"} & set(sys.modules)
sys.modules.update(dict.fromkeys(["lightgbm", "xgboost", "shap", "rasterio", "shapely", "pyogrio"]))
from warnd.research import *
"""
    subprocess.run([sys.executable, "-c", script], check=True)
