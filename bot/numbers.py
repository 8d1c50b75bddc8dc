"""Numbers as people type them."""

import re
import unicodedata
from decimal import Decimal

from bot.errors import Refusal
from bot.validation import shown

LARGEST = 1e15

_POWER_OF_TEN = {"k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
PLAIN_MARKS = str.maketrans("−–’", "--'")
CURRENCY = "[$€£¥₹₩₽₺₪]"
_NUMBER = re.compile(
    rf"(?P<sign>[-+])? ?(?:(?P<currency>{CURRENCY}) ?(?(sign)|(?P<late_sign>-)?))?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' _]{0,400}[0-9])?)"
    rf"(?:e(?P<exponent>[-+]?[0-9]{{1,3}})| ?(?P<scale>{'|'.join(_POWER_OF_TEN)}))?"
    rf"(?: ?(?:%|{CURRENCY}))?",
    re.IGNORECASE | re.ASCII,
)
# Thousands, or the lakhs of 1,23,456. The decimal mark is whichever mark does not group.
_GROUPED = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[.,' _])(?:\d{3}(?P=mark))*\d{3}|[1-9]\d?(?:,\d\d)+,\d{3}(?!,))"
    r"(?:(?!(?P=mark))[.,](?P<fraction>\d+))?"
)


def parse_number(text: str) -> float:
    """For what a person typed. A program's 7.500 is not in doubt, so read that with float()."""
    # Only width and spacing are evened out: NFKC as a whole would turn 10² into 102.
    narrow = "".join(
        unicodedata.normalize("NFKC", char) if unicodedata.east_asian_width(char) == "F" else char
        for char in text
    )
    match = _NUMBER.fullmatch(" ".join(narrow.translate(PLAIN_MARKS).split()))
    digits = match and _plain_digits(match["digits"])
    if not match or not digits:
        raise Refusal(f"{shown(text)} is not a number; write it in digits, such as 7500 or 7.5.")
    if match["scale"] == "m" and not match["currency"]:
        raise Refusal(f"{shown(text)} could be millions or a unit; write M for millions, or drop the m.")
    if _may_be_thousands(match[0]):
        raise Refusal(
            f"{shown(text)} could be {digits.replace('.', '')} or {float(digits):g}; write one of those."
        )
    power = int(match["exponent"] or _POWER_OF_TEN.get((match["scale"] or "").lower(), 0))
    number = float(Decimal(digits).scaleb(power))
    if number > LARGEST:
        raise Refusal(f"{shown(text)} is too large; use a bigger unit, so that it stays within 1e15.")
    return -number if number and "-" in (match["sign"], match["late_sign"]) else number


def tidy(total: float) -> float:
    """A sum or a mean without the error that binary fractions add, so that 1.10 + 2.20 compares as 3.30."""
    whole_digits = len(f"{abs(total):.0f}")
    return round(total, max(2, 12 - whole_digits)) + 0.0


def _may_be_thousands(typed: str) -> bool:
    """7.500 is how much of the world writes 7500, and nobody needs the last zero to write 7.5."""
    return re.fullmatch(rf"\D*(?<![.,])[1-9]\d{{0,2}}\.\d\d0 ?{CURRENCY}?", typed) is not None


def _plain_digits(digits: str) -> str | None:
    if re.fullmatch(r"\d*\.?\d+", digits):
        return digits
    if grouped := _GROUPED.fullmatch(digits):
        return re.sub(r"\D", "", grouped["whole"]) + "." + (grouped["fraction"] or "0")
    return digits.replace(",", ".") if re.fullmatch(r"\d*,\d+", digits) else None
