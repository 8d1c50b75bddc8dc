"""Starts a step on another service. A start is sent once, whatever comes of it."""

import secrets

from sqlmodel import Session
from yarl import URL

from bot.execution.connectors import github, remote_steps
from bot.lib import clock
from bot.runs.step_orders import StepOrder
from jobs.commands.environment import require_secrets, with_secrets
from jobs.connectors import http
from jobs.connectors.github import dispatch
from jobs.services import Services
from pulse.errors import Refusal
from storage.tables import Workflow


async def start_elsewhere(services: Services, workflow_id: int, order: StepOrder) -> None:
    confirmed, refusal, run_id = False, None, None
    try:
        require_secrets(order.still_to_run)
        if order.step.github:
            run_id = await dispatch(services.settings, order.step.github)
        else:
            await _post(services, workflow_id, order)
        confirmed = True
    except Refusal as refused:
        refusal = str(refused)
    except http.NoReply as silence:
        far_side = "GitHub" if order.step.github else "its webhook"
        refusal = None if silence.maybe_arrived else f"I could not call {far_side}: {silence}"

    def keep(tx: Session) -> None:
        remote_step = remote_steps.sent(tx, order, confirmed=confirmed, refusal=refusal)
        if order.step.github:
            github.replied(tx, remote_step, order.step.github.repo, run_id)

    await services.database.write(keep)


async def _post(services: Services, workflow_id: int, order: StepOrder) -> None:
    workflow = await services.database.read(lambda tx: tx.get_one(Workflow, workflow_id))
    body = {
        "type": "step.start",
        "timestamp": clock.now().isoformat(),
        "workflow": workflow.slug,
        "route": order.route,
        "run": order.run,
        "step": order.name,
        "pulse_url": services.settings.url,
        "token": order.token,
        "timeout_seconds": int(order.time_limit.total_seconds()),
        "env": {name: with_secrets(value) for name, value in order.step.env.items()},
        "learned": order.learned,
    }
    headers = {name: with_secrets(value).strip() for name, value in order.step.headers.items()}
    message_id = f"msg_{secrets.token_hex(12)}"
    status = await http.post_signed(_address(order), workflow.signing_secret, message_id, body, headers)
    if not http.is_success(status):
        raise Refusal(f"its webhook did not take it: {http.answered(status)}")


def _address(order: StepOrder) -> URL:
    invalid = Refusal("its webhook is not a web address; it must start with https:// or http://")
    try:
        url = URL(with_secrets(order.step.webhook or "").strip())
    except ValueError:
        raise invalid from None
    if url.scheme not in ("http", "https") or not url.host:
        raise invalid
    return url
