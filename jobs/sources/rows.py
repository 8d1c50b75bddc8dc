"""From a result's rows to readings: one value is a reading, and dated rows are days' figures."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from bot.imports.choices import Choice
from bot.imports.days import COMBINED
from bot.imports.label_columns import BLANK
from bot.lib import clock, phrases
from bot.metrics.readings.ingest import ReadingReport
from jobs.sources import cells, limits
from jobs.sources.columns import Column, Roles, columns_of, roles
from jobs.sources.fetched import Fetched, unsettled
from jobs.sources.order import Order
from pulse.errors import Refusal
from pulse.labels import LONGEST_KEY, MOST_KEYS, MOST_SETS, checked

LabelSet = tuple[tuple[str, str], ...]
Figures = dict[tuple[date | None, LabelSet], float]

NO_ROWS = "The source gave no rows; if that means 0, have it give 0."


def read_rows(names: Sequence[str], rows: Sequence[Sequence[object]], order: Order) -> Fetched:
    if not rows:
        raise Refusal(NO_ROWS)
    if len(rows) > limits.MOST_ROWS:
        raise Refusal(limits.TOO_MANY_ROWS)
    return read_columns(roles(columns_of(names, rows), order.source), order)


def read_columns(picked: Roles, order: Order) -> Fetched:
    sets, remarks = label_sets(picked.labels, len(picked.numbers.cells)), list[str]()
    if picked.dates:
        figures = _by_day(_moments(picked.dates, order.timezone), sets, picked.numbers, order, remarks)
    else:
        figures = _at_present(sets, picked.numbers)
    return Fetched(reports(figures, order), remarks)


def reports(figures: Figures, order: Order) -> list[ReadingReport]:
    if max(Counter(day for day, _ in figures).values()) > MOST_SETS:
        mend = "name fewer columns under labels, or group rare values under one"
        raise Refusal(f"The source gave over {MOST_SETS} different sets of labels for one day; {mend}.")
    return [
        # Each part has been checked, and checking labels again for every day would take most of the time.
        ReadingReport.model_construct(
            metric=order.metric_name, value=cells.number(value), at=day, labels=dict(labels) or None
        )
        for (day, labels), value in figures.items()
    ]


def label_sets(columns: list[Column], length: int) -> list[LabelSet]:
    if not columns:
        return [()] * length
    if len(columns) > MOST_KEYS:
        names = phrases.listed([cells.quoted(each.name) for each in columns[: 2 * MOST_KEYS]])
        mend = "name those to keep under labels, or write labels: none"
        raise Refusal(f"A reading takes {MOST_KEYS} labels, and the source gave more: {names}; {mend}.")
    keys = [re.sub(r"\W+", "_", each.name).strip("_")[:LONGEST_KEY] or "label" for each in columns]
    texts = list(zip(*([cells.label(cell) or BLANK for cell in each.cells] for each in columns), strict=True))
    try:
        known = {each: tuple(checked(zip(keys, each, strict=True)).items()) for each in set(texts)}
    except Refusal as refusal:
        raise Refusal(f"The source’s columns cannot be labels: {refusal}") from None
    return [known[each] for each in texts]


def _at_present(sets: list[LabelSet], numbers: Column) -> Figures:
    figures: Figures = {}
    for labels, cell in zip(sets, numbers.cells, strict=True):
        if cells.is_missing(cell):
            raise _no_number(cell, _of(labels))
        if (None, labels) in figures:
            mend = "add them up, or give each a date or a label of its own"
            raise Refusal(f"The source gave several numbers{_of(labels)} with no date; {mend}.")
        figures[None, labels] = cells.number(cell)
    return figures


def _by_day(
    moments: list[datetime], sets: list[LabelSet], numbers: Column, order: Order, remarks: list[str]
) -> Figures:
    today = clock.today(order.timezone)
    rows = sorted(zip(moments, sets, numbers.cells, strict=True), key=lambda row: row[0])
    if not (past := [row for row in rows if row[0].date() <= today]):
        raise Refusal(
            f"Every date is in the future, from {phrases.full_day(rows[0][0])} on; check the source."
        )
    if len(past) < len(rows):
        remarks.append(f"Left out {phrases.counted(len(rows) - len(past), 'row')} in the future.")
    groups: dict[tuple[date, LabelSet], list[float]] = defaultdict(list)
    gaps = []
    for at, labels, cell in past:
        if not cells.is_missing(cell):
            groups[at.date(), labels].append(cells.number(cell))
        elif at.date() == past[-1][0].date():
            # An old gap is history, but the newest day is the measurement.
            raise _no_number(cell, f"{_of(labels)} on its latest day, {phrases.full_day(at)}")
        else:
            gaps.append(at)
    if gaps:
        latest = f"{'the latest ' * (len(gaps) > 1)}on {phrases.full_day(gaps[-1])}"
        remarks.append(f"Left out {phrases.counted(len(gaps), 'row')} with no number ({latest}).")
    way = order.source.same_day
    if not way and (twice := next((key for key, values in groups.items() if len(values) > 1), None)):
        asks = f"{phrases.full_day(twice[0])} has several rows{_of(twice[1])}. How do they make its figure?"
        raise unsettled(Choice.SAME_DAY, asks, {each: words for each, (words, _) in COMBINED.items()})
    return {key: COMBINED[way or "last"][1](values) for key, values in groups.items()}


def _moments(dates: Column, zone: str) -> list[datetime]:
    """Each row's time on the goal's own clock."""
    moments = []
    for cell in dates.cells:
        if not (moment := cells.moment(cell)):
            raise Refusal(
                f"The column {cells.quoted(dates.name)} has {cells.quoted(cell)}, which is not a date; "
                "have it give dates such as 2027-03-31, and no row of totals."
            )
        moments.append(moment)
    # A column of midnights is a column of days, whether they are those of its own zone or of UTC.
    for spelt in (moments, [each.astimezone(UTC) if each.tzinfo else each for each in moments]):
        if all(each.time() == time() for each in spelt):
            return [each.replace(tzinfo=None) for each in spelt]
    return [each.astimezone(ZoneInfo(zone)).replace(tzinfo=None) if each.tzinfo else each for each in moments]


def _of(labels: LabelSet) -> str:
    return f" for {', '.join(f'{key}={value}' for key, value in labels)}" if labels else ""


def _no_number(cell: object, where: str) -> Refusal:
    what = "NULL" if cell is None else "NaN" if cell else "an empty text"
    return Refusal(f"The source gave {what}{where}, not a number; if that means 0, have it give 0.")
