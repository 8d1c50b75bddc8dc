"""Reads YAML as text, lists and mappings, and remembers the line of each.

Every value stays the text that was typed, for its field to interpret. YAML's own guesses would turn the
branch 1.10 into 1.1 and the argument 007 into 7.
"""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from bot.lib.validation import shown
from bot.lib.validation_errors import KeyPath
from bot.spec.folder import syntax_errors
from bot.spec.folder.syntax_errors import ADD_SPACE, QUOTE_STAR, RETYPE_SPACES, LineError

DEEPEST = 20
# An alias weighs as much as what it repeats, so a small file cannot unfold into a huge one.
HEAVIEST = 2_000_000
WEIGHT_OF_A_VALUE = 100

_NULLS = ("~", "null", "Null", "NULL")


class Document:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines: dict[KeyPath, int] = {}
        self._anchors: dict[str, tuple[object, int]] = {}
        self._weight = 0
        self._events = _parse(text)
        self.data = self._only_document()

    def line_of(self, path: KeyPath) -> int | None:
        """A key's line; for one that is not there, that of the nearest section around it."""
        sections = (path[:length] for length in range(len(path), 0, -1))
        return next((self._lines[section] for section in sections if section in self._lines), None)

    def _only_document(self) -> object:
        data: object = ""
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                if data == "":
                    data = self._value(event, ())
                elif self._value(event, ()) != "":
                    raise LineError(_line(event), "a second document starts here; remove the --- above it.")
        return data

    def _value(self, event: Any, path: KeyPath) -> object:
        if isinstance(event, events.AliasEvent):
            return self._repeat(event)
        if len(path) > DEEPEST:
            raise LineError(_line(event), "this is nested deeper than any setting; remove the extra levels.")
        if event.tag:
            raise LineError(_line(event), "a value that starts with ! is read as a tag; put it in quotes.")
        weight_before = self._weight
        self._weigh(WEIGHT_OF_A_VALUE + len(getattr(event, "value", "")), event)
        value: object
        if isinstance(event, events.MappingStartEvent):
            value = self._mapping(path, in_braces=bool(event.flow_style))
        elif isinstance(event, events.SequenceStartEvent):
            value = self._list(path)
        else:
            value = _scalar(event)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._weight - weight_before)
        return value

    def _list(self, path: KeyPath) -> list[object]:
        items: list[object] = []
        while not isinstance(event := next(self._events), events.SequenceEndEvent):
            self._lines[*path, len(items)] = _line(event)
            items.append(self._value(event, (*path, len(items))))
        return items

    def _mapping(self, path: KeyPath, *, in_braces: bool) -> dict[str, object]:
        mapping: dict[str, object] = {}
        while not isinstance(event := next(self._events), events.MappingEndEvent):
            key, line = self._key(event, path), _line(event)
            if key in mapping:
                first = self._lines[*path, key]
                raise LineError(line, f"{shown(key)} is already set on line {first}; keep one of the two.")
            self._lines[*path, key] = line
            mapping[key] = self._value(next(self._events), (*path, key))
            if in_braces and mapping[key] == "":
                self._check_lone_key(event)
        return self._merged(mapping, path)

    def _check_lone_key(self, event: Any) -> None:
        """Inside braces, YAML reads {kind:count} and the 500 of {target: 7,500} as keys with no value."""
        if ":" in event.value:
            raise LineError(_line(event), ADD_SPACE)
        if self._text[event.start_mark.index - 1] == ",":
            cause = f"inside braces the comma before {shown(event.value)} ends the value"
            raise LineError(_line(event), f"{cause}; put it all in quotes.")

    def _key(self, event: Any, path: KeyPath) -> str:
        if not isinstance(event, events.ScalarEvent):
            raise LineError(_line(event), "a key must be a plain word; put values such as {{ x }} in quotes.")
        if event.value != event.value.strip() and not event.style:
            raise LineError(_line(event), RETYPE_SPACES)
        self._value(event, path)
        return str(event.value)

    def _merged(self, mapping: dict[str, object], path: KeyPath) -> dict[str, object]:
        """Applies `<<: *defaults`, under which a mapping's own keys win."""
        inherited = mapping.pop("<<", [])
        for defaults in inherited if isinstance(inherited, list) else [inherited]:
            if not isinstance(defaults, dict):
                raise LineError(self._lines[*path, "<<"], "<< copies keys; give it an alias such as *base.")
            mapping |= {key: value for key, value in defaults.items() if key not in mapping}
        return mapping

    def _repeat(self, event: Any) -> object:
        if event.anchor not in self._anchors:
            raise LineError(_line(event), QUOTE_STAR)
        value, weight = self._anchors[event.anchor]
        self._weigh(weight, event)
        return value

    def _weigh(self, weight: int, event: Any) -> None:
        self._weight += weight
        if self._weight > HEAVIEST:
            raise LineError(
                _line(event), "the file holds too many values, counting what aliases repeat; use fewer."
            )


def _parse(text: str) -> Iterator[Any]:
    try:
        yield from YAML(typ="safe", pure=True).parse(text)
    except (MarkedYAMLError, ReaderError) as error:
        raise syntax_errors.explain_syntax(error, text) from None
    except Exception:  # The parser leaves some checks to assert, int and chr.
        raise syntax_errors.explain_unplaced(text) from None


def _scalar(event: Any) -> str | None:
    if event.style:
        return str(event.value)
    if event.value.startswith(("“", "”", "‘", "’", "„")):
        raise LineError(_line(event), 'curly quotes do not quote anything; retype them as straight ones (").')
    # YAML takes a no-break space for a letter, and so the comment after one for part of the value.
    if re.search(r"\s#", event.value):
        raise LineError(_line(event), RETYPE_SPACES)
    return None if event.value in _NULLS else str(event.value)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
