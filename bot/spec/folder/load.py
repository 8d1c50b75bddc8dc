"""From a folder to a checked spec and soul."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from bot.lib.validation import explain
from bot.lib.validation_errors import main_fault
from bot.spec import WorkflowSpec
from bot.spec.folder.document import Document
from bot.spec.folder.syntax_errors import LineError
from bot.spec.soul import parse_soul
from pulse.errors import Refusal

WORKFLOW_FILE = "workflow.yml"
SOUL_FILE = "soul.md"
LARGEST_FILE = 1_000_000


@dataclass(frozen=True)
class Folder:
    spec: WorkflowSpec
    soul: str
    path: Path = field(compare=False)


def read_folder(path: Path | str) -> Folder:
    """Reads and checks a workflow's folder. `path` is the folder, or its workflow.yml."""
    path = Path(path)
    file = path if path.suffix.lower() in (".yml", ".yaml") and not path.is_dir() else path / WORKFLOW_FILE
    if not file.is_file():
        _refuse_misnamed(file)
        raise Refusal(f"There is no {file}; check the path, or start a folder with pulse init.")
    return Folder(parse_workflow(read_text(file), file), _read_soul(file.with_name(SOUL_FILE)), file.parent)


def parse_workflow(text: str, file: Path) -> WorkflowSpec:
    try:
        document = Document(text)
    except LineError as error:
        raise _refusal(file, error.line, str(error)) from None
    if not document.data:
        raise Refusal(f"{file} is empty; give it at least a slug and an owner, or start with pulse init.")
    try:
        return WorkflowSpec.model_validate(document.data, by_name=False)
    except ValidationError as error:
        refusal = explain(error, WorkflowSpec)
        line = document.line_of(main_fault(error, WorkflowSpec).path)
        raise _refusal(file, line, str(refusal), refusal.field) from None


def read_text(file: Path) -> str:
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise Refusal(f"{file} is over 1 MB; keep data in other files, and only settings in this one.")
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _refusal(file, line, "this is not UTF-8 text; save the file as UTF-8.") from None
    except OSError as error:
        raise Refusal(f"{file} cannot be read ({error.strerror}); check it and its permissions.") from None


def _read_soul(file: Path) -> str:
    if not file.exists():
        _refuse_misnamed(file)
        return ""
    text = read_text(file)
    if not text.strip():
        return ""
    try:
        parse_soul(text)
    except Refusal as refusal:
        raise _refusal(file, None, str(refusal), refusal.field) from None
    return text


def _refuse_misnamed(missing: Path) -> None:
    """Refuses a file whose name is nearly right. A soul is optional, so SOUL.md would go unnoticed."""
    lookalikes = (missing.name, f"{missing.name}.txt", missing.name.replace(".yml", ".yaml"))
    for file in sorted(missing.parent.glob("*")):
        if file.name != missing.name and file.name.lower() in lookalikes:
            raise Refusal(f"{file} is not read under that name; rename it to {missing.name}.")


def _refusal(file: Path, line: int | None, sentence: str, field: str | None = None) -> Refusal:
    place = f"{file}, line {line}" if line else file
    return Refusal(f"{place}: {sentence}", field=field)
