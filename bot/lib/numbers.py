"""The one grammar of numbers as people write them, in Slack, in workflow.yml and in spreadsheets."""

import re
import unicodedata
from enum import StrEnum
from typing import NamedTuple

from bot.lib.phrases import visible
from bot.lib.validation import shown
from pulse.errors import Refusal

LARGEST = 1e15


class Mark(StrEnum):
    """The decimal mark. The other one groups thousands."""

    POINT = "point"
    COMMA = "comma"


_SCALES = {
    2: "hundred",
    3: "k thousand tsd",
    5: "lakh",
    6: "m mn mln mio million millionen millones",
    7: "crore",
    9: "b bn bln mrd billion milliard milliarden",
    12: "tn trillion",
}
_POWER_OF_TEN = {word: power for power, words in _SCALES.items() for word in words.split()}
# Each is a scale to some and a unit, or another scale, to others.
_UNCLEAR = {"m", "mm", "mil"}
_PLAIN_MARKS = str.maketrans("−–’", "--'")
_CURRENCY = "[$€£¥₹₩₽₺₪]"
_NUMBER = re.compile(
    rf"'?(?P<bracket>\()?(?P<sign>[-+])? ?(?:(?P<currency>[A-Z]{{0,2}}{_CURRENCY}|[A-Z]{{3}} ) ?)?"
    r"(?(sign)|(?P<late>-)?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '_](?=[0-9]{3}(?![0-9]))){0,400})"
    r"(?:[eE](?P<exponent>[-+]?[0-9]{1,3})"
    rf"| ?(?P<scale>(?i:{'|'.join([*_POWER_OF_TEN, *sorted(_UNCLEAR)])}))(?:(?<=[a-z]{{4}})s|\.)?(?!\w))?"
    rf"(?: ?(?P<symbol>%|{_CURRENCY})|(?P<word> [^\W\d]{{1,16}}|ms|s))?"
    r"(?P<trailing>-)?(?(bracket)\))"
)
_THOUSANDS = r"[1-9]\d{{0,2}}(?P<group>[{} '_])(?:\d{{3}}(?P=group))*\d{{3}}"
_LAKHS = r"[1-9]\d?(?:,\d\d)+,\d{3}"
_DIGITS = {
    Mark.POINT: re.compile(rf"(?P<whole>\d*|{_THOUSANDS.format(',')}|{_LAKHS})(?:\.(?P<fraction>\d*))?"),
    Mark.COMMA: re.compile(rf"(?P<whole>\d*|{_THOUSANDS.format('.')})(?:,(?P<fraction>\d+))?"),
}
_GROUP_MARKS = str.maketrans("", "", ".,' _")


class Written(NamedTuple):
    """A number whose decimal mark is still open, since a column of a file settles that for all its cells."""

    text: str
    digits: str
    exponent: str
    scale: str
    negative: bool
    # A currency or a percent sign.
    symbol: str
    # Whatever else follows it, such as ms.
    word: str

    def fits(self, mark: Mark) -> bool:
        return _DIGITS[mark].fullmatch(self.digits) is not None

    def value(self, mark: Mark) -> float | None:
        """The number, read with that decimal mark. None if the digits do not allow it."""
        if not (parts := _DIGITS[mark].fullmatch(self.digits)):
            return None
        power = self.exponent or self._power()
        size = float(f"{parts['whole'].translate(_GROUP_MARKS)}.{parts['fraction'] or 0}e{power}")
        return -size if self.negative and size else size

    def _power(self) -> int:
        is_money = self.symbol not in ("", "%")
        if self.scale.lower() in _UNCLEAR and self.scale != "M":
            if is_money and self.scale.lower() != "mil":
                return _POWER_OF_TEN["million"]
            mend = f"write M for millions, or drop the {self.scale}"
            raise Refusal(f"{shown(self.text)} could be millions or a unit; {mend}.")
        return _POWER_OF_TEN.get(self.scale.lower(), 0)


def take_apart(text: str) -> Written | None:
    """Splits a written number into its parts. None for text that is no number."""
    plain = text
    if not text.isascii():
        # NFKC evens out widths and spaces, but would also turn 10² into 102.
        if any(char.isnumeric() and not char.isdecimal() for char in text):
            return None
        plain = unicodedata.normalize("NFKC", visible(text)).translate(_PLAIN_MARKS)
    if not (match := _NUMBER.fullmatch(" ".join(plain.split()))):
        return None
    bracket, sign, currency, late, digits, exponent, scale, symbol, word, trailing = match.groups("")
    negative = bool(sign == "-" or bracket or late or trailing)
    return Written(text, digits, exponent, scale, negative, (currency or symbol).strip(), word.strip())


def parse_number(text: str) -> float:
    """Reads a number that a person typed. A program's 7.500 is not in doubt, so read that with float()."""
    written = take_apart(text)
    values = [written.value(mark) for mark in Mark] if written and not written.word else []
    number = next((each for each in values if each is not None), None)
    if written is None or number is None:
        raise Refusal(f"{shown(text)} is not a number; write it in digits, such as 7500 or 7.5.")
    if _may_be_thousands(written):
        as_thousands, as_decimal = written.digits.replace(".", ""), float(written.digits)
        raise Refusal(f"{shown(text)} could be {as_thousands} or {as_decimal:g}; write one of those.")
    if abs(number) > LARGEST:
        raise Refusal(f"{shown(text)} is too large; use a bigger unit, so that it stays within 1e15.")
    return number


def tidy(total: float) -> float:
    """A sum or a mean without the error that binary fractions add, so that 1.10 + 2.20 compares as 3.30."""
    whole_digits = len(f"{abs(total):.0f}")
    return round(total, max(2, 12 - whole_digits)) + 0.0


def _may_be_thousands(written: Written) -> bool:
    """7.500 is how much of the world writes 7500, and nobody needs the last zero to write 7.5."""
    is_bare = not (written.exponent or written.scale or written.symbol == "%")
    return is_bare and re.fullmatch(r"[1-9]\d{0,2}\.\d\d0", written.digits) is not None
