"""Finds which of pydantic's errors is worth telling, and where in the input it lies."""

from dataclasses import dataclass
from types import UnionType
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, WrapValidator
from pydantic.fields import FieldInfo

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


def either(shape: type | UnionType, if_so: Any, otherwise: Any) -> WrapValidator:
    """Checks a union by the one branch that the value's shape picks, so an error's path is all keys."""
    config = ConfigDict(coerce_numbers_to_str=True)
    branches = {True: TypeAdapter(if_so), False: TypeAdapter(otherwise, config=config)}
    return WrapValidator(lambda value, _: branches[isinstance(value, shape)].validate_python(value))


def main_fault(error: ValidationError, model: type[BaseModel]) -> Fault:
    errors = error.errors(include_url=False)[:FAULTS_WEIGHED]
    told = errors[0]
    if told["type"] == "missing":
        # A misspelt key is both missing and unknown, and the misspelling is the cause.
        beside = (each for each in errors if each["loc"][:-1] == told["loc"][:-1])
        told = next((each for each in beside if each["type"] == "extra_forbidden"), told)
    context, path = told.get("ctx", {}), tuple(part for part in told["loc"] if part != "[key]")
    within = cause.at if isinstance(cause := context.get("error"), FieldError) else ()
    return Fault(
        told["type"], told["msg"], told["input"], context, path + within, _fields_at(model, path[:-1])
    )


def _fields_at(annotation: Any, path: KeyPath) -> dict[str, FieldInfo]:
    """The fields of the model that this path leads to, through any lists and mappings."""
    if not hasattr(annotation, "model_fields"):
        inner_path = path[1:] if getattr(annotation, "__origin__", None) in (list, dict) else path
        return next(filter(None, (_fields_at(each, inner_path) for each in get_args(annotation))), {})
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    if not path:
        return fields
    return _fields_at(fields[path[0]].annotation, path[1:]) if path[0] in fields else {}
