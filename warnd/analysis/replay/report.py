"""Replay's report for people."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from warnd.analysis.landslides import Inventory, Landslide
from warnd.analysis.replay.backtest import Backtest
from warnd.analysis.replay.headlines import LEVEL_WORDS, cautions, headlines
from warnd.analysis.replay.period import Period
from warnd.analysis.replay.summary import Summary
from warnd.analysis.reports import Report
from warnd.charts.svg import LevelBand, draw_season
from warnd.core import times
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.core.messages import Kind, Message
from warnd.core.text import counted
from warnd.training.splits import first_month_of_water_year

_MOST_EPISODES = 300
_NOTABLY_BLIND = 0.05
_TIMINGS = {
    "issued": (
        "As they would have been issued",
        "The level that would have been in force, given when each reading arrived. A landslide "
        "counts against the level at its time, or else the highest of its date.",
    ),
    "hindsight": (
        "With hindsight",
        "The level had rain been known as it fell. The difference is what late data cost.",
    ),
    "rule": (
        "The conditions alone",
        "Each day's final rain against the thresholds, with no hold, as papers score them.",
    ),
}
_RECORD = (
    "As issued: the record",
    "The level that was in force by the stored decisions, overrides included. A landslide counts "
    "against the level at its time, or else the highest of its date.",
)


def build_report(
    backtests: Sequence[Backtest],
    summaries: Sequence[Summary],
    inventory: Inventory | None,
    messages: Sequence[Message],
    title: str,
) -> Report:
    """Lay out the headlines, scores, seasons, episodes and emails of one or more backtests."""
    period, count = backtests[0].period, len(backtests[0].sites)
    days = f"{times.date_of(period.first_day)} to {times.date_of(period.last_day)}"
    tried = " beside ".join(summary["name"] for summary in summaries if not summary["is_record"])
    scope = ["what was issued"] * any(summary["is_record"] for summary in summaries)
    scope += [f"what would have been issued under {tried}"] * bool(tried)
    report = Report(title, f"{days}, {counted(count, 'site')}: {', and '.join(scope)}")
    for summary in summaries:
        if len(summaries) > 1:
            report.heading(summary["name"], level=3)
        report.headlines(*(line for level in LEVEL_WORDS for line in headlines(summary, level)))
        _add_cautions(report, summary)
    if inventory is not None:
        _add_scores(report, summaries, inventory, period)
    _add_outlooks(report, summaries)

    report.heading("Seasons")
    report.text(
        "Rain is the mean of the sites. Each band shows the level day by day: pale amber for watch "
        "and dark red for warning, as tall as the share of its sites. Triangles are landslides."
    )
    for timeline in timelines(backtests, inventory.landslides if inventory else []):
        report.markup(timeline)
    report.heading("Episodes")
    for backtest in backtests:
        _add_episodes(report, backtest)
    _add_emails(report, backtests[0], summaries, messages)
    return report


def _add_cautions(report: Report, summary: Summary) -> None:
    for pack in summary["packs"] if len(summary["packs"]) <= 3 else ():
        if pack["valid_for"]:
            report.note(f"Where {pack['name']} is valid: {pack['valid_for']}")
    for caution in cautions(summary):
        report.warning(caution)
    if (blind := summary["blind_share_of_days"]) > _NOTABLY_BLIND:
        report.warning(
            f"The sites were blind on {blind:.0%} of the days. Those days count at the level that "
            "was left standing, so use --from and --to to leave out a long outage."
        )
    if (count := summary["landslides"]["scored"]) and not summary["is_record"]:
        seen = summary["landslides_seen_by_rules"]
        if seen is None:
            report.warning(
                "The rules do not say what they were fitted on, and may have seen these landslides."
            )
        elif seen:
            report.warning(
                f"The rules were fitted on the time and place of {seen:,} of these {count:,} "
                "landslides, so the scores flatter them."
            )
        else:
            report.note("The rules had seen none of these landslides.")


def _add_scores(
    report: Report, summaries: Sequence[Summary], inventory: Inventory, period: Period
) -> None:
    report.heading("Scores")
    days = [slide.day for slide in inventory.landslides]
    if not any("scores" in summary for summary in summaries):
        report.warning("No landslide could be scored. landslides.csv says why.")
        return
    if max(min(days) - period.first_day, period.last_day - max(days)) > 365:
        report.warning(
            f"The landslides run from {times.date_of(min(days))} to {times.date_of(max(days))}. If "
            "none were recorded outside that, alerts there count as false: use --from and --to."
        )
    _add_timing(report, [s for s in summaries if s["is_record"]], "issued", *_RECORD)
    for timing, words in _TIMINGS.items():
        _add_timing(report, [s for s in summaries if not s["is_record"]], timing, *words)
    report.text(
        "Several landslides at one site on one day make one hit or one miss, so POD is the share "
        "of such days that were caught, and not the share of landslides. A site-day is one day at "
        "one site. The false-alarm ratio is the share of alerts without a landslide, and the rate "
        "is the share of days with no landslide that were under alert. TSS is POD less that rate. "
        "Lead time is a range where only a landslide's date is known."
    )


def _add_timing(
    report: Report, summaries: Sequence[Summary], timing: str, heading: str, meaning: str
) -> None:
    """Add one timing's scores, in a table for each thing that is counted."""
    scores = [
        (({"Rules": s["name"]} if len(summaries) > 1 else {}) | {"Level": words}, score)
        for level, words in LEVEL_WORDS.items()
        for s in summaries
        for score in s.get("scores", ())
        if (score["timing"], score["level"]) == (timing, level)
    ]
    if not scores:
        return
    report.heading(heading, level=3)
    report.text(meaning)
    by_landslide, by_day, by_run = [], [], []
    for labels, score in scores:
        share = {"Under alert": f"{score['share_of_days_under_alert']:.1%}"}
        by_landslide.append(labels | _catches(score))
        by_day.append(labels | _counts(score["by_day"]) | share)
        by_run.append(labels | _counts(score["by_episode"]))
    report.records(by_landslide, "Counting landslides")
    report.records(by_day, f"Counting {summaries[0]['day_unit']}s")
    report.records(by_run, "Counting unbroken runs of days, so that a long alert counts once")


