"""What a command's output comes to: readings, cost, concerns and the end of its log."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime, timezone

from pulse.errors import Refusal, shortened
from pulse.labels import Labels, without_secrets
from pulse.masking import mask
from pulse.metric_lines import cause_of, parse_number, parse_reading, split_line

LOG_KEPT = 10_000
ERROR_KEPT = 2_000
# Far more than is kept, so that a secret lying across the start of the log is still whole when masked.
KEPT_BYTES = 100_000
MOST_CONCERNS = 50
MOST_WARNINGS = 20
# A step's readings are stored in one write, which all others wait for.
MOST_READINGS = 10_000
MOST_METRICS = 100
MOST_COMPLAINTS = 10
# Far below what the API refuses, which would lose the run's end with its cost.
MOST_USD = 1e9
STDOUT, STDERR = 1, 2

_TERMINAL_CODE = r"\x1b\[[0-9;?]*[A-Za-z]|\x00"

# A metric, its value, the date or time that its line states or else when it was printed, and its labels.
Printed = tuple[str, float, "str | datetime", Labels]


class Output:
    """Collects a command's output in bounded memory, and complains of all that it leaves out."""

    def __init__(
        self,
        secrets: Callable[[], Iterable[str]],
        complain: Callable[[str], None],
        most_readings: int = MOST_READINGS,
    ) -> None:
        self.readings: list[Printed] = []
        self.concerns: list[str] = []
        self.cost_usd: float | None = None
        self._secrets, self._complain = secrets, complain
        self._readers = {
            "METRIC": self._read_metrics,
            "COST": self._read_cost,
            "CONCERNS": self._read_concern,
        }
        # Of each label, so that a flood of one leaves room for the others.
        self._most, self._taken, self._passed_over = most_readings, Counter[str](), Counter[str]()
        self._masked_names: dict[str, str] = {}
        self._known: list[str] | None = None
        self._complaints: set[str] = set()
        self._unfinished = {STDOUT: b"", STDERR: b""}
        self._tail = b""
        self._tail_of = {STDOUT: b"", STDERR: b""}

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
        for label, lines in self._passed_over.items():
            what = "readings" if label == "METRIC" else f"{label} lines"
            self._complain(
                f"Only the first {self._most:,} {what} are taken, and {lines:,} more were left out."
            )

    def log(self) -> str:
        return self._presentable(self._tail)[-LOG_KEPT:]

    def unmasked_stdout(self) -> str:
        return _plain(self._tail_of[STDOUT])

    def last_words(self) -> str:
        """The line most likely to say why the command failed."""
        lines = self._presentable(self._tail_of[STDERR].strip() or self._tail).strip().splitlines()
        return lines[-1].strip() if lines else ""

    def _presentable(self, output: bytes) -> str:
        return mask(_plain(output), self._secrets()) if output else ""

    def _keep(self, stream: int, lines: bytes) -> None:
        self._tail = _end_of(self._tail + lines)
        self._tail_of[stream] = _end_of(self._tail_of[stream] + lines)

    def _read_lines(self, lines: bytes) -> None:
        for label, read in self._readers.items():
            if not (found := lines.count(f"{label}:".encode())):
                continue
            if label in self._passed_over:
                self._passed_over[label] += found
                continue
            for rest in re.findall(rf"[\r\n][^\S\r\n]*{label}:([^\r\n]*)", f"\n{_plain(lines)}"):
                if self._has_room(label):
                    try:
                        read(rest.strip())
                    except Refusal as refusal:
                        self._leave_out(f"A {label} line", rest, refusal)

    def _has_room(self, label: str) -> bool:
        has_room = self._taken[label] < self._most
        (self._taken if has_room else self._passed_over)[label] += 1
        return has_room

    def _leave_out(self, what: str, line: str, refusal: Refusal) -> None:
        if str(refusal) in self._complaints or len(self._complaints) > MOST_COMPLAINTS:
            return
        self._complaints.add(str(refusal))
        if len(self._complaints) > MOST_COMPLAINTS:
            self._complain("More lines were left out than are told here.")
        else:
            self._complain(f"{what} was left out: {cause_of(refusal, line, self._secrets())}")

    def _read_metrics(self, text: str) -> None:
        pairs, stated = split_line(text)
        for place, pair in enumerate(pairs):
            # The line itself has been counted for its first.
            if place and not self._has_room("METRIC"):
                continue
            try:
                name, value, labels = parse_reading(pair)
                at = stated or datetime.now(timezone.utc)
                self.readings.append((self._masked(name), value, at, self._masked_labels(labels)))
            except Refusal as refusal:
                self._leave_out("A reading", text, refusal)

    def _masked(self, name: str) -> str:
        if name not in self._masked_names:
            if len(self._masked_names) == MOST_METRICS:
                raise Refusal(
                    f"the run names over {MOST_METRICS} metrics; keep dates and ids out of their names."
                )
            self._masked_names[name] = mask(name, self._secrets())
        return self._masked_names[name]

    def _masked_labels(self, labels: Labels) -> Labels:
        if not labels:
            return labels
        if self._known is None:
            self._known = list(self._secrets())
        return without_secrets(labels, self._known)

    def _read_cost(self, text: str) -> None:
        text = text.removeprefix("$")
        if not text or (cost := parse_number(text, name="the cost")) < 0:
            raise Refusal("a cost is dollars, zero or more, such as 0.42.")
        if (total := (self.cost_usd or 0) + cost) > MOST_USD:
            raise Refusal("the run would cost over a billion; give each cost in dollars, such as 0.42.")
        self.cost_usd = round(total, 9)

    def _read_concern(self, text: str) -> None:
        # Agents that are asked to end with this line write it even when they have nothing to say.
        if text.lower().rstrip(".") in ("", "none", "n/a", "-"):
            return
        if len(self.concerns) == MOST_CONCERNS:
            raise Refusal(f"only the first {MOST_CONCERNS} concerns are kept.")
        self.concerns.append(as_error(mask(text, self._secrets())))


def as_error(text: str) -> str:
    return shortened(text, ERROR_KEPT)


def as_reading(printed: Printed, run: str, key: str) -> dict[str, object]:
    """A reading as the API takes it. A stated time identifies it: with an id, a rerun would count twice."""
    metric, value, at, labels = printed
    which = {"at": at} if isinstance(at, str) else {"at": at.isoformat(), "id": key}
    return {"metric": metric, "value": value, "run": run, **which, **({"labels": labels} if labels else {})}


def _end_of(output: bytes) -> bytes:
    # The dots keep the rest of an overlong line from being read as the start of one.
    return output if len(output) <= KEPT_BYTES else b"..." + output[-KEPT_BYTES:]


def _plain(output: bytes) -> str:
    return re.sub(_TERMINAL_CODE, "", output.decode(errors="replace"))
