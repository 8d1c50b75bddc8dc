"""What is open is asked, and what is wrong is named. Neither is guessed at."""

import io
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulse.errors import Refusal
from tests.history.kit import days, read, refusal, workbook

STACKED = "Date,Users\n2024-03-13,5\n\n# The year before\nDate,Users\n2023-03-13,7\n"
SHEETS = workbook(Old=[["Date", "N"], [date(2023, 3, 13), 7]], New=[["Date", "N"], [date(2024, 3, 13), 5]])

OPEN = {
    "column": ("Date,Free,Paid readers\n2024-03-13,9,5\n", "Free or 'Paid readers'", "paid_READERS", 5),
    "sheet": (SHEETS, "Old or New", "new", 5),
    "table": (STACKED, "1 or 2", "1", 5),
    "date-column": ("Made,Paid,N\n2024-03-01,2024-03-13,5\n", "Made or Paid", "Paid", 5),
    "decimal": ("Date;N\n2024-03-13;1.234\n", "point or comma", "comma", 1234),
    "same-day": ("Date,N\n2024-03-13,2\n2024-03-13,3\n", "last, sum or mean", "sum", 5),
}


def zipped(**files):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def stuffed(part, before, filling):
    """A sound workbook, with more in one of its parts."""
    with ZipFile(io.BytesIO(SHEETS)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert before in parts[part]
    return zipped(**parts | {part: parts[part].replace(before, filling + before, 1)})


def with_rows(rows):
    return stuffed("xl/worksheets/sheet1.xml", "</sheetData>", rows)


@pytest.mark.parametrize("option", OPEN)
def test_what_is_open_names_the_option_that_settles_it(option):
    content, offered, answer, value = OPEN[option]
    assert refusal(content).endswith(f"Say which with --{option} {offered}.")
    assert days(content, **{option: answer}) == {"2024-03-13": value}


def test_day_or_month_first_is_never_guessed():
    content = "Date,N\n01/01/2024,4\n01/02/2024,5\n"
    assert refusal(content) == (
        '"01/02/2024" could be 1 February 2024 or 2 January 2024. Which comes first, the day or the month? '
        "Say which with --date-order day-first or month-first."
    )
    assert days(content, date_order="day-first") == {"2024-01-01": 4, "2024-02-01": 5}
    assert days(content, date_order="month-first") == {"2024-01-01": 4, "2024-01-02": 5}


def test_a_short_year_that_may_come_first_is_asked_about():
    content = "Date,N\n24-01-05,4\n24-01-06,5\n"
    assert "--date-order day-first or year-first" in refusal(content)
    assert days(content, date_order="year-first") == {"2024-01-05": 4, "2024-01-06": 5}


def test_a_column_can_be_given_by_its_place():
    assert days("2024-03-13,9,5\n2024-03-14,9,6\n", column="3") == {"2024-03-13": 5, "2024-03-14": 6}


GOOD = "Date,N\n2024-03-13,5\n2024-03-14,6\n"
WRONG = {
    "words for a number": (GOOD + "2024-03-15,about 7\n", 'Line 4: "about 7" is not a number'),
    "millions or metres": (GOOD + "2024-03-15,7 m\n", 'Line 4: "7 m" could be millions or a unit'),
    "infinity": (GOOD + "2024-03-15,inf\n", 'Line 4: "inf" is not a number'),
    "too large": (GOOD + "2024-03-15,1e99\n", 'Line 4: "1e99" is too large'),
    "no such day": ("Date,N\n2024-02-30,4\n2024-03-13,5\n", 'Line 2: "2024-02-30" is not a date'),
    "no such time": (GOOD + "2024-03-15 10:61,7\n", 'Line 4: "2024-03-15 10:61" is not a date'),
    "no such zone": (GOOD + "2024-03-15 10:00+99:00,7\n", 'Line 4: "2024-03-15 10:00+99:00" is not a date'),
    "no year": (GOOD + "Mar 15,7\n", 'Line 4: "Mar 15" is not a date'),
    "both orders": (
        "D,N\n13/01/2024,1\n14/01/2024,1\n01/15/2024,1\n",
        'Line 4: "01/15/2024" is not a date with',
    ),
    "both marks": ("D;N\n2024-03-13;1.5\n2024-03-14;2,5\n", 'Line 3: "2,5" is not a number with a decimal'),
    "two currencies": ("D,N\n2024-03-13,$5\n2024-03-14,€6\n", 'Line 3: "€6" is not in the same unit as "$5"'),
    "shares and percentages": ("D,N\n2024-03-13,12%\n2024-03-14,0.12\n", "not in the same unit"),
    "unquoted thousands": (GOOD + "2024-03-15,1,234\n", "Line 4 has more cells than the table has columns"),
    "the same before an empty cell": (
        "D,N,Note\n2024-03-13,5,\n2024-03-14,1,234,\n",
        "Line 3 has more cells",
    ),
    "unclosed quote": (GOOD + '2024-03-15,"7\n2024-03-16,8\n', "Line 4 has a quote that is not closed"),
    "no dates": ("Country,Views\nTotal,9\nPeru,9\n", "no column of dates"),
    "months only": ("Month,Views\nJan 2024,9\nFeb 2024,9\n", "written with its day, month and year"),
    "no numbers": ("Date,Note\n2024-03-13,fine\n", "no column of numbers"),
    "an empty column of its name": (
        "Date,Subscribers,Fee\n2024-03-13,,5\n",
        '"Subscribers" holds no numbers',
    ),
    "only a header": ("Date,N\n", "no rows of dates and numbers"),
    "only the future": ("Date,N\n2199-03-13,5\n", "Every date is in the future"),
    "empty": (b"", "The file is empty"),
    "old Excel": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "neither CSV nor an xlsx"),
    "half a workbook": (SHEETS[:2_000], "neither CSV nor an xlsx"),
    "an archive": (zipped(**{"Totals.csv": GOOD}), "unzip it"),
}


