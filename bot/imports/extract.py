"""From a file to one value a day, with a word on whatever was left out."""

import gc
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from bot.imports.amounts import dropped_unit, is_amount, is_formula_error, is_missing, read_amounts
from bot.imports.choices import Choice, Choices, Question
from bot.imports.columns import Picked, pick
from bot.imports.dates import is_date, read_dates
from bot.imports.days import Parts, Series, Timed, to_days
from bot.imports.label_columns import LabelColumns
from bot.imports.sheets import Row, read_sheets
from bot.lib import clock, phrases
from bot.lib.validation import shown
from bot.spec import Kind, MetricSpec
from pulse.errors import Refusal

# Fewer rises in a row than this can be chance.
SURELY_A_TOTAL = 10

_DIGIT = re.compile(r"\d")
_TOTAL = re.compile(r"total|sum(?<!\wsum)|gesamt|average|mean(?<!\wmean)\b")


class Extract(BaseModel):
    metric: str
    kind: Kind
    column: str
    date_column: str
    sheet: str
    days: Series
    notes: list[str]
    settled: list[Question]
    column_titled: bool = True
    label_columns: list[str] = []
    # Of each of `days`, if the file has labels.
    parts: Parts = {}
    # Why its latest day has no figure, if a formula is to blame.
    failure: str | None = None


@contextmanager
def _without_collections() -> Iterator[None]:
    """Pauses the garbage collector, which would go again and again through rows that all live to the end."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collections()
def extract(
    content: bytes, metrics: Mapping[str, MetricSpec], zone: str, given: Mapping[Choice, str]
) -> Extract:
    """Reads a file into one value a day. Raises Unclear where only a person can say what is meant."""
    choices, notes = Choices(dict(given)), list[str]()
    picked = pick(read_sheets(content), metrics, choices)
    table, kind = picked.table, metrics[picked.metric].kind
    rows, broken = _readable_rows(picked, notes)
    moments = read_dates(table.sheet, [*rows, *broken], picked.dates.place, picked.dates.counted, choices)
    neighbours = [cell for each in table.numeric if each is not picked.numbers for cell in each.sample]
    values = read_amounts(table.sheet, rows, picked.numbers.place, neighbours, choices)
    notes += dropped_unit(rows, picked.numbers.place, values)
    moments = _local(moments, zone, notes)
    timed: Timed = list(zip(moments[: len(rows)], values, strict=True))
    found = to_days(timed, LabelColumns(picked, rows, [at.date() for at, _ in timed]), kind, choices)
    notes += found.notes
    days = _until_today(found.days, zone, notes)
    return Extract(
        metric=picked.metric,
        kind=kind,
        column=picked.numbers.name,
        column_titled=picked.numbers.titled,
        date_column=picked.dates.name,
        sheet=table.sheet.name,
        days=days,
        label_columns=found.columns,
        parts={day: found.parts[day] for day, _ in days if found.parts},
        failure=_failure(picked, broken, moments[len(rows) :], days[-1][0], zone),
        notes=[*notes, *_assumed(choices), *_doubts(days, picked.metric, kind)],
        settled=list({each.about: each for each in choices.settled}.values()),
    )


def _readable_rows(picked: Picked, notes: list[str]) -> tuple[list[Row], list[Row]]:
    """The rows with a date and a number, and those with a date and a formula's error."""
    when, what = picked.dates.place, picked.numbers.place
    rows, empty, undated = [], [], []
    for row in picked.table.rows:
        label = row.at(when)
        if isinstance(label, str) and (not _DIGIT.search(label) or _TOTAL.search(label.lower())):
            undated += [row] * is_amount(row.at(what))
        elif is_missing(row.at(what)):
            empty.append(row)
        else:
            rows.append(row)
    if not rows:
        raise Refusal(
            f"No row has both a date and a number under {shown(picked.numbers.name)}; check the export."
        )
    for left_out, why in ((undated, "with no date, such as a total"), (empty, "with no number")):
        if left_out:
            where = f"{'the first is ' * (len(left_out) > 1)}line {left_out[0].line:,}"
            notes.append(f"Left out {phrases.counted(len(left_out), 'row')} {why} ({where}).")
    broken = (row for row in empty if is_formula_error(row.at(what)))
    return rows, [row for row in broken if picked.dates.counted or is_date(row.at(when))]


def _failure(
    picked: Picked, broken: list[Row], moments: list[datetime], latest: date, zone: str
) -> str | None:
    """An old error is history, but the newest day is the measurement."""
    for row, at in zip(broken, moments, strict=True):
        if latest <= at.date() <= clock.today(zone):
            error = f"{phrases.full_day(at)} has {shown(row.at(picked.numbers.place))}, not a number"
            return f"{picked.table.sheet.place(row)}: {error}; mend its formula."
    return None


def _local(moments: list[datetime], zone: str, notes: list[str]) -> list[datetime]:
    if not any(each.tzinfo for each in moments):
        return moments
    # A column of midnights is a column of days, in whichever zone it is stamped.
    if all(each.time() == time() for each in moments):
        return [each.replace(tzinfo=None) for each in moments]
    notes.append(f"Its times are put into days as they fall in {zone}.")
    return [each.astimezone(ZoneInfo(zone)).replace(tzinfo=None) if each.tzinfo else each for each in moments]


def _until_today(days: Series, zone: str, notes: list[str]) -> Series:
    today = clock.today(zone)
    past = [(day, value) for day, value in days if day <= today]
    if not past:
        raise Refusal(
            f"Every date is in the future, from {phrases.day(days[0][0], today)} on; check the file."
        )
    if len(past) < len(days):
        notes.append(f"Left out {phrases.counted(len(days) - len(past), 'day')} in the future.")
    return past


def _assumed(choices: Choices) -> Iterator[str]:
    for each in choices.settled:
        if each.about in (Choice.DECIMAL, Choice.DATE_ORDER) and each.about not in choices.given:
            yield f"{each.answers[each.chosen or '']}."


def _doubts(days: Series, metric: str, kind: Kind) -> Iterator[str]:
    values = [value for _, value in days]
    only_rises = len(values) > SURELY_A_TOTAL and values == sorted(values) and values[0] < values[-1]
    if kind is Kind.COUNT and only_rises:
        yield (
            f"These numbers never fall, like a running total, but {metric.replace('_', ' ')} is "
            "an amount each day, and they would be added up."
        )
