"""What an operator's monitors are told: health, metrics and the heartbeat."""

import time
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.agent.kit import newsletter
from tests.agent.loop.kit import finish, mid_turn
from tests.connectors.conftest import far  # noqa: F401
from tests.facts import Mentions
from tests.model.scripts import Failure
from tests.storage.kit import sql
from tests.work.conftest import latch  # noqa: F401
from tests.work.kit import begin, with_steps
from tests.world import ANA

TOKEN = "a-token-for-the-scraper"
HALF_A_MINUTE = timedelta(seconds=30)


async def health(world, part, query=""):
    async with world.http.get(f"/healthz{query}") as reply:
        return reply.status, (await reply.json())[part]


async def scraped(world):
    async with world.http.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}) as reply:
        families = text_string_to_metric_families(await reply.text())
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


async def test_an_open_socket_does_not_hide_a_revoked_token(stopped_world):
    await stopped_world.start(socket=True)
    stopped_world.slack.fail("auth.test", "token_revoked")
    assert await health(stopped_world, "slack") == (503, "token refused")


async def test_health_follows_slack_in_http_mode(world):
    slack, well = world.slack, "expected over HTTP"
    assert await health(world, "slack") == (200, well)
    for error, says in (("token_revoked", "token refused"), ("service_unavailable", "not answering")):
        slack.fail("auth.test", error)
        await world.wait(seconds=30)
        # The one failure serves them all: Slack is not asked again.
        assert [await health(world, "slack") for _ in range(3)] == [(503, says)] * 3
    assert await health(world, "database", "?only=database") == (200, "ok")
    assert (await health(world, "error", "?only=disk"))[0] == 400
    await world.wait(seconds=30)
    assert await health(world, "slack") == (200, well)


@pytest.mark.sqlite
async def test_a_database_that_reads_and_cannot_write_is_not_healthy(world):
    sql(world.store, "CREATE TRIGGER jam BEFORE INSERT ON lastseen BEGIN SELECT RAISE(ABORT, 'full'); END")
    assert await health(world, "database", "?only=database") == (503, "cannot write")
    sql(world.store, "DROP TRIGGER jam")
    await world.wait(seconds=5)
    assert await health(world, "database") == (200, "ok")


async def test_work_that_is_long_overdue_is_named_by_its_queue_alone(world):
    letter = await world.goal()
    world.slack.fail("chat.postMessage", "missing_scope", times=100)
    await letter.ask(blocks="publishing")
    await world.wait(minutes=14)
    assert await health(world, "queues") == (200, "ok")
    await world.wait(minutes=1)
    assert await health(world, "queues") == (503, "overdue: outbox")
    world.slack.heal()
    await world.wait(minutes=1)
    assert await health(world, "queues") == (200, "ok")

    sql(world.store, "UPDATE workflow SET spec = 'damaged', alarms_due_at = created_at")
    await world.wait(minutes=1)
    assert await health(world, "queues") == (503, "overdue: watch")


async def test_a_long_run_is_not_overdue_and_a_turn_only_once_it_hangs(model, world, latch):  # noqa: F811
    await newsletter(world, **with_steps(slow=latch.step(timeout="2h")))
    await begin(world, latch, "run slow")
    held, _ = await mid_turn(model, world)
    await world.say("run drafts")
    await world.wait(minutes=20)
    assert await health(world, "queues") == (200, "ok")
    await world.wait(minutes=41)
    assert await health(world, "queues") == (503, "overdue: turns")
    latch.release()
    await finish(world, held)


async def test_a_turn_that_waits_for_the_model_is_overdue_though_each_try_moves_its_deadline(model, world):
    await newsletter(world)
    model.down = Failure(529, "overloaded_error")
    await world.say("Are you there?")
    await world.wait(minutes=14, step=timedelta(minutes=7))
    assert await health(world, "queues") == (200, "ok")
    await world.wait(minutes=1)
    assert await health(world, "queues") == (503, "overdue: turns")


async def test_metrics_need_their_token_and_name_no_goal(world):
    async def status(authorization):
        async with world.http.get("/metrics", headers={"Authorization": authorization}) as reply:
            return reply.status

    assert await status(f"Bearer {TOKEN}") == 404
    await world.restart(pulse_metrics_token=TOKEN)
    letter = await world.goal()
    await letter.ask(blocks="publishing")
    for wrong in ("", "Bearer ", f"Basic {TOKEN}", f"Bearer {TOKEN}é", f"Bearer {letter.token}"):
        assert await status(wrong) == 401
    series = await scraped(world)
    assert "substack" not in str(series).lower()
    assert series["pulse_goals", "not_measured"] == series["pulse_decisions_open",] == 1
    assert (series["pulse_healthy", "database"], series["pulse_queue_due", "outbox"]) == (1, 0)
    assert (series["pulse_http_responses_total", "401"], series["pulse_slack_calls_total", "rejected"]) == (
        5,
        0,
    )
    assert series["pulse_slack_calls_total", "ok"] > 0


async def test_the_heartbeat_goes_each_minute_and_only_while_healthy(far, stopped_world, caplog):  # noqa: F811
    world = stopped_world
    await world.start(pulse_heartbeat_url=f"{far.url}/beat/s3cr%2Ft?k=1")
    await world.wait(minutes=3, step=HALF_A_MINUTE)
    assert [each.path for each in far.received] == ["/beat/s3cr%2Ft?k=1"] * 3
    world.slack.down = True
    await world.wait(minutes=2, step=HALF_A_MINUTE)
    assert len(far.received) == 3
    world.slack.heal()
    far.replies = [404]
    await world.wait(minutes=2, step=HALF_A_MINUTE)
    await world.stop()
    assert len(far.received) == 5
    assert caplog.text == Mentions("heartbeat", "404")
    assert "s3cr" not in caplog.text + world.stored()


async def test_a_look_that_comes_a_moment_early_does_not_put_the_heartbeat_off(far, stopped_world):  # noqa: F811
    await stopped_world.start(pulse_heartbeat_url=f"{far.url}/beat")
    await stopped_world.wait(seconds=5 * 29.9, step=timedelta(seconds=29.9))
    assert len(far.received) == 3


@pytest.mark.parametrize("first", ["tick", "sign"])
async def test_a_machines_sleep_is_pulses_own_downtime(world, monkeypatch, first):
    letter = await world.goal(schedules=[{"cron": "0 11 * * *", "external": True, "grace": "1h"}])
    await world.wait(minutes=1)
    with monkeypatch.context() as asleep:
        stood_at = time.monotonic()
        asleep.setattr(time, "monotonic", lambda: stood_at)
        world._frozen.tick(timedelta(hours=3))
        # Slack cannot deliver this to a machine that sleeps.
        typed = world.slack.post(world.slack.dm(ANA), ANA, text="status")
        await getattr(world.pulse.schedule, first)()
        await world.settle()
        assert await letter.alarms() == []
    assert any(each.shown == Mentions("down", "3 hours") for each in world.dms("UDEV"))
    assert any(each.ts > typed.ts and "not measured" in each.shown for each in world.dms())