@pytest.mark.parametrize(("content", "cause"), WRONG.values(), ids=WRONG)
def test_what_is_wrong_is_named(content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"column": "Views"}, '--column "Views" does not fit this file; use --column N.'),
        ({"sheet": "Data"}, "Only a workbook has sheets"),
        ({"decimal": "comma"}, 'Line 2: "1.5" is not a number with a decimal comma'),
        ({"date_order": "month-first"}, 'Line 2: "13/03/2024" is not a date with the month first'),
    ],
)
def test_an_option_that_does_not_fit_is_refused(option, cause):
    assert cause in refusal("Date,N\n13/03/2024,1.5\n", **option)


def test_a_real_export_with_no_dates_is_refused(data):
    assert "no column of dates" in refusal((data / "exports/youtube_table_total_row.csv").read_bytes())


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: bytes(20_000_001), "over 20 MB"),
        (lambda: "2024-03-13,5\n" * 200_001, "over 200,000 rows"),
        (lambda: zipped(sheet=bytes(100_000_001)), "unzips to over 100 MB"),
        (lambda: GOOD + ("," * 1_999 + "\n") * 2_000, "over 4,000,000 cells"),
        (lambda: GOOD + "," * 20_000, "a row of over 16,384 cells"),
        (lambda: with_rows(f"<row>{'<c/>' * 6_000_000}</row>"), "a row of over 16,384 cells"),
        (lambda: with_rows("<row/>" * 1_200_000), "counting empty ones"),
        (lambda: stuffed("xl/styles.xml", "</cellXfs>", "<xf/>" * 600_000), "too much formatting"),
    ],
    ids=["size", "rows", "unzipped", "cells", "wide text", "wide workbook", "empty rows", "styles"],
)
def test_a_file_past_a_limit_is_refused(make, limit):
    assert limit in refusal(make())


PIECES = [
    "2024-03-13",
    "1/2/24",
    "20240313",
    " 10:00",
    "+99:00",
    "Date",
    "Nth day",
    "5",
    "1.234",
    "e999",
    "%",
]
PIECES += [",", ",", ";", "\t", "\n", "\n", '"', "#", "# Start date: 20240101\n", "sep=", "\0", "é", "-"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from(["", "Date,N\n2024-03-12,1\n"]),
)
def test_any_text_gives_days_in_order_or_one_line_of_refusal(text, start):
    try:
        found = [day for day, _ in read(start + text).days]
    except Refusal as refused:
        assert len(str(refused).splitlines()) == 1
    else:
        assert found == sorted(set(found)) != []
