"""Calls a decision's callback until it is taken."""

import random
from http import HTTPStatus

from yarl import URL

from bot.config import callback_urls
from bot.decisions import callback_delivery
from jobs.connectors import http
from jobs.queue import backoff
from jobs.services import Services
from pulse.errors import Refusal


async def call(services: Services, callback_id: int) -> None:
    write = services.database.write
    if not (letter := await write(callback_delivery.begin, callback_id)):
        return
    unsure, final = False, False
    try:
        callback_urls.require_allowed(letter.url, services.settings.pulse_callbacks)
        as_given = URL(letter.url, encoded=True)
        status = await http.post_signed(as_given, letter.signing_secret, letter.message_id, letter.body, {})
        if http.is_success(status):
            await write(callback_delivery.taken, letter)
            return
        # Any other refusal may pass: n8n gives 409 until its execution has begun to wait.
        cause, final = http.answered(status), status == HTTPStatus.GONE
    except Refusal:
        cause, final = "its address is no longer one that I may call", True
    except http.NoReply as silence:
        cause, unsure = str(silence), silence.maybe_arrived
    # Callbacks that failed together do not all come back together.
    again_in = None if final else backoff(letter.tries) * random.uniform(0.8, 1)
    await write(callback_delivery.not_taken, letter, cause, unsure=unsure, again_in=again_in)
