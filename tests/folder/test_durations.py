from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.lib.durations import LONGEST, format_duration, parse_duration
from tests.folder.kit import refusal, seeded


@pytest.mark.parametrize(
    ("text", "duration"),
    [
        ("90s", timedelta(seconds=90)),
        ("15m", timedelta(minutes=15)),
        ("12h", timedelta(hours=12)),
        ("3d", timedelta(days=3)),
        ("2w", timedelta(weeks=2)),
        (" 3\xa0Days ", timedelta(days=3)),
        ("1.5h", timedelta(minutes=90)),
        ("1h30m", timedelta(minutes=90)),
        ("1 hour and 30 mins", timedelta(minutes=90)),
        ("a week", timedelta(weeks=1)),
    ],
)
def test_reads_a_duration(text, duration):
    assert parse_duration(text) == duration


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[(text, "not a duration") for text in ("", "3", "-3d", "1,5h", "500ms", "1h30", "1d 2d", "3d ago")],
        ("3M", "minutes or months"),
        ("1 month", "no fixed length"),
        ("0s", "out of range"),
        ("9999999999999w", "out of range"),
    ],
)
def test_refuses_what_is_no_clear_duration(text, cause):
    assert cause in refusal(parse_duration, text)


@pytest.mark.parametrize(("hours", "text"), [(72, "3d"), (73, "73h"), (336, "2w"), (1.5, "90m"), (0, "0s")])
def test_writes_the_largest_unit_that_loses_nothing(hours, text):
    assert format_duration(timedelta(hours=hours)) == text


@seeded
@given(st.integers(1, int(LONGEST.total_seconds())))
def test_a_written_duration_reads_back(seconds):
    assert parse_duration(format_duration(timedelta(seconds=seconds))).total_seconds() == seconds
