"""Undoes what phones and Slack do to typed text, and reads the arguments of commands."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import time, timedelta
from itertools import dropwhile, takewhile
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from bot.inbox.slack_text import as_seen
from bot.lib.durations import parse_duration
from bot.lib.numbers import parse_number
from bot.lib.typed_days import WEEKDAYS, TypedDay, leading_day
from bot.lib.typed_periods import TypedPeriod, parse_period
from bot.lib.validation import shown
from bot.reports.digest import Rhythm
from bot.spec.times import TimeOfDay
from bot.workflows.names import bare_words
from pulse.errors import Refusal

MENTION = r"<@([UW]\w+)(?:\|[^>]*)?>"
_LEADERS = {">", "•", "-", "–", "—"}
_TIME: TypeAdapter[time] = TypeAdapter(TimeOfDay)
_RANGE = re.compile(
    r"(?:(?:for|over) )?(?:the )?(?:(?:last|past) )?(?:(?P<amount>[0-9]{1,9}) ?|an? |one )?"
    r"(?P<unit>(?:day|week|wk|month|mo|quarter|year|yr)s?|(?<=[0-9 ])[dwmqy])"
)
_DAYS_IN = {"d": 1, "w": 7, "m": 365 / 12, "q": 365 / 4, "y": 365}
SHORTEST_RANGE, LONGEST_RANGE = 2, 3_650

# In words, as in "paid subscribers".
LONGEST_METRIC = 3

Tokens = list[str]


def tokens_of(text: str) -> Tokens:
    # A quote's mark, a bullet or a dash after the mention.
    tokens = list(dropwhile(lambda token: token in _LEADERS, bare_words(as_seen(text))))
    return tokens[1:] if tokens and tokens[0].lower() == "/pulse" else tokens


def text_after(text: str, tokens: int) -> str:
    """What follows the first so many tokens, with the punctuation that tokens lose."""
    ends = [0, *(word.end() for word in re.finditer(r"\S+", text))]
    return next((text[end:] for end in ends if len(tokens_of(text[:end])) >= tokens), "")


def nothing(tokens: Tokens) -> None:
    if tokens:
        raise Refusal(
            f"I did not expect {shown(' '.join(tokens))} there; `help` shows how each command goes."
        )


def route_or_step(tokens: Tokens) -> str | None:
    nothing(tokens[1:])
    name = tokens[0] if tokens else None
    if name and name.lower() in ("it", "that", "this", "them", "again", "now"):
        raise Refusal("Say which route or step to run, by its name.")
    return name


def length(tokens: Tokens) -> timedelta | None:
    words = tokens[1:] if tokens and tokens[0].lower() == "for" else tokens
    return parse_duration(" ".join(words)) if tokens else None


class TypedReading(NamedTuple):
    metric: str | None
    value: float
    day: TypedDay | None
    # The metric and the value, if the words of the day are taken as part of a name.
    undated: tuple[str | None, float] | None


def reading(tokens: Tokens) -> TypedReading | None:
    """Reads a metric, a value, and a day before or after them: `6490`, `signups 41 for yesterday`."""
    if not tokens:
        return None
    said = shown(" ".join(tokens))
    if leading_day(tokens)[1] == len(tokens):
        raise Refusal(f"{said} is a day; give the number too, as in `report 6490 yesterday`.")
    dated = []
    for rest, day in _without_a_day(tokens):
        with suppress(Refusal):
            dated.append((*_metric_and_value(rest), day))
    if not dated:
        return TypedReading(*_metric_and_value(tokens), None, None)
    if len({value for _, value, _ in dated}) > 1:
        raise Refusal(f"{said} does not show which is the number; write it as in `report 12 for 2 January`.")
    undated = None
    with suppress(Refusal):
        undated = _metric_and_value(tokens)
    return TypedReading(*dated[0], undated)


def _without_a_day(tokens: Tokens) -> Iterator[tuple[Tokens, TypedDay]]:
    """Each way to take a day out: from the end, from the start, or from after a metric's name."""
    for start in range(1, len(tokens)):
        dated = tokens[start + (tokens[start].lower() == "for") :]
        day, size = leading_day(dated)
        if day and size == len(dated):
            yield tokens[:start], day
            break
    for start in range(len(list(takewhile(_is_a_word, tokens[:LONGEST_METRIC]))) + 1):
        day, size = leading_day(tokens[start:-1])
        if day:
            yield tokens[:start] + tokens[start + size :], day
            break


def _metric_and_value(tokens: Tokens) -> tuple[str | None, float]:
    """Reads `6490`, `subscribers=6490`, `subscribers 6490` or `6490 subscribers`."""
    name, equals, value = " ".join(tokens).rpartition("=")
    if equals:
        return name.strip() or None, parse_number(value)
    before = list(takewhile(_is_a_word, tokens[:-1][:LONGEST_METRIC]))
    if before:
        return " ".join(before), parse_number(" ".join(tokens[len(before) :]))
    # The longest number first, since "7 million" is not 7 of a metric called million.
    for end in range(len(tokens), max(0, len(tokens) - LONGEST_METRIC - 1), -1):
        if all(map(_is_a_word, tokens[end:])):
            with suppress(Refusal):
                return " ".join(tokens[end:]) or None, parse_number(" ".join(tokens[:end]))
    return None, parse_number(value)


