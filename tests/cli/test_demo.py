import json

from tests.support.commands import warnd
from tests.support.mailserver import read_email, text_of


def test_the_demo_tells_a_whole_storm_through_every_feed(tmp_path):
    warnd("demo", "--out", tmp_path)
    emails = [read_email(path) for path in sorted((tmp_path / "emails").glob("*.eml"))]
    story = [(m["X-Warnd-Kind"], m["X-Warnd-Level"]) for m in emails if m["To"].startswith("duty")]
    acts = [("outlook", "warning"), ("alert", "watch"), ("alert", "warning"), ("blind", "warning")]
    acts += [("recovered", "warning"), ("stand_down", "normal")]
    assert sorted(acts, key=story.index) == acts
    everything = "".join(map(text_of, emails))
    for words in ("A fallback source stood in", "scaled by", "SMAP L4", "Open-Meteo", "synthetic"):
        assert words in everything
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["sites"], results["landslides"]["scored"]) == (9, 2)
    assert results["rules"][0]["outlooks"] and (tmp_path / "report.html").exists()


def test_the_demo_overwrites_no_one_elses_folder(tmp_path):
    (tmp_path / "warnd.toml").write_text("mine")
    assert "holds other files" in warnd("demo", "--out", tmp_path, expect=2).err
    assert (tmp_path / "warnd.toml").read_text() == "mine"
