"""A Builder that Pulse starts is confined as a step is."""

import json
import signal
import sys

import pytest

from tests.agent.kit import newsletter, ran, step
from tests.builder.kit import AUTO, FIX, approved_fix, memory_of, replies_heard, send, shell
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.work.kit import PATIENCE, begin, finish, set_autonomy, with_steps
from tests.world import ANA, BEN, CHANNEL, SOUL


def waiting(latch, then="echo Done."):
    return shell(f"{latch.announce}; {latch.wait}; {then}")


async def fix_under_way(model, world, latch):
    _, card = await send(model, world)
    world.patient = False
    await world.click(card, "Accept")
    await latch.reached()
    return card


async def test_a_question_goes_in_on_stdin_and_its_answer_resumes_the_talk(model, world):
    letter = await newsletter(world, builder=shell("cat > task; echo It reads stats.json."))
    model.on("news", say("The Builder says it reads stats.json."))
    await send(model, world, "question", "Where does $(touch pwned) the number come from?")
    task = (letter.folder / "task").read_text()
    assert "Where does $(touch pwned) the number come from?" in task
    assert "Grow the newsletter." in task
    assert not (letter.folder / "pwned").exists()
    assert "It reads stats.json." in replies_heard(model)[0]
    assert "It reads stats.json." in await memory_of(letter)
    assert any("The Builder says it reads" in each.shown for each in world.dms())


async def test_it_gets_only_the_secrets_that_it_names_and_they_are_masked(model, world, monkeypatch):
    monkeypatch.setenv("BANK", "not-for-builders")
    monkeypatch.setenv("FORGE", "opens-the-forge")
    builder = shell('env > seen; echo "Used $KEY and $PULSE_TOKEN."', env={"KEY": "${FORGE}"})
    letter = await newsletter(world, builder=builder)
    card = await approved_fix(model, world)
    seen = (letter.folder / "seen").read_text()
    assert "KEY=opens-the-forge" in seen
    assert "not-for-builders" not in seen
    assert "Used [masked] and [masked]." in card.shown
    assert not any("opens-the-forge" in each.everything for each in model.requests)

    letter.token = dict(line.split("=", 1) for line in seen.splitlines())["PULSE_TOKEN"]
    await letter.get("/v1/goal", expect=401)


async def test_a_questions_token_reads_and_changes_nothing(model, world):
    script = "pulse context > context; pulse report subscribers=1 2>&1; true"
    letter = await newsletter(world, builder=shell(script))
    await send(model, world, "question", "What is the number?")
    assert "Grow the newsletter." in (letter.folder / "context").read_text()
    assert "changes nothing" in replies_heard(model)[0]
    assert (await letter.get("/v1/readings?metric=subscribers"))["total"] == 21


async def test_its_time_limit_ends_its_children_too(model, world, latch):
    builder = shell(f"{latch.announce}; ({latch.wait}) & {latch.wait}", timeout="1s")
    await newsletter(world, builder=builder)
    card = await approved_fix(model, world)
    await latch.reached()
    await latch.deserted()
    assert card.shown == Mentions("Failed", "did not finish", "limit", "1 second")


@pytest.mark.parametrize(
    ("builder", "cause", "reviews"),
    [
        (shell("echo No disk. >&2; exit 3"), "No disk. (exit code 3)", 2),
        (shell("kill -9 $$"), "ended by signal 9", 2),
        ({"command": ["./no-such-builder"]}, "could not be started", 1),
        (shell("", env={"KEY": "${UNSET_KEY}"}), "UNSET_KEY} is not set", 1),
    ],
)
async def test_a_failure_is_on_the_card_and_is_reviewed_if_it_ran(model, world, builder, cause, reviews):
    letter = await newsletter(world, builder=builder)
    card = await approved_fix(model, world)
    assert card.shown == Mentions("Failed", "did not finish")
    assert cause in card.shown
    assert len(model.turns("plan_review")) == reviews
    assert (await letter.get("/v1/runs"))["runs"] == []


@pytest.mark.parametrize(
    ("word", "cause"), [("stop", "Ana stopped it"), ("hold", "put on hold"), ("pause", "was paused")]
)
async def test_the_owner_can_end_it(model, world, latch, word, cause):
    await newsletter(world, builder=waiting(latch))
    card = await fix_under_way(model, world, latch)
    await world.command(f"{word} substack")
    await latch.deserted()
    await finish(world)
    assert cause in card.shown


async def test_a_builder_that_was_stopped_wakes_nobody(model, world, latch):
    letter = await newsletter(world, builder=waiting(latch))
    await fix_under_way(model, world, latch)
    await world.command("stop substack")
    await latch.deserted()
    await finish(world)
    assert (replies_heard(model), ran(letter)) == ([], ["fix"])
    await world.wait(days=1)
    assert any(each.shown == Mentions("Builder", "did not finish") for each in world.news())


async def test_a_run_waits_for_the_builder(model, world, latch):
    letter = await newsletter(world, builder=waiting(latch, "echo edited >> ran"))
    await fix_under_way(model, world, latch)
    assert (await world.command("run substack draft")).shown.startswith("Queued")
    latch.release()
    await finish(world)
    assert ran(letter) == ["fix", "edited", "draft"]


