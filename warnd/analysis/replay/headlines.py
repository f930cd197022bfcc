"""The main figures in words, the same in replay's report, its command and calibration's report.

Only the record says what *was*. All else says what *would have been*.
"""

from collections.abc import Iterator

from warnd.analysis.replay.summary import Summary
from warnd.analysis.reports import Headline
from warnd.core.text import counted

LEVEL_WORDS = {"watch": "watch or above", "warning": "warning"}


def caught_headline(caught: int, of: int, level: str, note: str, was: bool = False) -> Headline:
    """Say how many landslides came while a level or above was, or would have been, in force."""
    verb = "were" if was else "would have been"
    return Headline(f"{caught:,} of {of:,}", f"landslides {verb} under {LEVEL_WORDS[level]}", note)


def headlines(summary: Summary, level: str) -> Iterator[Headline]:
    """Give the time spent at a level or above and, if there are landslides, those caught."""
    figures, was = summary["levels"][level], summary["is_record"]
    episodes = counted(figures["episodes"], "episode")
    if in_zones := figures["zone_episodes"]:
        total = counted(figures["episodes"] + in_zones, "episode")
        episodes = f"{total}: {figures['episodes']:,} at sites and {in_zones:,} in zones"
    label = f"of the time {'was' if was else 'would have been'} at {LEVEL_WORDS[level]}"
    yield Headline(f"{figures['share_of_time']:.1%}", label, f"in {episodes}")
    for score in summary.get("scores", ()):
        if (score["timing"], score["level"]) == ("issued", level):
            caught, unit = score["landslides"], f"false-alarm {summary['day_unit']}"
            cost = f"with {counted(score['by_day']['false_alarms'], unit)}"
            yield caught_headline(caught["caught"], caught["of"], level, cost, was)


def cautions(summary: Summary) -> Iterator[str]:
    """Say what the headlines leave out."""
    name = summary["name"]
    if names := ", ".join(summary["never_known"]):
        yield f"At some sites, {name} never had {names}, so those terms raised nothing."
    if (unwatched := summary.get("unwatched_share_of_time", 0)) >= 0.0005:
        yield (
            f"For {unwatched:.1%} of the period warnd was not watching: it was stopped, or had no "
            "level for the site yet. That time counts neither as calm nor as alert."
        )
    if undelivered := summary.get("undelivered_alerts"):
        yield f"Alerts that reached none of their recipient's addresses: {undelivered:,}."
    for why, count in summary["landslides"]["left_out"].items():
        yield f"Landslides left out, {why}: {count:,}."
    yield from summary["inventory_notes"]
