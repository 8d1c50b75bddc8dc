"""What a connector's part of workflow.yml tells the rest of Pulse, which names no service itself.

`jobs/connectors/__init__.py` says how to add a connector.
"""

from typing import Annotated, ClassVar, NamedTuple, Self, TypeVar, get_args

from pydantic import model_validator

from bot.lib.validation_errors import FieldError
from bot.spec.values import Line, Section, secret_shaped

_NAME_IT = "a secret is never stored; write ${NAME}, and set NAME in the server’s .env."
Secret = Annotated[str, secret_shaped(r"\$\{\w+\}", _NAME_IT)]


class Feed(NamedTuple):
    """A list of runs that Pulse can ask a service for: those of one workflow file."""

    connector: str
    # In lower case.
    repo: str
    file: str


class RemoteSpec(Section):
    """How a step starts on another service."""

    # The service's name, as people write it. In lower case, it is the key in workflow.yml.
    connector: ClassVar[str]
    # The secret to use where workflow.yml names none. A spec that has one also has a `token` field.
    usual_token: ClassVar[str] = ""
    takes_env: ClassVar[bool] = True

    def in_words(self) -> str:
        """What the step starts, for a card. It gives no credential away."""
        raise NotImplementedError

    @property
    def may_name_secrets(self) -> list[str]:
        """Its settings in which `${NAME}` stands for a secret."""
        return []

    @property
    def feed(self) -> Feed | None:
        """Where Pulse asks how the step went. With none, the service must report to Pulse."""
        return None


class WatchSpec(Section):
    """The runs on another service that count as the workflow's, whoever starts them."""

    connector: ClassVar[str]
    # What the service calls the events that its hook must send.
    hook_events: ClassVar[str]

    repo: str
    # Each file's route.
    workflows: dict[str, str]
    branch: Line | None = None
    token: Secret | None = None
    hook_secret: Secret | None = None

    @property
    def routes(self) -> dict[Feed, str]:
        return {Feed(self.connector, self.repo.lower(), file): to for file, to in self.workflows.items()}

    @model_validator(mode="after")
    def _can_hear(self) -> Self:
        if not (self.token or self.hook_secret):
            raise FieldError("Pulse could see no run; give a token, a hook_secret or both.", "repo")
        return self


Part = TypeVar("Part", RemoteSpec, WatchSpec)


def parts_of(model: type[Section], base: type[Part]) -> dict[str, type[Part]]:
    """The keys of a model that belong to connectors, each with its own model."""
    return {
        key: part
        for key, field in model.model_fields.items()
        for part in get_args(field.annotation)
        if isinstance(part, type) and issubclass(part, base)
    }
