"""Calls a decision's callback until it is taken."""

from http import HTTPStatus

from yarl import URL

from bot.config import callback_urls
from bot.decisions import callback_delivery
from jobs.connectors import http
from jobs.services import Services
from pulse.errors import Refusal


async def call(services: Services, callback_id: int) -> None:
    write = services.database.write
    if not (request := await write(callback_delivery.begin, callback_id)):
        return
    unsure, final = False, False
    try:
        callback_urls.require_allowed(request.url, services.settings.pulse_callbacks)
        as_given = URL(request.url, encoded=True)
        status = await http.post_signed(
            as_given, request.signing_secret, request.message_id, request.body, {}
        )
        if http.is_success(status):
            await write(callback_delivery.taken, request)
            return
        # Any other refusal may pass: n8n gives 409 until its execution has begun to wait.
        cause, final = http.answered(status), status == HTTPStatus.GONE
    except Refusal:
        cause, final = "its address is no longer one that I may call", True
    except http.NoReply as silence:
        cause, unsure = str(silence), silence.maybe_arrived
    await write(callback_delivery.not_taken, request, cause, unsure=unsure, final=final)
