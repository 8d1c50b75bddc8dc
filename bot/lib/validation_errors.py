"""Finds which of pydantic's errors is worth telling, and where in the input it lies."""

import re
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, RootModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

KeyPath = tuple[str | int, ...]

# A long list can be wrong in every entry, and only the first fault is told.
FAULTS_WEIGHED = 100


class FieldError(ValueError):
    """Raised by a check of a whole model or mapping, to blame one key inside it."""

    def __init__(self, sentence: str, *at: str | int) -> None:
        super().__init__(sentence)
        self.at = at


@dataclass(frozen=True)
class Fault:
    type: str
    message: str
    given: object
    context: dict[str, Any]
    path: KeyPath
    siblings: dict[str, FieldInfo]
    # This only says that the value is not one of several types that a union allows.
    wrong_branch: bool


def main_faults(error: ValidationError, model: type[BaseModel]) -> list[Fault]:
    """The fault to tell, followed by what the other branches of a union said of the same value."""
    faults = [_trace(details, model) for details in error.errors(include_url=False)[:FAULTS_WEIGHED]]
    faults = [fault for fault in faults if not _another_branch_fits(fault, faults)]
    first = faults[0]
    if first.type == "missing":
        # A misspelt key is both missing and unknown, and the misspelling is the cause.
        beside = (fault for fault in faults if fault.path[:-1] == first.path[:-1])
        first = next((fault for fault in beside if fault.type == "extra_forbidden"), first)
    return [fault for fault in faults if fault.path == first.path]


def _another_branch_fits(fault: Fault, faults: list[Fault]) -> bool:
    within = (other for other in faults if other.path[: len(fault.path)] == fault.path)
    return fault.wrong_branch and any(other.path != fault.path or not other.wrong_branch for other in within)


def _trace(details: ErrorDetails, model: type[BaseModel]) -> Fault:
    """Follows the error's location through the types, since it mixes keys with labels of union branches."""
    path: list[str | int] = []
    siblings: dict[str, FieldInfo] = {}
    annotation: Any = model
    ends_in_branch = False
    for part in details["loc"]:
        branches = _branches(annotation)
        ends_in_branch = len(branches) > 1
        if ends_in_branch:
            annotation = _branch_labelled(str(part), branches)
        elif part != "[key]":
            path.append(part)
            siblings = _fields(branches[0])
            annotation = siblings[part].annotation if part in siblings else _item_type(branches[0])
    context = details.get("ctx", {})
    if isinstance(cause := context.get("error"), FieldError):
        path.extend(cause.at)
    wrong_branch = ends_in_branch and details["type"].endswith("_type")
    return Fault(
        details["type"], details["msg"], details["input"], context, tuple(path), siblings, wrong_branch
    )


def _branches(annotation: Any) -> list[Any]:
    """The types that a value may have. pydantic gives no label to None, nor to a lone type beside it."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _branches(get_args(annotation)[0])
    if origin in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        return members if len(members) > 1 else _branches(members[0])
    if origin is None and isinstance(annotation, type) and issubclass(annotation, RootModel):
        return _branches(annotation.model_fields["root"].annotation)
    return [annotation]


def _branch_labelled(label: str, branches: list[Any]) -> Any:
    """A label holds the names of the branch's types, outermost first."""
    by_name = {getattr(_branches(branch)[0], "__name__", ""): branch for branch in branches}
    return next((by_name[word] for word in re.findall(r"\w+", label) if word in by_name), Any)


def _fields(annotation: Any) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in getattr(annotation, "model_fields", {}).items()}


def _item_type(container: Any) -> Any:
    return next((item for item in reversed(get_args(container)) if item is not Ellipsis), Any)
