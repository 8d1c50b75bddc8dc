"""A number, or rows of them, from a JSON API. `path` is JMESPath."""

import json
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathTypeError
from jmespath.visitor import TreeInterpreter

from bot.imports.tables import MOST_COLUMNS
from bot.lib import phrases
from bot.lib.validation import shown
from jobs.sources import cells, limits, web
from jobs.sources.fetched import Fetched
from jobs.sources.order import Order
from jobs.sources.pacing import parsed
from jobs.sources.rows import read_rows
from pulse.errors import NotAllowed, Refusal

MOST_STEPS = 2_000_000
MOST_CELLS = 500_000
PATHS_OFFERED = 6

Table = tuple[list[str], list[list[object]]]


async def fetch(order: Order) -> Fetched:
    reply = await web.download(web.web_address(order.address), order)
    return await parsed(lambda: read_rows(*_table(decoded(reply.body), order), order))


def decoded(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise Refusal("The source’s answer is not JSON; check its address.") from None


def _table(document: Any, order: Order) -> Table:
    path = order.source.path
    found = _search(path, document, order.by_operator) if path else document
    where = f"at {shown(path)}" if path else "in its answer"
    if found is None:
        raise Refusal(f"The source has nothing, or null, {where}; {_advice(document)}.")
    if isinstance(found, dict):
        if found and all(map(cells.looks_dated, found)):
            return _by_date(found)
        # An error is an object with a number in it too, so which number is never guessed.
        if not order.source.column:
            raise Refusal(f"The source has a set of keys {where}, not a number; {_advice(document)}.")
    rows = found if isinstance(found, list) else [found]
    if len(rows) > limits.MOST_ROWS:
        raise Refusal(limits.TOO_MANY_ROWS)
    if all(isinstance(row, dict) for row in rows):
        return _of_objects(rows)
    if all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        _require_few(len(rows[0]), len(rows))
        return [str(place + 1) for place in range(len(rows[0]))], rows
    if any(map(cells.is_nested, rows)):
        raise Refusal(f"The source has a list of unlike things {where}; {_advice(document)}.")
    if len(rows) > 1:
        mend = "end path with [-1] for the last, put sum( ) around it, or have it give rows with dates"
        raise Refusal(f"The source has {len(rows):,} values {where}, with no dates; {mend}.")
    return ["value"], [rows]


def _by_date(days: dict[str, Any]) -> Table:
    if all(isinstance(each, dict) for each in days.values()):
        return _of_objects([{"date": day} | each for day, each in days.items()])
    return ["date", "value"], [[day, each] for day, each in days.items()]


def _of_objects(rows: list[dict[str, Any]]) -> Table:
    names = list({name: None for row in rows for name in row})
    _require_few(len(names), len(rows))
    return names, [[row.get(name) for name in names] for row in rows]


def _require_few(columns: int, rows: int) -> None:
    if rows and not columns:
        raise Refusal("The source’s rows are empty; check its path.")
    if columns > MOST_COLUMNS or columns * rows > MOST_CELLS:
        mend = "have path pick from them, as in rows[].{day: day, total: total}"
        raise Refusal(f"The source’s rows have too many keys; {mend}.")


class _Interpreter(TreeInterpreter):
    """A thread cannot be stopped from outside, so it counts its own steps."""

    steps = 0

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Refusal("The source’s path takes too long to work out; make it simpler.")
        return super().visit(node, *args, **kwargs)


def _search(path: str, document: Any, by_operator: bool) -> Any:
    tree = jmespath.compile(path).parsed
    try:
        if not by_operator:
            _require_modest(tree)
        return _Interpreter().visit(tree, document)
    except JMESPathTypeError as error:
        # Its own words would repeat the value, however long.
        cause = f"{error.function_name}() was given {error.actual_type}"
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        cause = phrases.one_line(str(error), 100)
    raise Refusal(f"The path {shown(path)} does not fit the source’s answer ({cause}); {_advice(document)}.")


def _require_modest(tree: Any) -> None:
    """Each of these can double its input in one step, so a short path could fill the memory."""
    nodes = list(_nodes(tree))
    builds = [each for each in nodes if each["type"].startswith("multi_select")]
    calls = {each["value"] for each in nodes if each["type"] == "function_expression"}
    if len(builds) > 1 or any(len(each["children"]) > 10 for each in builds) or calls & {"join", "to_string"}:
        raise NotAllowed(
            "A path given in Slack builds at most one list or object, of up to 10 values, and no text; "
            "make it simpler, or have the operator put it in workflow.yml."
        )


def _nodes(node: Any) -> Iterator[Any]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _nodes(child)


def _advice(document: Any) -> str:
    paths = [cells.quoted(each)[1:-1] for each in islice(_paths(document), PATHS_OFFERED)]
    return f"set path to where the number is, such as {phrases.listed(paths, 'or')}" if paths else "check it"


def _paths(document: Any) -> Iterator[str]:
    """The paths that lead to a number or to rows, nearest first."""
    ahead = deque([("", document)])
    while ahead:
        path, value = ahead.popleft()
        if isinstance(value, dict) and not (value and cells.looks_dated(next(iter(value)))):
            for key, each in islice(value.items(), 100):
                name = key if re.fullmatch(r"(?a)[^\W\d]\w*", key) else json.dumps(key)
                ahead.append((f"{path}.{name}" if path else name, each))
        elif cells.is_number(value) or (value and cells.is_nested(value)):
            yield path or "@"
