"""What the tests of the API share."""

import re


async def send(letter, method, path, data=None, **headers):
    """The body goes exactly as given. Gives the status and the JSON that came back."""
    headers = {"Authorization": f"Bearer {letter.token}"} | headers
    async with letter.world.http.request(method, path, data=data, headers=headers) as reply:
        return reply.status, await reply.json()


async def runs(letter):
    return (await letter.get("/v1/runs"))["runs"]


async def readings(letter):
    return (await letter.get("/v1/readings"))["readings"]


async def assert_nothing_stored(letter):
    assert await runs(letter) == await readings(letter) == []
    assert (await letter.get("/v1/context"))["memory"].endswith("## Waiting on the owner\n")


def assert_one_sentence(error, *naming):
    assert all(words in error for words in naming), error
    assert re.fullmatch(r"[^\n]{20,300}[.?]", error), error
    assert not re.search(r"pydantic|Traceback|Input should|None\b", error), error
