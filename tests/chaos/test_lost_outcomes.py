"""Single moments from the fault runs, each made to happen on purpose."""

import asyncio
import resource
from contextlib import contextmanager
from datetime import timedelta

import pytest

from sandbox.errors import NotAcknowledged
from tests.agent.kit import newsletter, ran
from tests.agent.loop.kit import mid_turn, shown
from tests.chaos.parent import BYTES_WHEN_FULL
from tests.storage.kit import sql
from tests.work.kit import GROWTH, PATIENCE, begin, finish, last_run, with_steps
from tests.world import ANA, CHANNEL, DEV, World

WARNING = "Pulse refuses reports until it can write again; check its disk"


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (BYTES_WHEN_FULL, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


async def a_write_fails(caplog):
    async with asyncio.timeout(PATIENCE):
        while WARNING not in caplog.text:
            await asyncio.sleep(0.01)


async def refusal_of_a_reading(world, letter):
    body, headers = {"metric": "subscribers", "value": 1}, {"Authorization": f"Bearer {letter.token}"}
    async with world.http.post("/v1/readings", json=body, headers=headers) as reply:
        assert reply.status == 503
        return (await reply.json())["error"]


async def test_a_card_that_changes_back_after_a_lost_reply_is_drawn_again(world):
    letter = await world.goal()
    asked = await letter.ask(blocks="the issue")
    [card] = world.news()
    await world.click(card, "Publish")
    report = f"/v1/decisions/{asked['id']}/applied"
    await letter.post(report, {"ok": False, "result": "The mailer is down."})
    world.slack.drop_reply("chat.update")
    await letter.post(report, {"ok": False, "result": "The list is empty."})
    assert "The list is empty." in card.shown
    await letter.post(report, {"ok": False, "result": "The mailer is down."})
    await world.wait(minutes=1)
    assert "The mailer is down." in card.shown


@pytest.mark.sqlite
async def test_a_full_disk_is_named_to_the_workflow_and_the_operator(world, caplog):
    letter = await world.goal()
    with full_disk():
        for _ in range(3):
            assert "cannot store anything just now; check its disk" in await refusal_of_a_reading(
                world, letter
            )
        reply = await world.slack.command(ANA, CHANNEL, "report substack 6490")
    assert "I cannot store anything just now, so nothing was changed" in reply.shown
    assert (caplog.text.count(WARNING), (await letter.get("/v1/readings"))["total"]) == (1, 0)


async def test_postgresql_out_of_room_is_a_refusal_too(postgres, stopped_world):
    world = World(stopped_world.slack, stopped_world.home, stopped_world._frozen, postgres.database())
    await world.start()
    try:
        letter = await world.goal()
        raising = "BEGIN RAISE disk_full; END"
        sql(world.store, f"CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS '{raising}'")
        sql(world.store, "CREATE TRIGGER no_room BEFORE INSERT ON reading EXECUTE FUNCTION no_room()")
        assert "check its disk" in await refusal_of_a_reading(world, letter)
        sql(world.store, "DROP FUNCTION no_room CASCADE")
        assert (await letter.report(6490))["stored"] == 1
    finally:
        await world.stop()


@pytest.mark.sqlite
async def test_a_reply_that_meets_a_full_disk_is_given_once_there_is_room(model, world, caplog):
    await world.goal()
    held, _ = await mid_turn(model, world)
    with full_disk():
        held.release()
        await a_write_fails(caplog)
    await finish(world)
    assert ("First answer." in shown(world.dms()), len(model.asked("talk"))) == (True, 1)


@pytest.mark.sqlite
async def test_a_step_that_ends_on_a_full_disk_keeps_its_result_and_the_run_goes_on(world, latch, caplog):
    letter = await newsletter(world, **with_steps(draft=latch.step()))
    await begin(world, latch, "run growth")
    await letter.status()
    with full_disk():
        latch.release()
        await a_write_fails(caplog)
    await finish(world)
    assert (ran(letter), (await last_run(letter))["status"]) == (GROWTH, "succeeded")


@pytest.mark.sqlite
async def test_a_full_disk_does_not_lift_a_steps_time_limit(world, latch):
    letter = await newsletter(world, **with_steps(draft=latch.step(timeout="2s")))
    await begin(world, latch, "run draft")
    with full_disk():
        await latch.deserted()
    await finish(world)
    assert "ran past its limit" in (await last_run(letter))["error"]


@pytest.mark.sqlite
async def test_a_message_that_could_not_be_stored_is_read_back(world):
    letter = await world.goal()
    with full_disk(), pytest.raises(NotAcknowledged):
        await world.slack.say(ANA, world.slack.dm(ANA), "report 6490")
    await world.wait(seconds=30)
    assert (await letter.status())["value"] == 6490


@pytest.mark.sqlite
async def test_days_of_a_full_disk_are_downtime_for_which_no_workflow_is_blamed(world):
    letter = await world.goal()
    await letter.report(6490)
    with full_disk():
        world._frozen.tick(timedelta(days=4))
        await world.pulse.schedule.sign()
    await world.settle()
    assert "Pulse was down for 4 days" in world.dms(DEV)[-1].shown
    assert await letter.alarms() == []
