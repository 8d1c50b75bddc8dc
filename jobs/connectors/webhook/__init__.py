"""The webhook connector: a step starts with a signed POST, and its service reports the end to Pulse."""

import secrets

from bot.lib import clock
from bot.runs.step_orders import StepOrder
from bot.spec.webhook import WebhookSpec
from bot.workflows.queries import named
from jobs.commands.environment import with_secrets
from jobs.connectors import http
from jobs.connectors.interface import Connector
from jobs.services import Services
from pulse.errors import Refusal


async def _post(services: Services, order: StepOrder, webhook: WebhookSpec) -> None:
    workflow = await services.database.read(named, order.spec.slug)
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
    } | ({"draft": order.draft} if order.draft else {})
    headers = {name: with_secrets(value).strip() for name, value in webhook.headers.items()}
    message_id = f"msg_{secrets.token_hex(12)}"
    url = http.web_address(with_secrets(webhook.address), "its webhook")
    status = await http.post_signed(url, workflow.signing_secret, message_id, body, headers)
    if not http.is_success(status):
        raise Refusal(f"its webhook did not take it: {http.answered(status)}")


CONNECTOR = Connector(WebhookSpec, "its webhook", _post)
