"""GitHub Actions: a step that Pulse dispatches, and the workflow files whose runs it watches."""

from typing import Annotated

from pydantic import AfterValidator, Field

from bot.spec.connectors import Feed, RemoteSpec, Secret, WatchSpec
from bot.spec.names import Name
from bot.spec.values import Line, Text, shaped

MOST_FILES = 20


def _no_secret(text: str) -> str:
    if "${" in text:
        raise ValueError("GitHub shows a run’s inputs; keep a secret in the repository’s own secrets.")
    return text


Repository = Annotated[Line, shaped(r"(?a)[\w-]+/(?!\.\.?$)[\w.-]+", "is not a repository; write owner/name")]
WorkflowFile = Annotated[
    Line, shaped(r"[^/\\]+\.ya?ml", "is not a workflow’s file; give its name alone, such as publish.yml")
]


class GitHubSpec(RemoteSpec):
    connector = "GitHub"
    usual_token = "${GITHUB_TOKEN}"
    takes_env = False

    repo: Repository = Field(description="the repository, such as acme/letter")
    workflow: WorkflowFile = Field(description="the workflow's file, such as publish.yml")
    ref: Line = "main"
    inputs: dict[Name, Annotated[Text, AfterValidator(_no_secret)]] = Field(default={})
    token: Secret | None = None

    def in_words(self) -> str:
        return f"{self.workflow} in {self.repo} on GitHub, at {self.ref}"

    @property
    def may_name_secrets(self) -> list[str]:
        return [self.token] if self.token else []

    @property
    def feed(self) -> Feed:
        return Feed(self.connector, self.repo.lower(), self.workflow)


class GitHubWatch(WatchSpec):
    connector = GitHubSpec.connector
    hook_events = "Workflow runs"

    repo: Repository = Field(description="the repository, such as acme/letter")
    workflows: dict[WorkflowFile, Name] = Field(default={}, max_length=MOST_FILES)
