"""What the tests of limits share."""

import json

from bot.workflows.queries import named

MCP = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
READING = {"metric": "subscribers", "value": 5}


async def attempt(letter, method, path, body=None, **headers):
    """Waits for nothing that follows. Gives the status, Retry-After and the text."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    headers = {"Authorization": f"Bearer {letter.token}"} | headers
    async with letter.world.http.request(method, path, data=data, headers=headers) as reply:
        return reply.status, reply.headers.get("Retry-After"), await reply.text()


def tool_call(name, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }


async def in_store(world, work):
    """For the long way up to a limit, in one transaction."""
    return await world.pulse.services.database.write(lambda tx: work(tx, named(tx, "substack")))
