"""A spec as the text of workflow.yml, changing as little as it can of the file that is there."""

import re
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from bot.spec import WorkflowSpec
from bot.spec.folder.document import Document
from bot.spec.folder.load import parse_workflow, read_text
from bot.spec.folder.syntax_errors import LineError
from pulse.errors import Refusal


def render_workflow(spec: WorkflowSpec, file: Path) -> str:
    # A file that is absent, or too broken to edit, has no comments to keep.
    with suppress(Refusal, LineError, YAMLError, ValueError):
        edited = _edit(read_text(file), spec, file)
        # ruamel respells some values, and a change to an anchored one reaches its aliases too.
        if parse_workflow(edited, file).model_dump_json() == spec.model_dump_json():
            return edited
    return _dump(_styled(_settings(spec, exclude_defaults=True)))


def _edit(text: str, spec: WorkflowSpec, file: Path) -> str:
    # This also keeps alias bombs from ruamel's loader, which has no limits.
    if not isinstance(Document(text).data, dict):
        raise ValueError("The file holds no settings.")
    old = None
    with suppress(Refusal):
        old = _settings(parse_workflow(text, file))
    return _dump(_updated(_yaml().load(text), old, _settings(spec), _settings(spec, exclude_defaults=True)))


def _updated(node: Any, old: Any, new: Any, needed: Any) -> Any:
    """Brings `node`, which meant `old`, to mean `new`. `needed` is `new` without its defaults."""
    if old is not None and repr(old) == repr(new):  # Unlike ==, this sees the order of metrics.
        return node
    if isinstance(node, CommentedMap) and isinstance(new, dict):
        _update_keys(node, old or {}, new, needed)
    elif isinstance(node, CommentedSeq) and isinstance(new, list):
        _update_items(node, old or [], new, needed)
    else:
        return _styled(needed)
    return node


def _update_keys(node: CommentedMap, old: dict[str, Any], new: dict[str, Any], needed: Any) -> None:
    for key in list(node):
        if new.get(key) is None:
            del node[key]
        else:
            node[key] = _updated(node[key], old.get(key), new[key], needed.get(key, new[key]))
    for key in needed:
        if key not in node and old.get(key) != new[key]:
            node[_styled(key)] = _styled(needed[key])
    # Settings stay in the order typed. Names follow the spec's, since the first metric is the primary.
    if list(old) != list(new) and all(isinstance(value, dict | list) for value in new.values()):
        for key in filter(node.__contains__, new):
            node.move_to_end(key)


def _update_items(node: CommentedSeq, old: list[Any], new: list[Any], needed: Any) -> None:
    while len(node) > len(new):
        node.pop()
    for index, item in enumerate(new):
        if index < len(node):
            node[index] = _updated(node[index], dict(enumerate(old)).get(index), item, needed[index])
        else:
            node.append(_styled(needed[index]))


def _settings(spec: WorkflowSpec, *, exclude_defaults: bool = False) -> dict[str, Any]:
    return spec.model_dump(mode="json", by_alias=True, exclude_defaults=exclude_defaults)


def _styled(value: Any) -> Any:
    """As a person would write it: 7500 without its .0, short lists on one line, quotes where in doubt."""
    if isinstance(value, dict):
        return CommentedMap((_styled(key), _styled(item)) for key, item in value.items() if item is not None)
    if isinstance(value, list):
        items = CommentedSeq(_styled(item) for item in value)
        if all(isinstance(item, str) for item in value):
            items.fa.set_flow_style()
        return items
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str) and not re.fullmatch(r"\w[\w ./-]*", value):
        return DoubleQuotedScalarString(value)
    return value


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _dump(settings: CommentedMap) -> str:
    text = StringIO()
    _yaml().dump(settings, text)
    return text.getvalue()
