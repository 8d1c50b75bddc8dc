"""Steps and the Builder. Whether their names refer to anything is the plan review's question."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from bot.lib.durations import Duration
from bot.lib.validation_errors import FieldError, either
from bot.spec.connectors import RemoteSpec, parts_of
from bot.spec.github import GitHubSpec
from bot.spec.names import Name
from bot.spec.values import ANY_CASE, BRACKETS_OPTIONAL, Line, Section, Text, shaped
from bot.spec.webhook import Address, HeaderName, WebhookSpec


def _not_a_shell_line(command: object) -> object:
    if isinstance(command, str):
        raise ValueError("no shell splits a command; write it as a list, such as [python, measure.py].")
    return command


def _switch_or_reason(value: object) -> object:
    switches = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    return switches.get(value.lower(), value) if isinstance(value, str) else value


Command = Annotated[list[Text], Field(min_length=1), BeforeValidator(_not_a_shell_line)]
Names = Annotated[list[Name], BRACKETS_OPTIONAL]
Lines = Annotated[list[Line], BRACKETS_OPTIONAL]
VariableName = Annotated[
    Line, shaped(r"[A-Za-z_][A-Za-z0-9_]*", "cannot name a variable; use letters, digits and _")
]


class Effect(StrEnum):
    RUN = "run"
    OUTWARD = "outward"
    SPEND = "spend"
    IRREVERSIBLE = "irreversible"


class StepSpec(Section):
    command: Command | None = None
    webhook: Address | None = None
    headers: dict[HeaderName, Line] = Field(default={})
    github: GitHubSpec | None = None
    # An effect that nobody declared must not run unasked.
    effect: Annotated[Effect, ANY_CASE] = Effect.OUTWARD
    measures: Names = Field(default=[])
    produces: Lines = Field(default=[])
    needs: Lines = Field(default=[])
    learn: Text = ""
    knowledge: Text = ""
    knowledge_access: Annotated[Literal["read", "write", "off"], ANY_CASE] | None = None
    lock_learnings: Annotated[bool | Text, either(bool, bool, Text), BeforeValidator(_switch_or_reason)] = (
        False
    )
    timeout: Duration | None = None
    env: dict[VariableName, Text] = Field(default={})
    # It publishes a draft that people have approved. While off it shows in no fingerprint.
    draft: bool = Field(default=False, repr=False, exclude_if=lambda takes_one: not takes_one)

    @property
    def remote(self) -> RemoteSpec | None:
        """How it starts, if that is on another service."""
        if self.webhook:
            return WebhookSpec(address=self.webhook, headers=self.headers)
        return next((remote for key in REMOTES if (remote := getattr(self, key))), None)

    @property
    def startable(self) -> bool:
        return bool(self.command or self.remote)

    @property
    def may_name_secrets(self) -> list[str]:
        remote = self.remote
        return [*(self.command or ()), *self.env.values(), *(remote.may_name_secrets if remote else ())]

    @model_validator(mode="after")
    def _starts_one_way(self) -> Self:
        ways = [key for key in ("command", *CONNECTOR_KEYS) if getattr(self, key)]
        if len(ways) > 1:
            raise FieldError(f"a step starts in one way; remove either {ways[0]} or {ways[1]}.", ways[1])
        if self.headers and not self.webhook:
            raise FieldError("only a webhook has headers; add one, or remove them.", "headers")
        if self.env and (remote := self.remote) and not remote.takes_env:
            mend = f"give them as inputs, under {ways[0]}"
            raise FieldError(f"{remote.connector} takes no variables; {mend}.", "env")
        if self.draft and (remote := self.remote) and not remote.takes_env:
            raise FieldError(
                f"{remote.connector} cannot be handed a draft; use a command or a webhook.", "draft"
            )
        return self


REMOTES = parts_of(StepSpec, RemoteSpec)
CONNECTOR_KEYS = ("webhook", *REMOTES)
USUAL_TOKENS = " ".join(remote.usual_token for remote in REMOTES.values())


class BuilderSpec(Section):
    preset: Annotated[Literal["claude-code"], ANY_CASE] | None = None
    command: Command | None = None
    timeout: Duration | None = None
    env: dict[VariableName, Text] = Field(default={})

    @model_validator(mode="after")
    def _is_preset_or_command(self) -> Self:
        if (self.preset is None) == (self.command is None):
            raise ValueError("a Builder starts in one way; give either a preset (claude-code) or a command.")
        return self
