"""One request to the Messages API, with every failure sorted by what to do about it."""

import asyncio
from typing import Any

import anthropic
import httpx2

from bot.agent.exchange import Down, Json, Refused, Reply, Request, Silent, Unbound
from bot.agent.meter import Tokens
from bot.settings import Settings

# Thinking counts against this too.
MOST_OUTPUT = 8_000
CACHED: Any = {"type": "ephemeral"}
MENDS = {
    401: "Anthropic refuses ANTHROPIC_API_KEY; replace it.",
    402: "The Anthropic account is out of credit; top it up.",
    403: "ANTHROPIC_API_KEY may not use this model; check the key, or change PULSE_MODEL.",
    404: "Anthropic knows no such model; check PULSE_MODEL and ANTHROPIC_BASE_URL.",
}


class Model:
    def __init__(self, settings: Settings) -> None:
        self._name, self._patience = settings.pulse_model, settings.pulse_model_timeout.total_seconds()
        self._client = anthropic.AsyncAnthropic(
            api_key=settings.anthropic_api_key.get_secret_value() if settings.anthropic_api_key else None,
            base_url=settings.anthropic_base_url,
            # The SDK would wait out a Retry-After of any length in memory. The queue waits on disk.
            max_retries=0,
            timeout=self._patience + 10,
        )

    async def ask(self, request: Request) -> Reply:
        # The mark after the instructions lets every goal share one cached copy of them and the tools.
        system: Any = [{"type": "text", "text": request.system, "cache_control": CACHED}]
        try:
            async with (
                asyncio.timeout(self._patience),
                self._client.messages.stream(
                    model=self._name,
                    max_tokens=MOST_OUTPUT,
                    system=system,
                    tools=request.tools,
                    messages=request.messages,
                    cache_control=CACHED,
                ) as stream,
            ):
                message = await stream.get_final_message()
        except TimeoutError:
            raise Silent("The model went silent.") from None
        except (anthropic.APIConnectionError, httpx2.HTTPError):
            raise Down("The model cannot be reached.") from None
        except anthropic.APIStatusError as error:
            raise _sorted(error) from None
        if message.stop_reason is None:
            raise Down("The model’s reply broke off.")
        usage = message.usage
        tokens = Tokens(
            usage.input_tokens,
            usage.cache_creation_input_tokens or 0,
            usage.cache_read_input_tokens or 0,
            usage.output_tokens,
        )
        return Reply(
            [_as_sent(block.to_dict(mode="json")) for block in message.content], message.stop_reason, tokens
        )

    async def check(self) -> str:
        """For the doctor. It costs nothing."""
        try:
            return (await self._client.with_options(timeout=2).models.retrieve(self._name)).id
        except anthropic.APIConnectionError:
            raise Down("The model cannot be reached; check the network and ANTHROPIC_BASE_URL.") from None
        except anthropic.APIStatusError as error:
            raise _sorted(error) from None

    async def close(self) -> None:
        await self._client.close()


def _as_sent(block: Json) -> Json:
    """The streaming helper adds fields of its own, which the API does not take back."""
    return {name: value for name, value in block.items() if name != "parsed_output" and value is not None}


def _sorted(error: anthropic.APIStatusError) -> Exception:
    status, words = error.status_code, error.message.lower()
    if status in MENDS or "credit balance" in words or "usage limit" in words:
        return Down(MENDS.get(status, MENDS[402]), needs_an_admin=True)
    if status == 400 and ("different conversation" in words or "signature" in words):
        return Unbound()
    # An overload in mid-stream comes with status 200.
    if status in (200, 408, 409, 429) or status >= 500:
        wait = error.response.headers.get("retry-after", "")
        return Down(
            "The model is overloaded, or its quota is used up.",
            retry_after=int(wait) if wait.isdecimal() else 0,
        )
    return Refused(f"Anthropic refused the request ({status}: {error.message[:300]})")