def _counts(counts: Summary) -> Summary:
    names = {"hits": "Hits", "misses": "Misses", "false_alarms": "False alarms", "pod": "POD"}
    names |= {"false_alarm_ratio": "False-alarm ratio", "false_alarm_rate": "Rate", "tss": "TSS"}
    return {label: counts[key] for key, label in names.items() if key in counts}


def _catches(score: Summary) -> Summary:
    lead, (caught, count) = score["lead_time_h"], score["landslides"].values()
    median = lead and dict.fromkeys(f"{lead[f'median_at_{end}']:.0f}" for end in ("least", "most"))
    return {
        "Landslides": count,
        "Caught": caught,
        "Share caught": f"{caught / count:.1%}",
        "Median lead, h": median and " to ".join(median),
    }


def _add_outlooks(report: Report, summaries: Sequence[Summary]) -> None:
    if any(summary.get("outlooks") for summary in summaries):
        report.heading("Outlooks")
        report.text(
            "Each day's last forecast, against the level that the rules then gave. An ensemble "
            "counts as an outlook when a share of outlook_chance of its members reach the level. "
            "The Brier score judges the share itself: 0 is perfect, and a forecast is of use if "
            "it scores less than always giving the level's usual frequency would."
        )
        for summary in (summary for summary in summaries if summary.get("outlooks")):
            rows = summary["outlooks"]
            labelled = (
                {"Level": r["level"], "Days ahead": r["days_ahead"], "Days": r["days"]}
                | _counts(r)
                | {"Brier score": r["brier"], "Without a forecast": r["brier_without_forecast"]}
                for r in rows
            )
            report.records(labelled, summary["name"])


def _add_episodes(report: Report, backtest: Backtest) -> None:
    timezone, places = backtest.records.watchlist.settings.timezone, backtest.places
    place, (start_s, end_s, highest) = backtest.episodes()
    rows = [
        [
            places[place[n]].name,
            str(Level(highest[n])),
            f"{times.local(start_s[n], timezone):%Y-%m-%d %H:%M}",
            times.span(end_s[n] - start_s[n])
            + " so far" * bool(end_s[n] > places[place[n]].stop_s),
        ]
        for n in np.argsort(start_s, kind="stable")[::-1][:_MOST_EPISODES]
    ]
    shown = f", of which the newest {len(rows)}" if len(start_s) > len(rows) else ""
    with report.details(f"{backtest.name}: {len(start_s):,} episodes of sites and zones{shown}"):
        report.table(["Place", "Highest level", f"From ({timezone})", "Lasted"], rows)


