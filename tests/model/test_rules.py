"""The stand-in refuses what the API refuses, as seen through the real SDK."""

import anthropic
import pytest

from bot.wakeups.prompt_files import prompt
from tests.model.scripts import call
from tests.model.server import Model

TOOL = {"name": "read", "description": "Reads.", "input_schema": {"type": "object"}}


def text(role, words):
    return {"role": role, "content": [{"type": "text", "text": words}]}


@pytest.fixture
async def client():
    model = Model()
    model.otherwise = call("read")
    await model.start()
    async with anthropic.AsyncAnthropic(api_key=model.key, base_url=model.url, max_retries=0) as client:
        yield client
    await model.stop()


async def send(client, body):
    async with client.messages.stream(**body) as stream:
        return await stream.get_final_message()


@pytest.fixture
async def body(client):
    """A second request, which answers the call in the first reply."""
    body = {"model": "any", "max_tokens": 100, "tools": [TOOL], "system": [{"type": "text", "text": "Hold."}]}
    opening = text("user", f"Now.\n{prompt('talk')}")
    reply = await send(client, body | {"messages": [opening]})
    said = {"role": "assistant", "content": [block.to_dict(mode="json") for block in reply.content]}
    result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": "Read."}
    return body | {"messages": [opening, said, {"role": "user", "content": [result]}]}


async def test_a_history_that_was_only_added_to_is_taken(client, body):
    assert (await send(client, body)).stop_reason == "tool_use"


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({"system": [{"type": "text", "text": "Reworded."}]}, "bound to a different conversation"),
        ({"tools": [TOOL | {"description": "Reworded."}]}, "bound to a different conversation"),
        ({"tool_choice": {"type": "any"}}, "forced tool use"),
        ({"thinking": {"type": "disabled"}}, "only adaptive"),
        ({"extra_body": {"temperature": 0}}, "temperature"),
    ],
)
async def test_settings_that_the_api_refuses(client, body, change, refusal):
    with pytest.raises(anthropic.BadRequestError, match=refusal):
        await send(client, body | change)


@pytest.mark.parametrize(
    ("where", "messages", "refusal"),
    [
        (slice(0, 1), [text("user", "Trimmed.")], "bound to a different conversation"),
        (slice(2, 3), [text("user", "No result.")], "each tool_use needs one tool_result"),
        (slice(3, 3), [text("assistant", "Prefilled")], "prefill"),
        (slice(3, 3), [text("user", " ")], "must not be empty"),
    ],
)
async def test_histories_that_the_api_refuses(client, body, where, messages, refusal):
    body["messages"][where] = messages
    with pytest.raises(anthropic.BadRequestError, match=refusal):
        await send(client, body)


async def test_a_wrong_key_is_refused(client, body):
    with pytest.raises(anthropic.AuthenticationError):
        await send(client.with_options(api_key="wrong"), body)
