"""An import in words, the same in Slack and on the command line."""

from datetime import date

from bot.imports.extract import Extract
from bot.imports.merge import Tally, later_start
from bot.lib import clock, phrases
from bot.lib.durations import LONGEST
from bot.metrics.readings import labels
from bot.metrics.status.freshness import fresh_for
from bot.spec import MetricSpec
from bot.workflows.queries import spec_of, unit_of
from storage.tables import Workflow

AT_EACH_END = 3
# Slack draws no more points.
ALWAYS_CHARTED = 20


def extent(extract: Extract) -> str:
    first, last = extract.days[0][0], extract.days[-1][0]
    dates = phrases.full_day(first) + ("" if first == last else f" to {phrases.full_day(last)}")
    return f"{phrases.counted(len(extract.days), 'day')} of {extract.metric.replace('_', ' ')}, {dates}"


def source(extract: Extract) -> str:
    sheet = f" on the sheet “{extract.sheet}”" if extract.sheet else ""
    read = f"Read from “{extract.column}”, dated by “{extract.date_column}”{sheet}."
    if not extract.parts:
        return read
    sets = list({name: None for parts in extract.parts.values() for name in parts})
    columns = phrases.listed([f"“{each}”" for each in extract.label_columns])
    example = " / ".join(labels.decoded(sets[0]).values())
    return f"{read} Labelled by {columns}: {phrases.counted(len(sets), 'part')}, such as “{example}”."


def sample(workflow: Workflow, extract: Extract) -> list[str]:
    unit = unit_of(extract.metric, spec_of(workflow).metrics.get(extract.metric, MetricSpec()))
    days = extract.days
    cut = len(days) > 2 * AT_EACH_END + 1
    shown = [*days[:AT_EACH_END], *days[-AT_EACH_END:]] if cut else days
    lines = [f"{phrases.full_day(day)}: {phrases.amount(value, unit)}" for day, value in shown]
    return [*lines[:AT_EACH_END], "…", *lines[AT_EACH_END:]] if cut else lines


def effect(tally: Tally) -> str:
    """Says what the import replaces or leaves. Nothing where every day is simply new."""
    parts = {
        "new": tally.new,
        "in place of a different figure": tally.replacing,
        "with the same figure and new labels": tally.relabelled,
        "already there": tally.same,
    }
    said = [f"{phrases.counted(days, 'day')} {what}" for what, days in parts.items() if days]
    sentences = [f"{phrases.listed(said)}."] * (tally.new < sum(parts.values()))
    if tally.beside:
        days = phrases.counted(tally.beside, "day")
        sentences.append(f"On {days}, readings with labels that the file lacks still count beside it.")
    if tally.suspect:
        sentences.append(
            f"Set aside {phrases.counted(tally.suspect, 'day')} too far from the days before to be believed."
        )
    return " ".join(sentences)


def outside_target(workflow: Workflow, metric: str, first_day: date) -> str:
    """Says that the target leaves some of the file's days out, if it does."""
    if not (start := later_start(workflow, metric, first_day)):
        return ""
    return f"The target adds up from {phrases.full_day(start)}, so the days before that are not in its total."


def whole_chart(workflow: Workflow, metric: str, first_day: date) -> str:
    """Says how to see a long history, of which a status draws only a part."""
    days = (clock.today(workflow.timezone) - first_day).days + 1
    if days <= ALWAYS_CHARTED:
        return ""
    command = f"/pulse chart {workflow.slug} {metric} {min(days, LONGEST.days)}d"
    return f"A status may chart only the newest days; `{command}` goes further back."


def remarks(workflow: Workflow, extract: Extract, tally: Tally) -> list[str]:
    ended = clock.start_of(extract.days[-1][0] + clock.DAY, workflow.timezone)
    old = ended + fresh_for(workflow, extract.metric) <= clock.now()
    age = "It ends too long ago to give today’s status, which takes a fresh reading." if old else ""
    outside = outside_target(workflow, extract.metric, extract.days[0][0])
    return [each for each in (effect(tally), *extract.notes, age, outside) if each]