def _add_emails(
    report: Report, backtest: Backtest, summaries: Sequence[Summary], messages: Sequence[Message]
) -> None:
    report.heading("Emails")
    if any(summary["is_record"] for summary in summaries):
        report.text(
            'The rows of "issued" count real messages. `warnd explain` shows their delivery.'
        )
    if not all(summary["is_record"] for summary in summaries):
        report.text("A replay of rules sends nothing: its messages are those that would have gone.")
    report.text("Digests and outlooks are not counted. messages.csv lists the rest.")
    uncounted = [Kind.DIGEST, Kind.OUTLOOK, Kind.OLD_CROSSING]
    if not any(summary["is_record"] for summary in summaries):
        uncounted += [Kind.ESCALATION, Kind.RESUMED]  # they follow from what officers do
    kinds = [str(kind) for kind in Kind if kind not in uncounted]
    report.table(
        [
            "Rules",
            "Recipient",
            *(kind.replace("d_d", "d-d").replace("_", " ").capitalize() for kind in kinds),
        ],
        [
            [summary["name"], recipient, *(counts.get(kind, 0) for kind in kinds)]
            for summary in summaries
            for recipient, counts in summary["messages"].items()
        ],
    )
    if messages:
        report.heading(
            f"The newest {len(messages):,} that {backtest.name} would have sent", level=3
        )
    timezone = backtest.records.watchlist.settings.timezone
    for message in messages:
        when = f"{times.local(message.at_s, timezone):%Y-%m-%d %H:%M}"
        with report.details(f"{when}, to {message.recipient}: {message.subject}"):
            report.code(message.text)


MOST_BANDS = 8
_LONGEST_SEASON_DAYS = 366


def timelines(backtests: Sequence[Backtest], landslides: Sequence[Landslide]) -> Iterator[Markup]:
    """Draw each season of a replay, newest first, all to one scale."""
    period, rain_mm = backtests[0].period, backtests[0].mean_rain_mm
    dates = period.dates
    bands, top_mm = list(_bands(backtests)), np.ceil(np.nan_to_num(rain_mm).max()) or 1
    slide_days = np.unique([slide.day - period.first_day for slide in landslides])
    for first, stop in reversed(_seasons(dates, rain_mm)):
        days = slice(first, stop)
        yield draw_season(
            dates[days].tolist(),
            rain_mm[days],
            [LevelBand(label, watch[days], warning[days]) for label, watch, warning in bands],
            slide_days[(slide_days >= first) & (slide_days < stop)] - first,
            top_mm,
            min(len(dates), _LONGEST_SEASON_DAYS),
        )


def _seasons(dates: np.ndarray, rain_mm: np.ndarray) -> list[tuple[int, int]]:
    """Give the positions at which each season starts and stops: in the driest part of the year."""
    if len(dates) <= _LONGEST_SEASON_DAYS:
        return [(0, len(dates))]
    start = first_month_of_water_year(dates, rain_mm), 1
    cuts = [n for n, day in enumerate(dates.tolist()) if (day.month, day.day) == start]
    return list(pairwise(sorted({0, *cuts, len(dates)})))


def _bands(backtests: Sequence[Backtest]) -> Iterator[LevelBand]:
    """Give a band for each site where they are few, and otherwise one for each set of rules."""
    few = len(backtests) * len(backtests[0].sites) <= MOST_BANDS
    for backtest in backtests:
        groups = [[site] for site in backtest.sites] if few else [backtest.sites]
        for sites in groups:
            label = [sites[0].name if few else f"{len(sites):,} sites"]
            if len(backtests) > 1:
                label = [backtest.name, *(label if len(backtest.sites) > 1 else [])]
            levels = np.array([site.daily["level_issued"] for site in sites])
            counts = [(levels >= level).sum(axis=0, dtype=np.int32) for level in ALERT_LEVELS]
            yield LevelBand(", ".join(label), *(count / len(sites) for count in counts))