async def test_the_builder_waits_for_a_run(model, world, latch):
    slow = step("run", f"{latch.announce}; {latch.wait}; echo ended >> ran")
    letter = await newsletter(world, builder=shell("echo Done."), **with_steps(draft=slow))
    _, card = await send(model, world)
    await begin(world, latch, "run draft")
    await world.click(card, "Accept")
    latch.release()
    await finish(world)
    assert ran(letter) == ["draft", "ended", "fix"]


async def test_an_approved_fix_is_asked_again_if_the_budget_runs_out_while_it_waits(model, world, latch):
    slow = step("run", f"{latch.announce}; {latch.wait}; echo COST: 5")
    settings = {"builder": shell("echo Done."), "budget": {"monthly_usd": 5}} | with_steps(draft=slow)
    letter = await newsletter(world, **settings)
    _, card = await send(model, world)
    await begin(world, latch, "run draft")
    await world.click(card, "Accept")
    latch.release()
    await finish(world)
    assert ran(letter) == ["draft"]
    assert card.shown == Mentions("budget ran out", "asked again")

    [again] = [each for each in world.dms() if "Accept" in each.buttons]
    await world.click(again, "Accept")
    assert ran(letter) == ["draft", "fix"]


async def fix_waits_behind_a_run(model, world, latch, then="", **settings):
    slow = step("run", f"{latch.announce}; {latch.wait}; {then}")
    builder = shell("echo Done.")
    letter = await newsletter(world, builder=builder, autonomy=AUTO, **with_steps(draft=slow), **settings)
    await begin(world, latch, "run draft")
    model.on("talk", call("ask_builder", kind="fix", text=FIX, why="It fails."), say("It is sent."))
    await world.say("Please see to it.")
    await world.slack.until(lambda: len(model.asked("talk")) == 2, PATIENCE)
    return letter


async def test_a_waiting_fix_is_dropped_once_the_owner_takes_back_auto(model, world, latch):
    letter = await fix_waits_behind_a_run(model, world, latch)
    await set_autonomy(world, change="Ask me first")
    latch.release()
    await finish(world)
    assert ran(letter) == ["draft"]
    assert "no longer allows" in replies_heard(model)[0]


async def test_a_waiting_fix_is_dropped_once_the_budget_is_used_up(model, world, latch):
    letter = await fix_waits_behind_a_run(model, world, latch, "echo COST: 5", budget={"monthly_usd": 5})
    latch.release()
    await finish(world)
    assert ran(letter) == ["draft"]
    assert "was used up" in replies_heard(model)[0]


async def test_its_cost_counts_in_the_budget(model, world):
    builder = shell("echo COST: 6; echo Done.")
    letter = await newsletter(world, builder=builder, budget={"monthly_usd": 5})
    assert (await approved_fix(model, world)).shown == Mentions("made the fix", "Done.")
    result, _ = await send(model, world, "question", "Why?")
    assert "is used up" in result
    assert ran(letter) == ["fix"]


async def test_a_fix_that_is_cut_off_is_unknown_and_starts_again_only_on_retry(model, world, latch):
    letter = await newsletter(world, builder=waiting(latch))
    card = await fix_under_way(model, world, latch)
    world.patient = True
    await world.restart()
    await latch.deserted()
    assert "Outcome unknown" in card.shown
    assert ran(letter) == ["fix"]

    latch.release()
    await world.click(card, "Retry")
    assert ran(letter) == ["fix", "fix"]
    assert card.shown == Mentions("Applied", "made the fix", "Done.")


async def test_no_run_starts_beside_a_builder_that_outlived_a_crash(machine, slack, latch):
    """With no model, it is a break in the plan that goes to the Builder."""
    folder = machine.folder / "letter"
    folder.mkdir()
    (folder / "soul.md").write_text(SOUL)
    steps = {"draft": step("run"), "broken": {"command": ["./gone"], "effect": "run"}}
    builder = waiting(latch, "echo edited >> ran")
    settings = {"slug": "letter", "owner": ANA, "steps": steps, "routes": {"daily": ["broken"]}}
    (folder / "workflow.yml").write_text(json.dumps(settings | {"builder": builder, "autonomy": AUTO}))
    machine.use_http_mode()
    slack.delivery.ack_seconds = PATIENCE
    assert (await machine.pulse("apply", "letter")).code == 0
    server = await machine.serve()
    await slack.command(ANA, CHANNEL, "run letter daily")
    await latch.reached()
    await slack.command(ANA, CHANNEL, "status letter")
    await server.stop(signal.SIGKILL)
    await machine.serve()
    assert (await slack.command(ANA, CHANNEL, "run letter draft")).shown.startswith("Queued")
    latch.release()
    await machine.told("The run of draft succeeded.")
    assert (folder / "ran").read_text().split() == ["fix", "edited", "draft"]


async def test_a_collaborator_cannot_start_it_on_a_paused_goal(model, world):
    letter = await newsletter(world, builder=shell("echo Done."))
    _, card = await send(model, world)
    await world.command("pause substack")
    await world.click(await world.command("decisions substack", user=BEN), "Accept", user=BEN)
    assert "only its owner" in card.shown
    assert ran(letter) == []


async def test_a_flood_of_output_is_capped(model, world):
    await newsletter(world, builder={"command": [sys.executable, "-c", "print('word ' * 2_000_000)"]})
    assert "Applied" in (await approved_fix(model, world)).shown
    assert len(replies_heard(model)[0]) < 6_000
