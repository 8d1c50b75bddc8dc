"""The list of connectors, and the two calls that Pulse makes through them: a step's start, and a poll."""

from typing import Any

from pydantic import ValidationError
from sqlmodel import Session

from bot.execution.connectors import remote_steps
from bot.runs import polls
from bot.runs.step_orders import StepOrder
from bot.spec.connectors import RemoteSpec
from jobs.commands.environment import require_secrets
from jobs.connectors import github, http, webhook
from jobs.connectors.interface import Connector
from jobs.services import Services
from pulse.errors import Refusal

CONNECTORS: list[Connector[Any]] = [
    github.CONNECTOR,
    webhook.CONNECTOR,
]
HOOKS = {each.spec.connector: each.hook for each in CONNECTORS if each.hook}
_BY_SPEC = {each.spec: each for each in CONNECTORS}
_POLLS = {each.spec.connector: each.poll for each in CONNECTORS if each.poll}


async def start(services: Services, order: StepOrder, remote: RemoteSpec) -> None:
    """Starts a step on another service. A start is sent once, whatever comes of it."""
    connector = _BY_SPEC[type(remote)]
    confirmed, refusal, remote_run = False, None, None
    try:
        require_secrets(order.still_to_run)
        remote_run, confirmed = await connector.start(services, order, remote), True
    except Refusal as refused:
        refusal = str(refused)
    except http.NoReply as silence:
        refusal = None if silence.maybe_arrived else f"I could not call {connector.called}: {silence}"

    def keep(tx: Session) -> None:
        remote_step = remote_steps.sent(tx, order, remote_run, confirmed=confirmed, refusal=refusal)
        if connector.replied:
            connector.replied(tx, remote_step)

    await services.database.write(keep)


async def poll(services: Services, poll_id: int) -> None:
    write = services.database.write
    if not (due := await write(polls.begin, poll_id)):
        return
    try:
        await _POLLS[due.connector](services, due)
    except Refusal as refusal:
        await write(polls.failed, poll_id, str(refusal), lasting=True)
    except http.NoReply as silence:
        await write(polls.failed, poll_id, f"for an hour or more {silence}.", lasting=False)
    except ValidationError:
        await write(polls.failed, poll_id, "for an hour or more its replies made no sense.", lasting=False)
