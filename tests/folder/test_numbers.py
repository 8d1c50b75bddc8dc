import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.lib.numbers import LARGEST, parse_number
from tests.folder.kit import refusal, seeded


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[(text, 7500) for text in ("7500", "7,500", "7 500", "7\u202f500", "7’500", "7.5k", "７５００")],
        *[(text, 1234.5) for text in ("1,234.50", "1.234,50", "$1,234.50", "1234,5 €")],
        *[(text, -5) for text in ("-5", "−5", "-$5", "$-5")],
        *[(text, 0.5) for text in (".5", "0,500", "0.500", "5e-1")],
        ("0", 0),
        ("1.000.000", 1_000_000),
        ("1,23,456", 123_456),
        ("1.1M", 1_100_000),
        ("$2m", 2_000_000),
        ("4.2%", 4.2),
        ("99.999", 99.999),
    ],
)
def test_reads_a_number(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[(text, "not a number") for text in ("", "NaN", "inf", "12 34", "1.2.3", "10²", "5-7", "300ms")],
        ("7.500", "could be 7500 or 7.5"),
        ("5m", "millions or a unit"),
        ("1e999", "too large"),
    ],
)
def test_refuses_what_is_no_clear_number(text, cause):
    assert cause in refusal(parse_number, text)


@seeded
@given(st.floats(-LARGEST, LARGEST))
def test_a_number_as_python_prints_it_reads_back(number):
    assert parse_number(str(number)) == number


@seeded
@given(st.integers(-(10**14), 10**14), st.sampled_from([",.", ".,", " ,", "'."]))
def test_an_amount_reads_the_same_in_any_grouping(cents, marks):
    assert parse_number(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))) == cents / 100
