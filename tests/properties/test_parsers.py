"""Each of our parsers reads back what is well written, and meets anything else with one line of refusal."""

import json
import math
import string
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import assume, example, given
from hypothesis import strategies as st

from bot.imports.amounts import read_amounts
from bot.imports.choices import Choice, Choices
from bot.imports.dates import read_dates
from bot.imports.sheets import Row, Sheet
from bot.inbox.inbox import Typed
from bot.lib.cron import check_cron, in_words, last_occurrence, next_occurrence
from bot.lib.durations import LONGEST, parse_duration
from bot.lib.numbers import LARGEST, parse_number
from bot.spec.folder.document import Document
from bot.spec.folder.syntax_errors import LineError
from bot.spec.soul import parse_soul
from handlers.slack.arguments import reading, tokens_of
from handlers.slack.parser import understand
from handlers.slack.words import WORDS
from pulse.command_output import STDERR, STDOUT, Output
from pulse.masking import MASK, mask
from storage.tables import Person
from tests.properties.kit import read_or_refused, seeded, undone
from tests.world import ANA


def near(*pieces, between=""):
    """Text made of a grammar's own pieces, which gets further into a parser than noise does."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=8).map(between.join)


def column(cells):
    return Sheet("", [Row(line, [cell]) for line, cell in enumerate(cells, 1)], ",")


def amounts(cells, **choices):
    sheet = column(cells)
    return read_amounts(sheet, sheet.rows, 0, [], Choices({Choice(k): v for k, v in choices.items()}))


def dates(cells, order):
    sheet = column(cells)
    return read_dates(sheet, sheet.rows, 0, None, Choices({Choice.DATE_ORDER: order}))


IN_A_DM = {"channel": "D1", "ts": "1.0", "thread_ts": None, "direct": True, "mentioned": False}
numberish = near(*"019.,-+ '_$€%kMe()", "000", "e999", "e-999", "bn", "７", "²", "٣", "nan", "inf")
words = st.text(string.ascii_lowercase + " .", max_size=20)


@seeded
@given(numberish)
def test_a_typed_number_is_finite_and_in_range_or_refused(text):
    number = read_or_refused(parse_number, text)
    assert number is None or abs(number) <= LARGEST


@seeded
@given(near(*"019. ,wdhmsM", "an ", "hour", "days", " and ", "9" * 20, "month"))
def test_a_duration_is_in_range_or_refused(text):
    length = read_or_refused(parse_duration, text)
    assert length is None or timedelta(seconds=1) <= length <= LONGEST


@seeded
@given(
    st.dictionaries(st.sampled_from(["weeks", "days", "hours", "minutes"]), st.integers(1, 400), min_size=1),
    st.sampled_from([" ", ", ", " and "]),
)
def test_the_parts_of_a_duration_add_up(parts, between):
    assert parse_duration(between.join(f"{n} {unit}" for unit, n in parts.items())) == timedelta(**parts)


cron_field = st.sampled_from(["*", "*", "1", "2", "*/5"]) | near(*"*015/-,L#W?²", "31", "mon", "feb", "LW")


@seeded
@given(st.lists(cron_field, min_size=5, max_size=5).map(" ".join))
@example("² * * * *")
@example("0 0 * * 1#²")
def test_a_cron_line_that_is_taken_can_be_worded_and_fires_both_ways(text):
    if cron := read_or_refused(check_cron, text):
        now, zone = datetime(2027, 3, 28, 1, 30, tzinfo=UTC), ZoneInfo("Europe/Berlin")
        assert in_words(cron)
        assert last_occurrence(cron, now, zone) < now < next_occurrence(cron, now, zone)


@seeded
@given(
    near(
        "## Objective",
        "Objective:",
        "# Constraints",
        "Grow.",
        "===",
        "---",
        "```",
        "<!--",
        "-->",
        between="\n",
    )
)
def test_a_soul_has_an_objective_or_is_refused(text):
    soul = read_or_refused(parse_soul, text)
    assert soul is None or soul.objective.strip()


printable = st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" \n\t"), max_size=8)


@seeded
@given(
    st.recursive(
        printable,
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(printable.filter(lambda key: key != "<<"), inner.filter(bool), max_size=3)
        ),
        max_leaves=8,
    )
)
def test_a_yaml_document_keeps_every_text_as_it_is_written(data):
    assert Document(json.dumps(data, ensure_ascii=False)).data == data


@seeded
@given(
    near("a: ", "- ", "\n", "  ", "[", "]", "{", "}", "&x ", "*x", "<<: ", "!", "? ", "---", "|", '"', "%")
)
def test_any_yaml_is_read_or_refused_with_its_line(text):
    try:
        data = Document(text).data
    except LineError as error:
        assert error.line is None or 1 <= error.line <= len(text.splitlines()) + 1
    else:
        assert data is None or isinstance(data, str | list | dict)


@seeded
@given(st.integers(0, 10**9), st.sampled_from(["{n}", "{m}={n}", "{m} {n}", "{n} {m}", "*{m}* `{n}`."]))
def test_a_reading_typed_in_slack_reads_back_however_it_is_put(number, form):
    typed = form.format(m="subscribers", n=f"{number:,}")
    assert reading(tokens_of(typed))[:3] == ("subscribers" if "{m}" in form else None, number, None)


async def test_any_slack_text_is_a_command_or_conversation_or_refused(store):
    rest = near(
        "substack", "x-pulse", "here", "for", "3d", "9:00", "25:61", "=", "5", "<@UBEN>", "<a|b>", between=" "
    )

    @seeded
    @given(st.sampled_from([*WORDS, "substack", ""]), rest, st.booleans())
    def holds(word, rest, slash):
        typed = Typed(user=ANA, text=f"{word} {rest}", slash=slash, **IN_A_DM)
        request = read_or_refused(understand, tx, tx.get_one(Person, ANA), typed)
        if request and request.word and request.word.changes:
            said = [token.lower() for token in tokens_of(typed.text)]
            assert any(WORDS.get(token) is request.word for token in said[:2])
        assert request is None or request.goal_id is None or "substack" in typed.text

    with undone(store) as (tx, _):
        holds()


@seeded
@given(st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), words)), st.integers(1, 40))
def test_output_gives_the_same_readings_wherever_the_pipe_cuts_it(lines, size):
    written = "".join(f"{noise}é\nMETRIC: subscribers={value}\r\n" for value, noise in lines).encode()
    complaints = []
    output = Output(list, complaints.append)
    for start in range(0, len(written), size):
        output.add(STDOUT, written[start : start + size])
        output.add(STDERR, b"12%\n")
    output.finish(cut_off=False)
    assert [value for _, value, *_ in output.readings] == [value for value, _ in lines]
    assert complaints == []


@seeded
@given(st.lists(st.tuples(st.sampled_from(["METRIC: ", "METRIC: a=", "COST: ", "CONCERNS: "]), numberish)))
@example([("COST: ", "1e308"), ("COST: ", "1e308")])
def test_any_output_gives_only_numbers_that_can_be_sent(lines):
    output = Output(list, lambda _: None)
    output.add(STDOUT, "".join(f"{label}{rest}\n" for label, rest in lines).encode())
    assert all(math.isfinite(value) for _, value, *_ in output.readings)
    assert 0 <= (output.cost_usd or 0) <= LARGEST


bodies = st.text(string.ascii_uppercase + string.digits, min_size=44, max_size=60)
SHAPES = [
    "pulse_{}",
    "xoxb-{}",
    "sk-ant-{}",
    "ghp_{}",
    "Bearer {}",
    "password={}",
    'token: "{}"',
    "db://me:{}@host",
]


@seeded
@given(st.text(), st.sampled_from(SHAPES), bodies, st.text())
def test_a_secret_of_a_known_shape_is_masked_wherever_it_stands(before, shape, secret, after):
    assume(secret[-20:] not in before + after)
    assert secret[-20:] not in mask(f"{before} {shape.format(secret)} {after}")


@seeded
@given(words, st.text("XYZ.*\\(", min_size=2).filter(lambda text: "X" in text), words)
def test_a_known_value_is_masked_and_nothing_else_is(before, secret, after):
    assert mask(f"{before}|{secret}|{after}", [secret]) == f"{before}|{MASK}|{after}"


@seeded
@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,"]), st.booleans()
)
def test_a_column_of_amounts_reads_back_in_any_style(cents, marks, brackets):
    cells = [f"{abs(each) / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    negative = "({})" if brackets else "-{}"
    cells = [negative.format(cell) if each < 0 else cell for each, cell in zip(cents, cells, strict=True)]
    assert amounts(cells) == [each / 100 for each in cents]


@seeded
@given(st.lists(numberish, min_size=1, max_size=2))
def test_any_cells_are_amounts_in_range_or_refused(cells):
    assert all(abs(each) <= LARGEST for each in read_or_refused(amounts, cells) or ())


DATE_FORMS = {
    "%Y-%m-%d": "year",
    "%d/%m/%Y": "day",
    "%m/%d/%Y": "month",
    "%b %d, %Y": "month",
    "%d %B %Y": "day",
}


@seeded
@given(st.lists(st.dates(date(1991, 1, 1), date(2099, 1, 1)), min_size=1), st.sampled_from(list(DATE_FORMS)))
def test_a_column_of_dates_reads_back_in_any_style(days, form):
    read = dates([day.strftime(form) for day in days], f"{DATE_FORMS[form]}-first")
    assert [each.date() for each in read] == days


@seeded
@given(
    st.sampled_from(["", "2027-03-31 09:00", "31/3/27 "]), near(*"019-/.:+ TZ", "2027", "Mar", "PM", "+99:99")
)
def test_any_cell_is_a_usable_time_or_refused(start, rest):
    for moment in read_or_refused(dates, [start + rest], "day-first") or ():
        assert 1900 < moment.astimezone(UTC).year < 2200
