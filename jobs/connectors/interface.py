"""What a connector's folder gives Pulse."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from sqlmodel import Session

from bot.runs.step_orders import StepOrder
from bot.spec.connectors import RemoteSpec
from jobs.services import Services
from storage.tables import Workflow
from storage.tables.connectors import Poll, RemoteStep

Spec = TypeVar("Spec", bound=RemoteSpec)
Event = TypeVar("Event", bound=BaseModel)


@dataclass(frozen=True)
class Hook(Generic[Event]):
    """How a service posts its runs to /hooks/KEY/SLUG."""

    signature_header: str
    # The signature that a body must have, given the watch's `hook_secret`.
    sign: Callable[[str, bytes], str]
    # The header that names the kind of event, and the one kind that is recorded.
    kind_header: str
    kind: str
    event: type[Event]
    # Stores an event. False if it is nothing to this workflow.
    hear: Callable[[Session, Workflow, Event], bool]


@dataclass(frozen=True)
class Connector(Generic[Spec]):
    """A service's calls. They raise `Refusal` for what the owner must mend, `NoReply` for what may pass."""

    spec: type[Spec]
    # What a failed call is said to have been made to.
    called: str
    # Starts a step, and gives the service's number for the run if it says.
    start: Callable[[Services, StepOrder, Spec], Awaitable[int | None]]
    # Follows in the transaction that stores what came of the start.
    replied: Callable[[Session, RemoteStep], None] | None = None
    # Reads a feed's runs, and ends with `polls.succeeded`.
    poll: Callable[[Services, Poll], Awaitable[None]] | None = None
    hook: Hook[Any] | None = None
