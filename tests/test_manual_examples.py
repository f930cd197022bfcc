"""The manual's examples work: the tutorial's commands, and every block of Python and TOML."""

import doctest
import re
import runpy
import shlex
import subprocess
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from tests.support.commands import warnd
from warnd.config.fields import validate
from warnd.config.loading import read_settings
from warnd.engine.pack_checks import check_pack
from warnd.engine.rules.pack import load_pack
from warnd.engine.rules.pack_file import PackFile
from warnd.research.seismic.events import EventsFile

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def each_page_with(language):
    pages = [page for page in sorted(DOCS.rglob("*.md")) if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(DOCS)))


def is_shown(printed, shown):
    """Whether the output is as the manual shows it, where "..." stands for any text."""
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, flags)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """Work in an empty folder that has the manual's scripts, as the top of a checkout does."""
    (tmp_path / "docs").symlink_to(DOCS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WARND_CONFIG", raising=False)


def test_the_tutorial_prints_what_it_shows(checkout, monkeypatch, capsys):
    session = "".join(blocks(DOCS / "tutorial.md", "console"))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    assert len(steps) > 10
    for command, shown in steps:
        program, *words = shlex.split(command)
        if program == "cd":
            monkeypatch.chdir(*words)
            continue
        if program == "warnd":
            printed = warnd(*words).out
        elif program == "python":
            runpy.run_path(*words, run_name="__main__")
            printed = capsys.readouterr().out
        else:
            printed = subprocess.check_output(command, shell=True, text=True)
        assert is_shown(printed, shown), f"$ {command}\n{printed}"


def test_the_tutorial_shows_the_settings_that_init_writes(checkout):
    warnd("init", "road", "--email", "duty@example.org")
    [shown] = blocks(DOCS / "tutorial.md", "toml")
    written = tomllib.loads(Path("road/warnd.toml").read_text())
    assert written == {"timezone": "UTC", **tomllib.loads(shown)}


def test_the_illustrated_storm_sends_the_messages_of_its_table(monkeypatch):
    script = runpy.run_path(str(DOCS / "examples/draw_storm.py"))
    monkeypatch.setattr(subprocess, "run", lambda command, **_: warnd(*command[3:]))
    page = DOCS / "storm.md"
    [pack] = blocks(page, "toml")
    assert tomllib.loads(pack) == tomllib.loads(script["PACK"])

    def sent(with_gap):
        messages = script["replay"](script["storm_mm"](with_gap)).query("kind != 'reminder'")
        told = messages["level"].where(messages["kind"] == "alert", messages["kind"])
        return list(told.str.replace("_", "-").str.capitalize().items())

    rows = re.findall(r"^\| (\d+ March), (\S+) \|.*\| ([\w-]+) \|$", page.read_text(), re.MULTILINE)
    assert sent(True) == [(pd.Timestamp(f"{day} 2024 {time}"), told) for day, time, told in rows]
    assert sent(False)[2] == (pd.Timestamp("2024-03-06 01:15"), "Stand-down")


@each_page_with("python")
def test_every_python_block_runs(page, checkout):
    runpy.run_path("docs/examples/make_sample.py", run_name="__main__")
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), names)


@each_page_with("toml")
def test_every_toml_block_is_a_valid_pack_or_valid_settings(page, tmp_path):
    path = tmp_path / "example.toml"
    for block in blocks(page, "toml"):
        path.write_text(block)
        table = tomllib.loads(block)
        if table.keys() <= PackFile.model_fields.keys():
            check_pack(load_pack(path))
        elif "events" in table:
            validate(EventsFile, table, path)
        else:
            read_settings(path)
