"""What a command's output comes to: readings, cost, concerns and the end of its log.

Workflows import this: standard library only.
"""

import math
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from bot.errors import Refusal
from bot.secrets import mask

LOG_CHARACTERS = 10_000
# Far more than is kept, so that a secret lying across the start of the log is still whole when masked.
KEPT_BYTES = 100_000
MOST_CONCERNS = 50
# Far below what the API refuses, which would lose the run's end with its cost.
MOST_USD = 1e9
STDOUT, STDERR = 1, 2

_TERMINAL_CODE = r"\x1b\[[0-9;?]*[A-Za-z]|\x00"
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


class Output:
    def __init__(self, secrets: Callable[[], Iterable[str]], complain: Callable[[str], None]) -> None:
        self.readings: list[tuple[str, float, datetime]] = []
        self.concerns: list[str] = []
        self.cost_usd: float | None = None
        self._secrets, self._complain = secrets, complain
        self._unfinished = {STDOUT: b"", STDERR: b""}
        self._tail = b""
        self._error_tail = b""
        self._output_tail = b""

    def add(self, stream: int, chunk: bytes) -> None:
        # Whole lines only, so that the other stream cannot land in the middle of a number or a secret.
        lines, newline, rest = (self._unfinished[stream] + chunk).rpartition(b"\n")
        self._unfinished[stream] = _end_of(rest)
        self._keep(stream, lines + newline)
        self._read_lines(lines)

    def finish(self, *, cut_off: bool) -> None:
        for stream, rest in self._unfinished.items():
            self._keep(stream, rest and rest + b"\n")
            if not cut_off:  # Or else subscribers=64 may be the start of 6490.
                self._read_lines(rest)

    def log(self) -> str:
        return self._presentable(self._tail)[-LOG_CHARACTERS:]

    def unmasked_stdout(self) -> str:
        return _plain(self._output_tail)

    def last_words(self) -> str:
        """The line most likely to say why the command failed."""
        lines = self._presentable(self._error_tail.strip() or self._tail).strip().splitlines()
        return lines[-1].strip() if lines else ""

    def _presentable(self, output: bytes) -> str:
        return mask(_plain(output), self._secrets()) if output else ""

    def _keep(self, stream: int, lines: bytes) -> None:
        self._tail = _end_of(self._tail + lines)
        if stream == STDERR:
            self._error_tail = _end_of(self._error_tail + lines)
        else:
            self._output_tail = _end_of(self._output_tail + lines)

    def _read_lines(self, lines: bytes) -> None:
        if not any(label in lines for label in (b"METRIC:", b"COST:", b"CONCERNS:")):
            return
        for line in re.split(r"[\r\n]", _plain(lines)):
            label, _, rest = line.strip().partition(":")
            try:
                if label == "METRIC":
                    self._read_metrics(rest.strip())
                elif label == "COST":
                    self._read_cost(rest.strip().removeprefix("$"))
                elif label == "CONCERNS" and len(self.concerns) < MOST_CONCERNS:
                    self._read_concern(rest.strip())
            except Refusal as refusal:
                # A refusal quotes a piece of the line, and a piece of a secret could not be masked.
                holds_secret = mask(line, self._secrets()) != line
                cause = "it is malformed, and holds a secret." if holds_secret else refusal
                self._complain(f"A {label} line was left out: {cause}")

    def _read_metrics(self, text: str) -> None:
        pairs = re.split(r" (?=[^ =]+=)", " ".join(text.split()))
        self.readings += [
            (metric, value, datetime.now(UTC)) for metric, value in parse_readings(pairs).items()
        ]

    def _read_cost(self, text: str) -> None:
        if not text or (cost := parse_number(text, name="the cost")) < 0:
            raise Refusal("a cost is dollars, zero or more, such as 0.42.")
        if (total := (self.cost_usd or 0) + cost) > MOST_USD:
            raise Refusal("the run would cost over a billion; give each cost in dollars, such as 0.42.")
        self.cost_usd = round(total, 9)

    def _read_concern(self, text: str) -> None:
        # Agents that are asked to end with this line write it even when they have nothing to say.
        if text.lower().rstrip(".") not in ("", "none", "n/a", "-"):
            self.concerns.append(mask(text, self._secrets())[:2_000])


def parse_number(text: str, *, name: str) -> float:
    if not text.strip():
        raise Refusal(
            f"{name} has no value; if it could not be measured, say so with "
            f"`pulse report {name} --unavailable REASON`."
        )
    if not re.fullmatch(_NUMBER, text.strip()) or not math.isfinite(float(text)):
        raise Refusal(
            f"{text[:64]!r} is not a plain number; write {name} in digits with no separators or units, "
            "such as 6490 or 6.49."
        )
    return float(text)


def parse_readings(pairs: list[str]) -> dict[str, float]:
    readings: dict[str, float] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        name = name.strip()
        if not name or not equals:
            raise Refusal(f"{pair[:64]!r} is not a reading; write NAME=VALUE, such as subscribers=6490.")
        if name in readings:
            raise Refusal(f"{name} is given twice; report one value for each metric at a time.")
        readings[name] = parse_number(value, name=name)
    return readings


def _end_of(output: bytes) -> bytes:
    # The dots keep the rest of an overlong line from being read as the start of one.
    return output if len(output) <= KEPT_BYTES else b"..." + output[-KEPT_BYTES:]


def _plain(output: bytes) -> str:
    return re.sub(_TERMINAL_CODE, "", output.decode(errors="replace"))
