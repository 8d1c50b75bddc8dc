"""Which of a file's columns hold the dates and the numbers, and for which metric."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import mode

from bot.imports.choices import Choice, Choices, named, plain_name
from bot.imports.sheets import Sheet
from bot.imports.tables import Column, Table, find_tables
from bot.lib import phrases
from bot.lib.validation import shown
from bot.spec import MetricSpec
from pulse.errors import Refusal

NO_DATES = (
    "The file has no column of dates, so it holds no history; export it by day, "
    "with one row for each date, written with its day, month and year."
)


@dataclass(frozen=True)
class Picked:
    metric: str
    table: Table
    dates: Column
    numbers: Column


def pick(sheets: list[Sheet], metrics: Mapping[str, MetricSpec], choices: Choices) -> Picked:
    tables = _with_history(sheets)
    # Given with no column, a sheet narrows the columns that are left to choose from.
    if Choice.COLUMN not in choices.given and Choice.SHEET in choices.given:
        tables = _on_one_sheet(tables, choices)
    metric = _metric(tables, metrics, choices)
    name = _column_name(tables, metric, metrics[metric], choices)
    tables = [table for table in tables if _column(table.numeric, name)]
    table = _one_table(_on_one_sheet(tables, choices), name, choices)
    dates = {each.name: each.name for each in table.dated}
    date_name = choices.settle(Choice.DATE_COLUMN, "Which column has the date of each reading?", dates)
    return Picked(metric, table, _column(table.dated, date_name)[0], _column(table.numeric, name)[0])


def _with_history(sheets: list[Sheet]) -> list[Table]:
    tables = [table for sheet in sheets for table in find_tables(sheet)]
    if not tables:
        raise Refusal("The file has no rows of dates and numbers; check the period that was exported.")
    if not (dated := [table for table in tables if table.dated]):
        raise Refusal(NO_DATES)
    if not (usable := [table for table in dated if table.numeric]):
        raise Refusal("The file has dates, but no column of numbers beside them; export it with the metric.")
    for table in usable:
        _require_even_rows(table)
    return usable


def _require_even_rows(table: Table) -> None:
    """Refuses a row with extra cells: an unquoted 1,234 is two, and the 1 would pass for the number."""
    # Some exports end every row but the header with a separator.
    usual = max(table.width, mode(len(row.cells) for row in table.rows))
    for row in table.rows:
        if (any(row.cells[table.width :]) or len(row.cells) > usual) and row.at(table.dated[0].place):
            raise Refusal(
                f"{table.sheet.place(row)} has more cells than the table has columns; "
                f"put quotes around any value with {shown(table.sheet.separator)} in it."
            )


def _column(columns: list[Column], name: str) -> list[Column]:
    return [each for each in columns if each.name == name]


def _metric(tables: list[Table], metrics: Mapping[str, MetricSpec], choices: Choices) -> str:
    """The metric to import: by default the first that has a column of its name, or else the primary."""
    given = choices.given.get(Choice.COLUMN)
    names = [given] if given else [each.name for table in tables for each in table.columns]
    plain = {plain_name(name) for name in names}
    evident = next((each for each in metrics if plain_name(each) in plain), next(iter(metrics)))
    answers = {each: each.replace("_", " ") for each in metrics}
    return choices.settle(Choice.METRIC, "Which metric is it?", answers, evident)


def _column_name(tables: list[Table], metric: str, spec: MetricSpec, choices: Choices) -> str:
    answers = {each.name: _with_example(each) for table in tables for each in table.numeric}
    every = list({each.name: None for table in tables for each in table.columns})
    given = choices.given.get(Choice.COLUMN)
    if given and given.isdecimal() and not named(given, every):
        at_place = [each.name for each in tables[0].columns if str(each.place + 1) == given]
        given = choices.given[Choice.COLUMN] = next(iter(at_place), given)
    meant = named(given or metric, every)
    is_dates = any(each.name == meant for table in tables for each in table.dated)
    if meant and meant not in answers and (given or not is_dates):
        raise Refusal(
            f"The column {shown(meant)} holds no numbers, or mostly other things; check the export."
        )
    evident = named(metric, list(answers)) or named(spec.unit, list(answers))
    return choices.settle(Choice.COLUMN, f"Which column holds {metric.replace('_', ' ')}?", answers, evident)


def _with_example(column: Column) -> str:
    cell = column.sample[len(column.sample) // 2]
    example = phrases.amount(cell) if isinstance(cell, float) else str(cell)
    return f"{phrases.trimmed(column.name, 50)} (such as {phrases.trimmed(example, 14)})"


def _on_one_sheet(tables: list[Table], choices: Choices) -> list[Table]:
    names = {table.sheet.name: table.sheet.name for table in tables}
    if "" in names:
        if Choice.SHEET in choices.given:
            raise Refusal("Only a workbook has sheets; leave out --sheet.")
        return tables
    chosen = choices.settle(Choice.SHEET, "Several sheets have that column. Which is meant?", names)
    return [table for table in tables if table.sheet.name == chosen]


def _one_table(tables: list[Table], name: str, choices: Choices) -> Table:
    answers = {
        str(number): f"{phrases.counted(len(table.rows), 'row')} from line {table.rows[0].line:,}"
        for number, table in enumerate(tables, start=1)
    }
    starts = phrases.listed([f"{table.rows[0].line:,}" for table in tables[:5]])
    asks = f"{len(tables)} tables have the column {shown(name)}, from lines {starts}. Which is meant?"
    return tables[int(choices.settle(Choice.TABLE, asks, answers)) - 1]
