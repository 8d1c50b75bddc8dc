"""The preset that starts Claude Code, headless, as the Builder."""

from pydantic import BaseModel, Field, ValidationError

from storage.tables import ErrandKind

READING = "Read,Grep,Glob"
MOST_TURNS = 50
MOST_USD = 3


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


def command(kind: ErrandKind) -> list[str]:
    """It has no shell, no web and no MCP server, so it can neither run nor send. A question cannot write."""
    may_edit = kind is ErrandKind.FIX
    return [
        *("claude", "-p", "--output-format", "json"),
        *("--tools", f"{READING},Edit,Write" if may_edit else READING),
        *("--permission-mode", "acceptEdits" if may_edit else "dontAsk"),
        *("--disallowedTools", "mcp__*", "Read(.env)", "Edit(.env)", "Edit(soul.md)", "--strict-mcp-config"),
        # A hook in the folder's own settings would be a shell that an earlier fix could have written.
        *("--setting-sources", "user"),
        *("--max-turns", str(MOST_TURNS), "--max-budget-usd", str(MOST_USD)),
    ]


def result_in(stdout: str) -> Result | None:
    try:
        return Result.model_validate_json(stdout)
    except ValidationError:
        return None
