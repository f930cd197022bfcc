"""Replay's report for people."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from warnd.analysis.landslides import Inventory, Landslide
from warnd.analysis.replay.backtest import Backtest
from warnd.analysis.replay.period import Period
from warnd.analysis.replay.summary import Summary
from warnd.analysis.reports import Headline, Report
from warnd.charts.svg import LevelBand, draw_season
from warnd.core import times
from warnd.core.levels import ALERT_LEVELS, Level
from warnd.core.messages import Kind, Message
from warnd.core.text import counted
from warnd.training.splits import first_month_of_water_year

_MOST_EPISODES = 300
_NOTABLY_BLIND = 0.05
_LEVEL_WORDS = {"watch": "watch or above", "warning": "warning"}
_TIMINGS = {
    "issued": (
        "As really issued",
        "The level in force, given when each reading arrived. A landslide with a time counts "
        "against the level at that time; one with only a date, against the highest of that day.",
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
    rules = " beside ".join(summary["name"] for summary in summaries)
    report = Report(title, f"{days}, {counted(count, 'site')}, under {rules}")
    for summary in summaries:
        if len(summaries) > 1:
            report.heading(summary["name"], level=3)
        report.headlines(*_headlines(summary))
        _add_cautions(report, summary, inventory)
    if inventory is not None:
        _add_scores(report, summaries, inventory, period)
    _add_outlooks(report, summaries)

    report.heading("Seasons")
    report.text(
        "Rain is the mean of the sites. Each band shows the level as issued: pale amber for watch "
        "and dark red for warning, as tall as the share of its sites. Triangles are landslides."
    )
    for timeline in timelines(backtests, inventory.landslides if inventory else []):
        report.markup(timeline)
    report.heading("Episodes")
    for backtest in backtests:
        _add_episodes(report, backtest)
    _add_emails(report, backtests[0], summaries, messages)
    return report


def _headlines(summary: Summary) -> Iterator[Headline]:
    for level, words in _LEVEL_WORDS.items():
        figures = summary["levels"][level]
        episodes = (
            f"{figures['episodes']:,} episodes, {figures['episodes_per_site_year']:.1f} a site-year"
        )
        yield Headline(f"{figures['share_of_time']:.1%}", f"of the time at {words}", episodes)
    for score in summary.get("scores", ()):
        if score["timing"] == "issued":
            days = score["by_day"]
            yield Headline(
                f"{days['hits']:,} of {days['hits'] + days['misses']:,}",
                f"landslide days at {_LEVEL_WORDS[score['level']]}, as issued",
                f"with {days['false_alarms']:,} false-alarm days",
            )


def never_known_warning(summary: Summary) -> str:
    """Say which of the rules' indicators were never available."""
    names = ", ".join(summary["never_known"])
    return f"At some sites, {summary['name']} never had {names}, so those terms raised nothing."


def _add_cautions(report: Report, summary: Summary, inventory: Inventory | None) -> None:
    for pack in summary["packs"] if len(summary["packs"]) <= 3 else ():
        if pack["valid_for"]:
            report.note(f"Where {pack['name']} is valid: {pack['valid_for']}")
    if summary["never_known"]:
        report.warning(never_known_warning(summary))
    if (blind := summary["blind_share_of_days"]) > _NOTABLY_BLIND:
        report.warning(
            f"The sites were blind on {blind:.0%} of the days. Those days count at the level that "
            "was left standing, so use --from and --to to leave out a long outage."
        )
    if inventory and inventory.landslides:
        seen, count = summary["landslides_seen_by_rules"], len(inventory.landslides)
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
    for reason, count in inventory.left_out.items():
        report.note(f"{count:,} of the inventory's landslides are left out: {reason}.")
    days = [slide.day for slide in inventory.landslides]
    if not days:
        report.warning("No landslide of the inventory lies in this period, so nothing is scored.")
        return
    if max(min(days) - period.first_day, period.last_day - max(days)) > 365:
        report.warning(
            f"The landslides run from {times.date_of(min(days))} to {times.date_of(max(days))}. If "
            "none were recorded outside that, alerts there count as false: use --from and --to."
        )
    for timing, (heading, meaning) in _TIMINGS.items():
        report.heading(heading, level=3)
        report.text(meaning)
        scores = [
            ({"Rules": s["name"]} if len(summaries) > 1 else {}) | {"Level": score["level"]} | score
            for level in _LEVEL_WORDS
            for s in summaries
            for score in s["scores"]
            if (score["timing"], score["level"]) == (timing, level)
        ]
        report.records([_row(score, "by_day") | _timeliness(score) for score in scores], "By day")
        report.records([_row(score, "by_episode") for score in scores], "By episode")
    report.text(
        "POD is the share of landslides that were caught. The false-alarm ratio is the share of "
        "alerts without a landslide, and the rate is the share of quiet times under alert. TSS is "
        "POD less that rate. Lead time is a range where only a landslide's date is known."
    )


def _row(score: Summary, unit: str) -> Summary:
    labels = {key: score[key] for key in ("Rules", "Level") if key in score}
    return labels | _counts(score[unit])


def _counts(counts: Summary) -> Summary:
    names = {"hits": "Hits", "misses": "Misses", "false_alarms": "False alarms", "pod": "POD"}
    names |= {"false_alarm_ratio": "False-alarm ratio", "false_alarm_rate": "Rate", "tss": "TSS"}
    return {label: counts[key] for key, label in names.items()}


def _timeliness(score: Summary) -> Summary:
    lead = score["lead_time_h"]
    median = lead and dict.fromkeys(f"{lead[f'median_at_{end}']:.0f}" for end in ("least", "most"))
    return {
        "Days under alert": f"{score['share_of_days_under_alert']:.1%}",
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
        for summary in summaries:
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
    with report.details(f"{backtest.name}: {len(start_s):,} episodes{shown}"):
        report.table(["Place", "Highest level", f"Issued ({timezone})", "Lasted"], rows)


def _add_emails(
    report: Report, backtest: Backtest, summaries: Sequence[Summary], messages: Sequence[Message]
) -> None:
    report.heading("Emails")
    report.text("None was sent. Digests and outlooks are not counted. messages.csv lists the rest.")
    uncounted = (Kind.DIGEST, Kind.OUTLOOK, Kind.OLD_CROSSING, Kind.ESCALATION, Kind.RESUMED)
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
        report.heading(f"The newest {len(messages):,} under {backtest.name}", level=3)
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
