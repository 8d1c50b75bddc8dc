"""The preset that starts Claude Code, headless, as the Builder."""

import json
import re
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from storage.tables import BuilderTaskKind

READING = "Read,Grep,Glob"
MOST_TURNS = 50
MOST_USD = 3
INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md")
_OBJECT = re.compile(r'\{\s*"')


class Result(BaseModel):
    subtype: str
    # A failure of the API has the subtype success.
    is_error: bool = False
    result: str = ""
    errors: list[str] = []
    total_cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    @property
    def ok(self) -> bool:
        return self.subtype == "success" and not self.is_error

    @property
    def words(self) -> str:
        return self.result or " ".join(self.errors) or self.subtype.replace("_", " ")


def command(kind: BuilderTaskKind, folder: Path) -> list[str]:
    """The command line. With no shell, web or MCP it can neither run nor send; a question cannot write."""
    may_edit = kind is BuilderTaskKind.FIX
    instructions = next((name for name in INSTRUCTIONS if (folder / name).is_file()), None)
    return [
        *("claude", "-p", "--output-format", "json"),
        *("--tools", f"{READING},Edit,Write" if may_edit else READING),
        *("--permission-mode", "acceptEdits" if may_edit else "dontAsk"),
        *("--disallowedTools", "mcp__*", "Read(.env)", "Edit(.env)", "Edit(soul.md)", "--strict-mcp-config"),
        # A hook in the folder's own settings would be a shell that an earlier fix could have written.
        *("--setting-sources", "user"),
        # Leaving those settings out leaves out the folder's CLAUDE.md too.
        *(("--append-system-prompt-file", instructions) if instructions else ()),
        *("--max-turns", str(MOST_TURNS), "--max-budget-usd", str(MOST_USD)),
    ]


def result_in(stdout: str) -> Result | None:
    """Finds the result in its output, which may be only the end of an array of all messages."""
    result, end = None, 0
    while opening := _OBJECT.search(stdout, end):
        end = opening.end()
        with suppress(ValueError, RecursionError):
            message, end = json.JSONDecoder().raw_decode(stdout, opening.start())
            if message.get("type") == "result":
                result = Result.model_validate(message)
    return result
