"""The file and the options that `pulse import` and `pulse replay` share."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from bot.imports import dates, days, extract
from bot.imports.choices import Choice
from bot.imports.limits import LARGEST_FILE
from bot.lib.numbers import Mark
from bot.spec import MetricSpec
from pulse.errors import Refusal


def add_choices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--metric", metavar="M", help="by default the one that a column names, or the primary"
    )
    group = parser.add_argument_group("where the file leaves it open")
    group.add_argument("--column", metavar="C", help="the column of numbers, by its name or its place from 1")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--table", metavar="N", help="which of several tables with that column, from 1")
    group.add_argument("--date-column", metavar="NAME", help="the column of dates")
    group.add_argument("--date-order", choices=list(dates.PLACES), help="how to read 01/02/2027")
    group.add_argument("--decimal", choices=[*map(str, Mark)], help="the decimal mark, as in 1.234")
    group.add_argument("--same-day", choices=list(days.COMBINED), help="what to make of a day's rows")
    group.add_argument("--labels", metavar="C,C", help="the columns that split a day into parts, or none")


def read_history(args: argparse.Namespace, metrics: Mapping[str, MetricSpec], zone: str) -> extract.Extract:
    given = {
        about: value for about in Choice if (value := getattr(args, about.replace("-", "_"))) is not None
    }
    return extract.extract(_content(args.file), metrics, zone, given)


def _content(file: Path) -> bytes:
    # One byte past the limit is enough to be refused.
    if str(file) == "-":
        return sys.stdin.buffer.read(LARGEST_FILE + 1)
    try:
        with file.open("rb") as opened:
            return opened.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Refusal(f"{file} cannot be read ({error.strerror}); check the path.") from None
