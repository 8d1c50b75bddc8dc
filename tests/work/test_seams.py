"""Where runs, questions, holds, owners and folders meet."""

import asyncio
import shutil
import sys

import pytest

from bot.actions.folder_sync import apply, export
from bot.spec.folder import read_folder
from bot.workflows.queries import named
from pulse.errors import Conflict
from tests.agent.kit import newsletter, ran, step
from tests.model.scripts import Failure, call
from tests.work.kit import ALWAYS, collaborators_card, finish, last_run, pulse_tries, reapply, with_steps
from tests.world import BEN, CLEO, DEV

DECIDE = [
    sys.executable,
    "-m",
    "pulse",
    "decide",
    "Publish?",
    "--option",
    "Publish",
    "--option",
    "Hold",
]
DECIDE += ["--expect", "Publish"]


async def exported(world, path):
    await world.pulse.services.database.write(lambda tx: export(tx, named(tx, "substack"), path))
    return path


async def applied(world, path):
    return await world.pulse.services.database.write(apply, read_folder(path))


async def card_of_a_waiting_step(world, **more):
    letter = await newsletter(world, **with_steps(draft={"effect": "run", "command": DECIDE} | more))
    world.patient = False
    await world.say("run drafts")
    await world.slack.until(lambda: "Publish" in world.dms()[-1].buttons, 60)
    return letter, world.dms()[-1]


async def test_an_approval_with_a_fixed_id_passes_only_once(world):
    letter = await newsletter(world)

    async def decide():
        environment = {"PULSE_URL": world.url, "PULSE_TOKEN": letter.token, "HOME": str(world.home)}
        return await asyncio.create_subprocess_exec(*DECIDE, "--id", "publish", env=environment)

    first = await decide()
    await world.slack.until(lambda: "Publish" in world.dms()[-1].buttons, 60)
    await world.click(world.dms()[-1], "Publish")
    assert await first.wait() == 0
    assert await (await decide()).wait() == 1


@pytest.mark.parametrize("naming", [{}, {"run": "social"}])
async def test_another_runs_question_does_not_hide_a_stuck_run(world, naming):
    letter = await newsletter(world)
    for route in ("nightly", "social"):
        await letter.post("/v1/runs", {"id": route, "route": route, "status": "started"})
        await world.wait(minutes=10)
    await letter.ask(blocks="the post", **naming)
    await world.wait(hours=2)

    assert [(each["kind"], each["subject"]) for each in (await letter.status())["alarms"]] == [
        ("stuck", "nightly")
    ]


async def test_a_step_that_waits_for_its_owner_outlives_its_time_limit(world):
    letter, card = await card_of_a_waiting_step(world, timeout="5s")
    # Time limits run on the real clock. A later step that times out shows that this one's is past.
    other = await world.goal("other", steps={"hang": step("run", "sleep 600", timeout="5s")})
    await world.say("run other hang")
    await world.slack.until(lambda: any("past its limit" in each.shown for each in world.dms()), 60)
    await world.click(card, "Publish")
    await finish(world)

    assert [(await last_run(each))["status"] for each in (letter, other)] == ["succeeded", "failed"]


async def test_a_steps_question_is_withdrawn_when_a_restart_ends_its_run(world):
    _, card = await card_of_a_waiting_step(world)
    await world.restart()
    await finish(world)

    assert "Withdrawn" in card.shown
    assert card.buttons == []


async def test_always_ends_with_a_transfer(world):
    letter = await newsletter(world)
    await world.click(await collaborators_card(world), "Change")
    await world.submit(ALWAYS)
    await world.command(f"transfer substack <@{CLEO}>", user=DEV)
    await world.say("run growth", user=BEN)

    assert ran(letter).count("publish") == 1
    assert "ask you again" in world.dms(CLEO)[0].shown


@pytest.mark.parametrize("word", ["hold", "pause"])
async def test_always_releases_nothing_while_the_workflow_is_stopped(world, word):
    letter = await newsletter(world)
    await letter.ask(blocks="the issue", recommend="Publish")
    await world.click(world.dms()[-1], "Change")
    await world.submit(ALWAYS | {"option": "Publish"})
    assert (await letter.ask())["state"] == "answered"
    await world.say(word)

    assert (await letter.ask())["state"] == "open"


async def test_a_run_that_a_hold_skipped_is_not_the_workflows_silence(world):
    letter = await newsletter(world, schedules=[{"cron": "0 12 * * *", "route": "drafts"}])
    await world.say("hold")
    await world.wait(hours=5)

    assert (ran(letter), await letter.alarms()) == ([], [])


async def test_an_export_elsewhere_does_not_let_a_stale_folder_overwrite(model, world):
    letter = await newsletter(world, autonomy={"change": "auto"})
    await pulse_tries(model, world, "change_plan", edit="route", name="drafts", value="measure,draft")
    await exported(world, letter.folder)
    await pulse_tries(model, world, "change_plan", edit="route", name="drafts", value="draft")
    await exported(world, world.home / "backup")

    with pytest.raises(Conflict, match="routes"):
        await applied(world, letter.folder)


async def test_a_copy_is_applied_only_with_the_scripts_that_its_steps_name(world):
    letter = await newsletter(world, **with_steps(draft={"effect": "run", "command": ["sh", "draft.sh"]}))
    (letter.folder / "draft.sh").write_text("true\n")
    copy = await exported(world, world.home / "copy")
    with pytest.raises(Conflict, match=r"draft\.sh"):
        await applied(world, copy)

    shutil.copy(letter.folder / "draft.sh", copy)
    assert (await applied(world, copy)).changed == ["the folder in which its commands run"]


async def test_words_that_waited_are_dropped_if_their_writer_no_longer_steers(model, world):
    letter = await newsletter(world)
    model.down = Failure(529, "overloaded_error")
    [waiting] = await world.say("Please make a draft now.", user=BEN)
    await reapply(world, letter, collaborators=[])
    model.down = None
    await world.wait(minutes=10)

    assert model.asked("talk") == []
    assert "no longer steer" in waiting.shown


async def test_a_reply_that_arrives_after_the_goal_is_archived_does_nothing(model, world):
    letter = await newsletter(world)

    async def archived_meanwhile(_):
        await world.slack.command(DEV, "CGOALS", "archive substack")
        return call("hold", why="To be safe.") + call("run", name="draft", why="None is ready.")

    model.on("talk", archived_meanwhile)
    replies = await world.say("Please make a draft now.")

    assert ran(letter) == []
    assert not any(each.buttons for each in replies)
