"""GitHub Actions: a step that Pulse dispatches, and the workflow files whose runs it watches."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from bot.lib.validation_errors import FieldError
from bot.spec.names import Name
from bot.spec.values import Line, Section, Text, shaped

USUAL_TOKEN = "${GITHUB_TOKEN}"
MOST_FILES = 20


def _named_secret(text: str) -> str:
    # The value is not repeated, since it may be the secret itself.
    if not re.fullmatch(r"\$\{\w+\}", text):
        raise ValueError("a secret is never stored; write ${NAME}, and set NAME in the server’s .env.")
    return text


def _no_secret(text: str) -> str:
    if "${" in text:
        raise ValueError("GitHub shows a run’s inputs; keep a secret in the repository’s own secrets.")
    return text


Repository = Annotated[Line, shaped(r"(?a)[\w-]+/(?!\.\.?$)[\w.-]+", "is not a repository; write owner/name")]
WorkflowFile = Annotated[
    Line, shaped(r"[^/\\]+\.ya?ml", "is not a workflow’s file; give its name alone, such as publish.yml")
]
Secret = Annotated[str, AfterValidator(_named_secret)]


class GitHubSpec(Section):
    repo: Repository = Field(description="the repository, such as acme/letter")
    workflow: WorkflowFile = Field(description="the workflow's file, such as publish.yml")
    ref: Line = "main"
    inputs: dict[Name, Annotated[Text, AfterValidator(_no_secret)]] = Field(default={})
    token: Secret | None = None


class WatchSpec(Section):
    repo: Repository = Field(description="the repository, such as acme/letter")
    # Each file's route.
    workflows: dict[WorkflowFile, Name] = Field(default={}, max_length=MOST_FILES)
    branch: Line | None = None
    token: Secret | None = None
    hook_secret: Secret | None = None

    @model_validator(mode="after")
    def _can_hear(self) -> Self:
        if not (self.token or self.hook_secret):
            raise FieldError("Pulse could see no run; give a token, a hook_secret or both.", "repo")
        return self
