"""What a run's output comes to: its readings, its cost and the end of its log."""

import re

from bot.errors import Refusal
from bot.secrets import mask
from handlers.cli.workflow.client import Json
from handlers.cli.workflow.notices import tell
from handlers.cli.workflow.settings import known_secrets
from handlers.cli.workflow.values import new_id, now, parse_number, parse_readings

LOG_CHARACTERS = 10_000
# Far more than is sent, so that a secret lying across the start of the log is still whole when masked.
KEPT_BYTES = 100_000
STDOUT, STDERR = 1, 2

_TERMINAL_CODE = r"\x1b\[[0-9;?]*[A-Za-z]|\x00"


class Transcript:
    def __init__(self) -> None:
        self.readings: dict[str, list[Json]] = {}
        self.cost_usd: float | None = None
        self._unfinished = {STDOUT: b"", STDERR: b""}
        self._tail = b""
        self._error_tail = b""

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
        return _presentable(self._tail)[-LOG_CHARACTERS:]

    def last_words(self) -> str:
        """The line most likely to say why the command failed."""
        lines = _presentable(self._error_tail.strip() or self._tail).strip().splitlines()
        return lines[-1].strip() if lines else ""

    def _keep(self, stream: int, lines: bytes) -> None:
        self._tail = _end_of(self._tail + lines)
        if stream == STDERR:
            self._error_tail = _end_of(self._error_tail + lines)

    def _read_lines(self, lines: bytes) -> None:
        if b"METRIC:" not in lines and b"COST:" not in lines:
            return
        for line in re.split(r"[\r\n]", _plain(lines)):
            label, _, rest = line.strip().partition(":")
            try:
                if label == "METRIC":
                    self._read_metrics(rest.strip())
                elif label == "COST":
                    self._read_cost(rest.strip().removeprefix("$"))
            except Refusal as refusal:
                tell(f"A {label} line was left out: {refusal}")

    def _read_metrics(self, text: str) -> None:
        pairs = re.split(r" (?=[^ =]+=)", " ".join(text.split()))
        for metric, value in parse_readings(pairs).items():
            reading = {"metric": metric, "value": value, "at": now(), "id": new_id()}
            self.readings.setdefault(metric, []).append(reading)

    def _read_cost(self, text: str) -> None:
        if not text or (cost := parse_number(text, name="the cost")) < 0:
            raise Refusal("a cost is dollars, zero or more, such as 0.42.")
        self.cost_usd = round((self.cost_usd or 0) + cost, 9)


def _end_of(output: bytes) -> bytes:
    # The dots keep the rest of an overlong line from being read as the start of one.
    return output if len(output) <= KEPT_BYTES else b"..." + output[-KEPT_BYTES:]


def _plain(output: bytes) -> str:
    return re.sub(_TERMINAL_CODE, "", output.decode(errors="replace"))


def _presentable(output: bytes) -> str:
    return mask(_plain(output), known_secrets()) if output else ""
