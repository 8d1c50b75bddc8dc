"""The results, as Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from statistics import median

from benchmarks.speed.rig import Rig
from blocks.actions import Action, Form
from handlers.api.endpoints import ENDPOINTS
from handlers.slack.words import WORDS
from pulse.cli import OPERATOR_COMMANDS, WORKFLOW_COMMANDS

# A read on the large store may take this many times as long, or this many seconds more.
TIMES_AS_LONG, LONGER_BY = 2, 0.005


@dataclass(frozen=True)
class Figure:
    what: str
    measured: str
    aim: str = ""
    is_met: bool = True

    def __str__(self) -> str:
        return f"| {self.what} | {self.aim} | {self.measured}{'' if self.is_met else ' (**missed**)'} |"


def ms(seconds: float) -> str:
    return f"{seconds * 1_000:,.{int(seconds < 0.01)}f} ms"


def p99(seconds: Sequence[float]) -> float:
    return sorted(seconds)[ceil(0.99 * len(seconds)) - 1]


def clicks_figure(what: str, waits: Sequence[float]) -> Figure:
    measured = f"p99 {ms(p99(waits))}, p50 {ms(median(waits))}, of {len(waits)}"
    return Figure(what, measured, "p99 100 ms", p99(waits) <= 0.1)


def time_figure(what: str, seconds: float, aim: float) -> Figure:
    return Figure(what, f"{seconds:.2f} s", f"{aim:g} s", seconds <= aim)


def usual(rig: Rig, name: str) -> float:
    return median(rig.times[name])


def slow_reads(small: Rig, large: Rig) -> list[str]:
    allowed = {
        name: max(TIMES_AS_LONG * usual(small, name), usual(small, name) + LONGER_BY) for name in small.reads
    }
    return sorted(name for name in allowed if usual(large, name) > allowed[name])


def everything(small: Rig, large: Rig) -> Iterator[str]:
    slow = slow_reads(small, large)
    yield "| What | Small store | Large store |\n|---|--:|--:|"
    for name in sorted(small.times):
        mark = " †" * (name in small.reads) + " (**missed**)" * (name in slow)
        yield f"| {name}{mark} | {ms(usual(small, name))} | {ms(usual(large, name))} |"


def untimed(names: Iterable[str]) -> set[str]:
    """The ways in that the product has, and that nothing here times."""
    timed = {name.partition(",")[0] for name in names}
    timed |= {" ".join(name.split()[:2]) for name in timed}
    timed |= {name.replace("Home:", "Click:") for name in timed}
    return {
        *(f"Word: {word}" for word in WORDS),
        *(f"Click: {action}" for action in Action),
        *(f"Form: {form}" for form in Form),
        *(f"HTTP: {each.method} {each.path.replace(':[^/]+', '')}" for each in ENDPOINTS),
        *(f"CLI: {command}" for command in OPERATOR_COMMANDS | WORKFLOW_COMMANDS),
    } - timed
