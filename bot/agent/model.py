"""One request to the Messages API, with every failure sorted by what to do about it."""

import asyncio
from contextlib import suppress
from typing import Any

import anthropic
import httpx2
from anthropic.types import Usage

from bot.config.settings import Settings
from bot.lib.phrases import one_line
from bot.spec.bodies import cleaned
from bot.wakeups.meter import Tokens
from bot.wakeups.model_calls import MOST_SECONDS, Busy, Down, Json, Refused, Reply, Request, Silent, Unbound

# Mostly room for thinking, which counts against it. Only what is used is paid for.
MOST_OUTPUT = 32_000
CONNECT_SECONDS = 5
CACHED: Any = {"type": "ephemeral"}
MENDS = {
    401: "Anthropic refuses ANTHROPIC_API_KEY; replace it.",
    402: "The Anthropic account is out of credit, or at its spending limit; see to its billing.",
    403: "ANTHROPIC_API_KEY may not use this model; check the key, or change PULSE_MODEL.",
    404: "Anthropic knows no such model; check PULSE_MODEL and ANTHROPIC_BASE_URL.",
}
WORKSPACE_HEADER = "anthropic-workspace-id"
WORKSPACE_MEND = (
    "Anthropic needs the id of the workspace that the key acts in; set or correct ANTHROPIC_WORKSPACE_ID."
)
# An error in mid-stream comes with status 200, so only its type says what it is.
STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
# An account that cannot pay may get a 400 or a 429 too. These are in that error's code or its message.
ABOUT_BILLING = ("spend_limit", "billing", "organization_on_hold", "credit balance", "usage limit")
# The SDK raises the built-in ones of these for a stream that is empty, out of order or not JSON.
BROKEN = (anthropic.APIError, httpx2.HTTPError, AssertionError, RuntimeError, ValueError)


class Model:
    def __init__(self, settings: Settings) -> None:
        self._name = settings.pulse_model
        self._patience = settings.pulse_model_timeout.total_seconds()
        workspace = settings.anthropic_workspace_id
        self._client = anthropic.AsyncAnthropic(
            api_key=settings.anthropic_api_key.get_secret_value() if settings.anthropic_api_key else None,
            base_url=settings.anthropic_base_url,
            default_headers={WORKSPACE_HEADER: workspace} if workspace else None,
            # The SDK would wait out a Retry-After of any length in memory. The queue waits on disk.
            max_retries=0,
            # This is for each read, so a long reply that keeps coming is not taken for silence.
            timeout=httpx2.Timeout(self._patience, connect=CONNECT_SECONDS),
        )

    async def ask(self, request: Request) -> Reply:
        # The mark after the instructions lets every goal share one cached copy of them and the tools.
        system: Any = [{"type": "text", "text": request.system, "cache_control": CACHED}]
        streaming = self._client.messages.stream(
            model=self._name,
            max_tokens=MOST_OUTPUT,
            system=system,
            tools=request.tools or anthropic.omit,
            messages=request.messages,
            cache_control=CACHED,
        )
        used = None
        try:
            async with asyncio.timeout(max(self._patience, MOST_SECONDS)), streaming as stream:
                async for _ in stream:
                    used = _tokens(stream.current_message_snapshot.usage)
                message = await stream.get_final_message()
        except anthropic.APIStatusError as error:
            raise _with_words(_sorted(error, used), error) from None
        except (TimeoutError, anthropic.APITimeoutError):
            raise Silent("The model went silent.", used=used) from None
        except BROKEN as error:
            down = Down(f"The model cannot be reached ({type(error).__name__}).", used=used)
            raise _with_words(down, error) from None
        if message.stop_reason is None:
            raise Down("The model’s reply broke off.", used=used)
        content = [_as_sent(block.to_dict(mode="json")) for block in message.content]
        return Reply(content, message.stop_reason, _tokens(message.usage))

    async def check(self, patience: float) -> str:
        """Gives the model's name, for the doctor. It is free, so it cannot tell if there is credit."""
        try:
            known = await self._client.with_options(timeout=patience).models.retrieve(self._name)
        except anthropic.APIStatusError as error:
            raise _sorted(error) from None
        except BROKEN:
            raise Down("The model cannot be reached; check the network and ANTHROPIC_BASE_URL.") from None
        if not (name := getattr(known, "id", None)):
            raise Refused("What answers at ANTHROPIC_BASE_URL is not Anthropic’s API; check that address.")
        return str(name)

    async def close(self) -> None:
        await self._client.close()


def _tokens(usage: Usage) -> Tokens:
    written, read = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
    return Tokens(usage.input_tokens, written, read, usage.output_tokens)


def _as_sent(block: Json) -> Json:
    """The streaming helper adds fields of its own, which the API does not take back."""
    return {name: value for name, value in block.items() if name != "parsed_output" and value is not None}


def _with_words(failure: Exception, error: Exception) -> Exception:
    """Notes what the service or the network said, for the doctor. It may quote a secret, so mask it."""
    if isinstance(error, anthropic.APIStatusError):
        request = f" (request {error.request_id})" if error.request_id else ""
        failure.add_note(f"{error.status_code} {error.type}: {_reason(error)}{request}")
    else:
        failure.add_note(str(error.__cause__ or "") or str(error) or type(error).__name__)
    return failure


def _sorted(error: anthropic.APIStatusError, used: Tokens | None = None) -> Exception:
    status = error.status_code
    if status == 200:
        status = STATUS_OF_TYPE.get(error.type or "", 500)
    words = f"{error.error_code} {error.message}".lower()
    if status < 500 and any(sign in words for sign in ABOUT_BILLING):
        status = 402
    if status < 500 and WORKSPACE_HEADER in words:
        return Down(WORKSPACE_MEND, needs_an_admin=True)
    if status in MENDS:
        return Down(MENDS[status], needs_an_admin=True)
    wait = _retry_after(error)
    if status in (429, 529):
        return Busy("The model is overloaded, or its quota is used up.", retry_after=wait, used=used)
    if status in (408, 409) or status >= 500:
        return Down(f"Anthropic’s API failed, with status {status}.", retry_after=wait, used=used)
    refusal = f"Anthropic refused the request ({status}: {one_line(cleaned(_reason(error)), 300)})."
    unbound = status == 400 and ("different conversation" in words or "signature" in words)
    return Unbound(refusal) if unbound else Refused(refusal)


def _reason(error: anthropic.APIStatusError) -> str:
    """The error's message without the request's id, which would make each refusal look like a new one."""
    match error.body:
        case {"error": {"message": str(message)}}:
            return message
    return error.message


def _retry_after(error: anthropic.APIStatusError) -> int:
    with suppress(ValueError, OverflowError):
        return round(float(error.response.headers.get("retry-after", "")))
    return 0
