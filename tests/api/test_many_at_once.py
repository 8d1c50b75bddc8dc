"""Reports that arrive together, and goals that fall due together, fare as they would alone."""

import asyncio
import threading
import uuid
from datetime import timedelta

from bot.alarms.ledger import forget_route
from tests.api.kit import runs
from tests.api.test_ping import ping
from tests.limits.kit import READING, attempt, in_store
from tests.limits.test_neighbours import until
from tests.storage.kit import sql
from tests.world import ANA, BEN


async def together(letter, *endings):
    replies = await asyncio.gather(*(ping(letter, ending) for ending in endings))
    await letter.world.settle()
    return [status for status, _ in replies]


async def test_each_ping_of_a_flood_is_one_run(letter):
    await ping(letter)
    assert await together(letter, *[""] * 40) == [200] * 40
    assert (await letter.get("/v1/runs"))["total"] == 41


async def test_a_flood_of_retries_is_one_run_for_each_id(letter):
    await ping(letter)
    ids = [str(uuid.UUID(int=number)) for number in range(1, 6)]
    await together(letter, *(f"{signal}?rid={id}" for id in ids for signal in ("/start", "", "/start", "")))
    named = {run["id"]: run["status"] for run in await runs(letter) if run["id"] in ids}
    assert named == dict.fromkeys(ids, "succeeded")
    assert (await letter.get("/v1/runs"))["total"] == 6


async def test_a_ping_for_a_damaged_goal_fails_alone(world, letter, caplog):
    other = await world.goal("blog")
    await asyncio.gather(ping(letter), ping(other))
    await world.settle()
    sql(world.store, "UPDATE workflow SET spec = 'damaged' WHERE slug = 'blog'")
    replies = await asyncio.gather(*(ping(each) for each in (letter, other) * 5))
    assert [status for status, _ in replies] == [200, 503] * 5
    assert (await letter.get("/v1/runs"))["total"] == 6
    caplog.get_records("call").clear()


async def test_a_replaced_ping_url_stops_working_at_once(world, letter):
    await together(letter, "", "")
    await world.command(f"transfer substack <@{BEN}>")
    assert await together(letter, "", "") == [404, 404]
    assert (await ping(letter, "/nonsense"))[0] == 404


async def test_a_routine_start_still_brings_its_own_deadline_forward(world):
    letter = await world.goal(stuck_after="90s")
    await together(letter, "")
    await world.wait(minutes=1)
    await together(letter, "/start")
    await world.wait(seconds=89, step=timedelta(seconds=10))
    assert world.news() == []
    await world.wait(seconds=2)
    [alarm] = world.news()
    assert "is stuck" in alarm.shown


async def test_goals_that_fall_due_together_each_get_one_message_whatever_one_of_them_suffers(world):
    slugs = [f"goal{number}" for number in range(8)]
    for number, slug in enumerate(slugs):
        owner = (ANA, BEN)[number % 2]
        await world.goal(
            slug, owner=owner, collaborators=[], no_run_after="1h", metrics={"n": {"fresh_for": "1h"}}
        )
    sql(world.store, "UPDATE workflow SET spec = 'damaged' WHERE slug = 'goal2'")
    await world.wait(minutes=61)
    told = {user: world.news(user) for user in (ANA, BEN)}
    assert [len(each) for each in told.values()] == [3, 4]
    for number in (0, 1, 3, 4, 5, 6, 7):
        [message] = [each for each in told[(ANA, BEN)[number % 2]] if f"Goal{number}" in each.shown]
        assert "has gone quiet" in message.shown and "no reading of n" in message.shown


async def behind_a_slow_disk(world, *requests):
    """Sends them in order while the writer is busy, so that all but the first are one batch."""
    services, disk_is_back = world.pulse.services, threading.Event()
    id = await in_store(world, lambda _, goal: goal.id)
    slow_disk = asyncio.create_task(services.database.write(lambda _: disk_is_back.wait(60)))
    sent = []
    try:
        for request in requests:
            sent.append(asyncio.create_task(request))
            await until(
                lambda: (
                    sum(services.limiter.wanting(f"{each}:{id}") for each in ("pings", "database"))
                    == len(sent)
                )
            )
    finally:
        disk_is_back.set()
    await slow_disk
    replies = await asyncio.gather(*sent)
    await world.settle()
    return replies


async def test_pings_of_one_batch_pair_up_and_each_gets_its_own_reply(world, letter):
    endings = (
        "",
        "/start",
        "/fail",
        "?metric=subscribers:5",
        "?metric=subscriber:6",
        "/start?route=new",
        "?route=new",
    )
    replies = await behind_a_slow_disk(world, *(ping(letter, ending) for ending in endings))
    assert ["left out" in text for _, text in replies] == [False] * 4 + [True] + [False] * 2
    stored = [(run["route"], run["status"], bool(run["warnings"])) for run in reversed(await runs(letter))]
    assert stored == [
        (None, "succeeded", False),
        (None, "failed", False),
        (None, "succeeded", False),
        (None, "succeeded", True),
        ("new", "succeeded", False),
    ]
    assert (await letter.status())["value"] == 5
    [alarm] = world.news()
    assert "fail" in alarm.shown


async def test_a_refused_list_of_a_batch_stores_nothing_and_the_others_stand(world, letter):
    one, other = READING | {"id": "a", "value": 1}, READING | {"id": "b", "value": 2}
    bodies = [], one, [other, one | {"value": 3}], one
    replies = await behind_a_slow_disk(
        world, *(attempt(letter, "POST", "/v1/readings", each) for each in bodies)
    )
    assert [status for status, *_ in replies] == [200, 200, 409, 200]
    assert '"repeated":1' in replies[-1][2]
    assert [each["id"] for each in (await letter.get("/v1/readings"))["readings"]] == ["a"]


async def test_a_token_that_has_reported_stops_working_at_once(world, letter):
    await letter.report(5)
    await letter.run()
    await world.command(f"transfer substack <@{BEN}>")
    await letter.report(6, expect=401)
    await letter.post("/v1/runs", {"no": "status"}, expect=401)


async def test_the_end_of_a_run_finds_it_though_its_route_is_no_longer_expected(world, letter):
    await ping(letter, "/start?route=old")
    await in_store(world, lambda tx, goal: forget_route(tx, goal, "old", ANA))
    await ping(letter, "?route=old")
    assert [run["status"] for run in await runs(letter)] == ["succeeded"]
