"""One noisy workflow leaves room for the others."""

import asyncio
import threading
from contextlib import contextmanager
from datetime import timedelta

import aiohttp
import pytest
from sqlalchemy import Engine, event
from sqlmodel import col, select

from bot.decisions.models import Question
from bot.decisions.questions import ask
from bot.memory.concerns import raise_bare
from bot.workflows.queries import named
from storage.tables import Author, Reading, TurnKind, Wakeup
from tests.limits.kit import READING, attempt, in_store


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0)


@contextmanager
def statements():
    seen = []

    def hear(_connection, _cursor, statement, *_):
        seen.append(statement)

    event.listen(Engine, "before_cursor_execute", hear)
    yield seen
    event.remove(Engine, "before_cursor_execute", hear)


def hourly(world, values):
    return [
        READING | {"value": value, "at": (world.now - timedelta(hours=len(values) - place)).isoformat()}
        for place, value in enumerate(values)
    ]


async def test_a_backlog_of_reports_puts_only_four_ahead_of_another_workflows(world):
    noisy, quiet = await world.goal(), await world.goal("quiet")
    services = world.pulse.services
    noisy_id, quiet_id = await services.database.read(
        lambda tx: (named(tx, "substack").id, named(tx, "quiet").id)
    )
    disk_is_back = threading.Event()
    slow_disk = asyncio.create_task(services.database.write(lambda _: disk_is_back.wait(60)))
    try:
        sent = [asyncio.create_task(attempt(noisy, "POST", "/v1/readings", READING)) for _ in range(60)]
        await until(lambda: services.limiter.wanting(f"database:{noisy_id}") == 60)
        sent.append(asyncio.create_task(attempt(quiet, "POST", "/v1/readings", READING)))
        await until(lambda: services.limiter.wanting(f"database:{quiet_id}"))
    finally:
        disk_is_back.set()
    await slow_disk

    assert {status for status, *_ in await asyncio.gather(*sent)} == {200}
    in_order = select(Reading.workflow_id).order_by(col(Reading.id))
    stored = await services.database.read(lambda tx: tx.exec(in_order).all())
    assert len(stored) == 61
    # Reports that share a batch may be stored in any order.
    assert stored.index(quiet_id) <= 4


async def test_a_workflow_holds_a_hundred_waits_and_no_more(world):
    noisy, quiet = await world.goal(), await world.goal("quiet")
    for each in (noisy, quiet):
        await each.ask(id="a", blocks="The issue")
    waits = f"waits:{await in_store(world, lambda _, goal: goal.id)}"
    headers = {"Authorization": f"Bearer {noisy.token}"}
    async with aiohttp.ClientSession(world.url, headers=headers) as crowd:
        held = [asyncio.create_task(crowd.get("/v1/decisions/a?wait=60")) for _ in range(100)]
        await until(lambda: world.pulse.services.limiter.wanting(waits) == 100)

        status, retry_after, text = await attempt(noisy, "GET", "/v1/decisions/a?wait=60")
        assert (status, retry_after, "100 waiting calls" in text) == (429, "10", True)
        assert (await quiet.get("/v1/decisions/a?wait=0.01"))["state"] == "open"
        await noisy.post("/v1/decisions/a/withdraw", {"reason": "Done"})
        assert {(await reply.json())["state"] for reply in await asyncio.gather(*held)} == {"withdrawn"}
    await noisy.get("/v1/decisions/a?wait=60")


async def test_a_long_list_is_not_looked_up_a_reading_at_a_time(world):
    letter = await world.goal()
    with statements() as seen:
        status, _, text = await attempt(letter, "POST", "/v1/readings", hourly(world, range(1_000, 2_000)))
    assert (status, '"stored":1000' in text) == (200, True)
    assert sum("reading" in each and not each.startswith("INSERT") for each in seen) < 50


async def test_a_long_list_of_corrections_is_not_looked_up_a_reading_at_a_time(world):
    letter = await world.goal()
    await letter.post("/v1/readings", hourly(world, [100] * 1_001))
    with statements() as seen:
        status, _, text = await attempt(letter, "POST", "/v1/readings", hourly(world, [101] * 1_001))
    assert (status, '"stored":1001' in text, "981 more" in text) == (200, True, True)
    assert sum("reading" in each for each in seen) < 50


async def test_long_lists_have_a_rate_of_their_own(stopped_world):
    world = stopped_world
    await world.start(pulse_rate_limit=200)
    letter = await world.goal()
    tries = [await attempt(letter, "POST", "/v1/readings", [READING] * 101) for _ in range(3)]
    assert [each[:2] for each in tries] == [(200, None), (200, None), (429, "30")]
    await letter.post("/v1/readings", [READING] * 100)
    assert (await letter.get("/v1/readings"))["total"] == 302


async def test_a_flood_of_questions_or_concerns_wakes_the_model_only_so_often(model, world):
    await world.goal()
    await world.goal("goalless", metrics={})

    def flood(tx, goal):
        for number in range(60):
            ask(tx, goal, Question(question=f"Send {number}?", options=["Yes"]), Author.WORKFLOW)
            raise_bare(tx, named(tx, "goalless"), f"Row {number} is empty", None, None)
        kinds = list(tx.exec(select(Wakeup.kind)))
        raise Counted(kinds.count(TurnKind.NEWS), kinds.count(TurnKind.QA))

    with pytest.raises(Counted) as counted:
        await in_store(world, flood)
    assert counted.value.args == (50, 10)


class Counted(Exception):
    """Undoes the flood, so that its turns need not be taken."""
