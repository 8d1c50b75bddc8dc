"""Replicas side by side: whichever hears a thing, it happens once."""

import asyncio
import shutil
from datetime import timedelta

from tests.agent.kit import newsletter, ran
from tests.agent.loop.kit import Held, memory, mid_turn, shown
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.replicas.kit import half_a_minute_of_silence, through, together
from tests.storage.kit import sql
from tests.work.kit import begin, collaborators_card, finish, last_run, with_steps
from tests.world import ANA, CHANNEL, DEV


async def test_three_replicas_send_one_digest_one_alarm_and_start_one_run_a_day(world, replica):
    letter = await newsletter(world, schedules=[{"cron": "0 8 * * *", "route": "drafts"}])
    await world.command("digest here", user=DEV)
    everyone, before = [world, await replica(), await replica()], len(world.slack.messages(CHANNEL))
    for _ in range(4):
        world._frozen.tick(timedelta(days=1))
        await together(*everyone)
    assert len(world.slack.messages(CHANNEL)) - before == 4
    assert ran(letter) == ["draft"] * 4
    told = shown(world.news())
    assert len(told) == len(set(told)) > 0
    assert await letter.alarms() == ["stale"]


async def test_a_report_that_is_sent_to_every_replica_at_once_is_stored_once(world, replica):
    letter = await world.goal()
    sides = [letter, through(await replica(), letter), through(await replica(), letter)]
    await asyncio.gather(*(side.report(6490 + n, id=f"reading-{n}") for n in range(3) for side in sides))
    await asyncio.gather(*(side.ask(id="once", blocks="publishing") for side in sides))
    assert (await letter.get("/v1/readings?metric=subscribers"))["total"] == 3
    assert sum("Publish the draft?" in each for each in shown(world.dms())) == 1


async def test_clicks_that_reach_two_replicas_start_one_run(world, replica):
    letter = await newsletter(world)
    card, other = await collaborators_card(world), await replica()
    await world.slack.click(ANA, card, "Accept")
    world.slack.events_url = f"{world.url}/slack/events"
    await world.slack.redeliver()
    await together(world, other)
    await together(world, other)
    assert ran(letter) == ["measure", "draft", "publish"]
    assert "Applied" in card.shown


async def test_a_replica_that_starts_or_restarts_leaves_a_live_run_alone(world, replica, latch):
    letter = await newsletter(world, **with_steps(draft=latch.step()))
    await begin(world, latch, "run growth")
    other = await replica()
    other.patient = True
    await other.restart()
    assert (await other.command("run substack advertise")).shown.startswith("Queued")
    assert ran(letter) == ["measure", "draft"]
    latch.release()
    assert "The run of growth succeeded. It measured 6,500 subscribers." in await finish(world)
    assert ran(letter) == ["measure", "draft", "publish", "advertise"]


async def test_stop_ends_a_step_that_runs_on_another_replica(world, replica, latch):
    letter = await newsletter(world, **with_steps(draft=latch.step()))
    await begin(world, latch, "run growth")
    await (await replica()).say("stop")
    await latch.deserted()
    await finish(world)
    assert (ran(letter), (await last_run(letter))["status"]) == (["measure", "draft"], "interrupted")


async def test_a_replica_that_is_stopped_in_mid_run_leaves_the_next_run_to_another(world, replica, latch):
    letter = await newsletter(world, **with_steps(draft=latch.step()))
    await begin(world, latch, "run growth")
    other = await replica()
    await world.stop()
    other.patient = True
    await other.say("run advertise")
    assert ran(letter) == ["measure", "draft", "advertise"]
    assert any(each == Mentions("growth", "cut short") for each in shown(world.dms()))


async def test_a_run_waits_for_a_replica_that_has_its_folder_and_fails_if_none_does(world):
    letter = await newsletter(world)
    shutil.rmtree(letter.folder)
    sql(world.store, "INSERT INTO machine VALUES ('another', now(), '[]')")
    await world.say("run draft")
    assert (await letter.get("/v1/runs"))["total"] == 0
    sql(world.store, f"""UPDATE machine SET lacks = '["{letter.folder}"]'""")
    [told] = await finish(world)
    assert told == Mentions("draft failed", "not be started", "No such file")


async def test_a_replica_that_restarts_leaves_a_live_turn_alone(model, world, replica):
    await newsletter(world)
    held, _ = await mid_turn(model, world)
    other = await replica()
    other.patient = True
    await other.restart()
    held.release()
    await finish(world)
    assert shown(world.dms()).count("First answer.") == 1
    assert len(model.asked("talk")) == 1


async def test_a_replica_that_is_stopped_in_mid_turn_hands_it_on_at_once(model, world, replica):
    await newsletter(world)
    await mid_turn(model, world)
    other = await replica()
    model.on("talk", say("From the other."))
    await world.stop()
    await finish(other)
    assert shown(world.dms()).count("From the other.") == 1


async def test_a_holder_that_wakes_past_its_lease_writes_nothing_but_pays(model, world, replica):
    letter = await newsletter(world)
    late = call("remember", section="lessons", text="Pears win readers.") + say("From the old holder.")
    late.output_tokens = 30_000
    old, _ = await mid_turn(model, world, then=late)
    other, new = await replica(), Held(say("From the new holder."))
    model.on("talk", new)
    half_a_minute_of_silence(world.store)
    await other.settle()
    await new.asked()
    old.release()
    assert await finish(world) == []
    new.release()
    await finish(other)
    assert [each for each in shown(world.dms()) if "holder" in each] == ["From the new holder."]
    assert "Pears" not in await memory(letter)
    assert "Substack: $0.3" in (await other.command("usage", user=DEV)).shown


async def test_a_step_whose_replica_has_lost_its_lease_is_ended_and_no_later_step_begins(world, latch):
    letter = await newsletter(world, **with_steps(draft=latch.step()))
    await begin(world, latch, "run growth")
    half_a_minute_of_silence(world.store)
    await latch.deserted()
    await finish(world)
    await world.wait(seconds=10)
    assert (ran(letter), (await last_run(letter))["status"]) == (["measure", "draft"], "interrupted")


async def test_it_is_downtime_only_if_every_replica_was_down(world, replica):
    other = await replica()
    await other.stop()
    await world.wait(hours=2)
    await other.start()
    assert world.news(DEV) == []
    await other.stop()
    await world.restart(after=timedelta(hours=2))
    await other.start()
    assert [each[:24] for each in shown(world.news(DEV))] == ["Pulse was down for 2 hou"]
