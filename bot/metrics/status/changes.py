"""A metric's changes in words: its pace, its week and its jumps, each in the metric's unit."""

from datetime import date
from math import isclose

from bot.lib import phrases
from bot.metrics.status.assessment import Assessment
from bot.spec import Kind

# Significant digits. Whole units are never rounded away from a change.
DIGITS, ESTIMATE_DIGITS = 2, 4


def pace(per_day: float, unit: str, digits: int = DIGITS) -> str:
    return f"{_signed(per_day, unit, digits)} a day"


def paces(present: float, needed: float, unit: str) -> tuple[str, str]:
    """The pace and the pace needed, with as many digits as tell them apart."""
    apart = (
        digits
        for digits in range(DIGITS, 15)
        if _rounded(present, digits) != _rounded(needed, digits) and not isclose(present, needed)
    )
    digits = next(apart, DIGITS)
    return pace(present, unit, digits), _signed(needed, symbol(unit), digits)


def week(change: float | None, kind: Kind, unit: str) -> str:
    if change is None:
        return ""
    moved = f"{'up' if change > 0 else 'down'} {_size(abs(change), symbol(unit))}"
    if kind is Kind.LEVEL:
        return f"{moved[0].upper()}{moved[1:]} since last week." if change else "No change since last week."
    subject = "The last 7 days are" if kind is Kind.COUNT else "The week’s average is"
    return f"{subject} {f'{moved} on' if change else 'level with'} the week before."


def week_in_brief(change: float | None, kind: Kind, unit: str) -> str:
    if change is None:
        return ""
    moved = _signed(change, symbol(unit)) if change else "no change"
    return f"{moved} {'since last week' if kind is Kind.LEVEL else 'week on week'}"


def jump(assessment: Assessment, kind: Kind, unit: str, today: date) -> str:
    """Names a recent jump, so that a pace beside it never passes for the whole story."""
    if not (it := assessment.jump):
        return ""
    before = phrases.amount(float(f"{it.before:.{ESTIMATE_DIGITS}g}"), symbol(unit))
    before += " a day" * (kind is Kind.COUNT)
    moved = f"It {'fell' if it.fell else 'rose'} from about {before} on {phrases.day(it.day, today)}"
    if assessment.unusual:
        return f"{moved}, and nobody has said yet whether that is real."
    if assessment.setback:
        return f"{moved}, and is not back yet."
    return f"{moved}, so I go by its new level." if it.restarts_pace else f"{moved}."


def symbol(unit: str) -> str:
    """The unit, if it is short enough to repeat with every figure."""
    return unit if len(unit) <= 2 else ""


def _signed(value: float, unit: str, digits: int = DIGITS) -> str:
    return f"{'+' * (value > 0)}{_size(value, unit, digits)}"


def _size(value: float, unit: str, digits: int = DIGITS) -> str:
    # "+2%" would be taken for a share of the number.
    return phrases.amount(_rounded(value, digits), "points" if unit == "%" else unit, exact=True)


def _rounded(value: float, digits: int) -> float:
    return float(phrases.number(value, digits).replace(",", ""))