def metric(tokens: Tokens) -> str | None:
    nothing(tokens[LONGEST_METRIC:])
    return " ".join(tokens) or None


def metric_and_day(tokens: Tokens) -> tuple[str | None, TypedDay | None]:
    for start in range(min(len(tokens), LONGEST_METRIC + 1)):
        day, size = leading_day(tokens[start:])
        if day and (start == 0 or start + size == len(tokens)):
            return metric(tokens[:start] + tokens[start + size :]), day
    return metric(tokens), None


def metric_and_range(tokens: Tokens) -> tuple[str | None, int | None]:
    """Reads a metric and a number of days, either of which may be left out."""
    for start in range(min(len(tokens), LONGEST_METRIC + 1)):
        typed = " ".join(tokens[start:])
        found = _RANGE.fullmatch(typed.lower())
        # In "days" or "open days", the unit is a metric's name.
        if found and not re.fullmatch("[a-z]+s|day", found[0]):
            days = round(int(found["amount"] or 1) * _DAYS_IN[found["unit"][0]])
            if not SHORTEST_RANGE <= days <= LONGEST_RANGE:
                raise Refusal(f"{shown(typed)} is out of range; a chart shows from 2 days to 10 years.")
            return metric(tokens[:start]), days
        if typed[0].isdigit():
            raise Refusal(f"{shown(typed)} is not a range; write one such as 30d, 12w or 6 months.")
    return metric(tokens), None


def _is_a_word(token: str) -> bool:
    return token[0].isalpha()


class Heir(NamedTuple):
    user_id: str
    keeps_reporting: bool


def heir(tokens: Tokens) -> Heir:
    named = re.fullmatch(
        rf"(?i:to )?{MENTION}(?i:( (?:and )?keep(?: it)?(?: reporting)?))?", " ".join(tokens)
    )
    if not named:
        raise Refusal("Say who takes the goal over, as in `transfer GOAL @someone`.")
    return Heir(named[1], bool(named[2]))


def goal_to_make(tokens: Tokens) -> str | None:
    """Reads what may follow `new`: `goal`, or `goal for churn`."""
    found = re.fullmatch(r"(?i)goal(?: (?:for|called|named) (.{1,60}))?", " ".join(tokens))
    if not found:
        nothing(tokens)
    return found and found[1]


def period(tokens: Tokens) -> TypedPeriod | None:
    return parse_period(" ".join(tokens)) if tokens else None


@dataclass(frozen=True)
class DigestOrder:
    verb: str
    at: time | None
    # Of goals, or `all`.
    names: Tokens
    rhythm: Rhythm | None = None


def digest_order(tokens: Tokens) -> DigestOrder:
    verb, rest = "".join(tokens[:1]).lower(), tokens[1:]
    if verb not in ("here", "now", "off") or (rest and verb != "here"):
        raise Refusal(
            "Write `digest here 09:00` or `digest here weekly mon 09:00`, with goals’ names if not for all, "
            "or `digest now` or `digest off`."
        )
    rhythm, rest = _rhythm(rest)
    # These may stand before the time, and may also begin a goal's name.
    timed = list(dropwhile(lambda token: token.lower() in ("at", "all"), rest))
    every = [token for token in rest[: len(rest) - len(timed)] if token.lower() == "all"]
    for taken in (2, 1):
        with suppress(ValidationError):
            at = _TIME.validate_python("".join(timed[:taken]).lower())
            return DigestOrder(verb, at, every + timed[taken:], rhythm)
    if timed and re.fullmatch(r"[\d:.]+", timed[0]):
        raise Refusal(f"{shown(timed[0])} is not a time of day; write hours and minutes, such as 09:00.")
    return DigestOrder(verb, None, rest, rhythm)


def _rhythm(tokens: Tokens) -> tuple[Rhythm | None, Tokens]:
    """Takes "weekly mon", "every Monday" or "daily" out. In "weekly letter", it begins a goal's name."""
    days = "|".join(WEEKDAYS)
    ends = r"(?= at\b| all\b| [0-9]|$)"
    weekday = rf"(?:(?:weekly|every|on) )*(?P<day>{days})s?(?: weekly)?(?= |$)"
    text = " ".join(tokens)
    found = re.search(rf"(?i)(?<!\S)(?:{weekday}|(?P<weekly>weekly){ends}|(?:daily|every day){ends})", text)
    if not found:
        return None, tokens
    rhythm = Rhythm(bool(found["day"] or found["weekly"]), WEEKDAYS.get((found["day"] or "").lower()))
    return rhythm, (text[: found.start()] + text[found.end() :]).split()
