"""Draw docs/images/storm.png: one synthetic storm, replayed by warnd with and without a gap."""

import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.dates
import matplotlib.pyplot as plt
import pandas as pd

from warnd.charts.colours import INK, LEVEL_COLOURS, MUTED, RAIN

IMAGE = Path(__file__).parents[1] / "images/storm.png"
HOUR = pd.Timedelta(hours=1)
FIRST, LAST = pd.Timestamp("2024-03-04 12:00"), pd.Timestamp("2024-03-07")
GAP_START, GAP_END = pd.Timestamp("2024-03-05 04:00"), pd.Timestamp("2024-03-05 12:00")
STORM_START = pd.Timestamp("2024-03-04 17:00")
STORM_MM = [1, 2, 3, 5, 8, 12, 14, 16, 11, 6, 4, 2, 1]
WATCH_MM, WARNING_MM = 30, 60
LEVELS = ["normal", "watch", "warning"]

SETTINGS = """
[maildir]
path = "mail"

[recipients.duty]
email = ["duty@example.org"]

[gauges.main]
path = "rain.csv"

[sites.slope]
rain = ["main"]
rules = "pack.toml"
notify = ["duty"]
"""
PACK = f"""
hold_hours = 3

[levels]
watch = "cr1 >= {WATCH_MM}"
warning = "cr1 >= {WARNING_MM}"
"""


def storm_mm(with_gap: bool) -> pd.Series:
    """Make a dry month, the storm and dry days after it, by the start of each hour."""
    rain_mm = pd.Series(0.0, pd.date_range("2024-02-01", LAST, freq="h", name="time"))
    rain_mm[STORM_START : STORM_START + (len(STORM_MM) - 1) * HOUR] = STORM_MM
    return rain_mm.drop(rain_mm[GAP_START : GAP_END - HOUR].index) if with_gap else rain_mm


def replay(rain_mm: pd.Series) -> pd.DataFrame:
    """Give the messages that `warnd replay` says would have been sent, by their time."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = folder / "warnd.toml"
        settings.write_text(SETTINGS)
        (folder / "pack.toml").write_text(PACK)
        rain_mm.rename("rain_mm").to_csv(folder / "rain.csv")
        for words in ["ingest"], ["replay", "--to", f"{LAST:%F}", "--out", folder / "replay"]:
            command = [sys.executable, "-m", "warnd", *words, "--config", settings]
            subprocess.run(command, check=True, capture_output=True)
        messages = pd.read_csv(folder / "replay/messages.csv")
    messages.index = pd.to_datetime(messages["time"]).dt.tz_localize(None)
    return messages[:LAST]


def level_steps(messages: pd.DataFrame) -> pd.Series:
    """Give the level from each change on, as 0, 1 or 2, across the whole picture."""
    changes = messages[messages["kind"].isin(["alert", "stand_down"])]["level"].map(LEVELS.index)
    return pd.concat([pd.Series({FIRST: 0}), changes, pd.Series({LAST: changes.iloc[-1]})])


def draw_rain(hours: plt.Axes, days: plt.Axes, rain_mm: pd.Series) -> None:
    """Draw the readings, and the rain of the last 24 hours against the thresholds."""
    rain_mm = rain_mm[FIRST:].asfreq("h")
    hours.bar(rain_mm.index, rain_mm, width=HOUR * 0.85, align="edge", color=RAIN)
    hours.set_ylabel("Rain in each\nhour (mm)")
    middle = GAP_START + (GAP_END - GAP_START) / 2
    hours.text(middle, 8, "2. Gap", ha="center", color=INK)
    so_far_mm = rain_mm.rolling(24, min_periods=1).sum()
    days.step(so_far_mm.index + HOUR, so_far_mm, where="post", color=RAIN)
    days.set(ylabel="Rain of the last\n24 hours, cr1 (mm)", ylim=(-3, 100))
    for level, limit_mm in ("watch", WATCH_MM), ("warning", WARNING_MM):
        colour = LEVEL_COLOURS[level]
        days.axhline(limit_mm, color=colour, linewidth=1, linestyle=":")
        days.text(LAST, limit_mm + 3, f"{level} from {limit_mm} mm ", ha="right", color=colour)


def draw_levels(axes: plt.Axes, steps: pd.Series, steps_without_gap: pd.Series) -> None:
    """Draw the level in force, and where it would have fallen without the gap."""
    _, watch, warning, fall, *_ = steps.index
    early_fall = steps_without_gap.index[3]
    axes.step(steps.index, steps, where="post", color=INK, linewidth=2)
    axes.vlines(early_fall, 0, 2, color=MUTED, linestyle="--")
    axes.set(yticks=range(3), yticklabels=LEVELS, ylim=(-0.2, 2.7))
    axes.text(watch - HOUR, 1.35, "1. Rise", ha="right", color=INK)
    axes.text(warning + (fall - warning) / 2, 2.2, "3. Hold", ha="center", color=INK)
    axes.text(fall + HOUR, 1.35, "4. Fall", color=INK)
    axes.text(early_fall - HOUR, 0.5, "With no gap, it\nwould fall here", ha="right", color=MUTED)


def main() -> None:
    """Replay the storm twice, list the messages, and save the picture."""
    rain_mm = storm_mm(with_gap=True)
    messages, messages_without_gap = replay(rain_mm), replay(storm_mm(with_gap=False))
    print(messages[["kind", "level"]], messages_without_gap[["kind", "level"]], sep="\n")
    figure, (hours, days, levels) = plt.subplots(3, sharex=True, figsize=(9, 6), layout="tight")
    figure.suptitle("A synthetic storm, replayed by warnd", color=INK)
    for axes in hours, days, levels:
        axes.axvspan(GAP_START, GAP_END, color=MUTED, alpha=0.12, linewidth=0)
        axes.spines[["top", "right"]].set_visible(False)
    draw_rain(hours, days, rain_mm)
    draw_levels(levels, level_steps(messages), level_steps(messages_without_gap))
    levels.set_xlim(FIRST, LAST)
    levels.xaxis.set_major_locator(matplotlib.dates.HourLocator([0, 12]))
    levels.xaxis.set_major_formatter(matplotlib.dates.DateFormatter("%-d Mar\n%H:%M"))
    figure.savefig(IMAGE, dpi=110)


if __name__ == "__main__":
    main()
