"""The turn after a failed run, and QA."""

import pytest

from tests.agent.duties.kit import CONCERN, ago, calm, details, does, mornings, shown
from tests.agent.kit import PLAN, ran, step
from tests.model.scripts import call, say

FREE = PLAN | {"autonomy": {"outward": "auto", "change": "auto"}}
ASK_QA = call("ask_qa", task="Why does drafting fail?")


async def test_failures_get_three_turns_a_day_and_good_or_old_runs_none(model, world):
    letter = await calm(world)
    await letter.run()
    await letter.run("failed", ended_at=ago(days=2))
    assert model.requests == []
    for status in ("failed", "interrupted", "failed", "failed"):
        await letter.run(status, error="Disk full")
    assert len(model.turns("failed_run")) == 3
    await world.wait(hours=25)
    await letter.run("failed")
    assert len(model.turns("failed_run")) == 4


async def test_in_a_failed_runs_turn_nothing_is_run_sent_or_changed(model, world):
    letter = await calm(world, **FREE)
    tries = (
        call("run", name="draft", why="Again.")
        + call("run", name="publish", why="Again.")
        + call("change_plan", edit="route", name="count", value="measure", why="Handy.")
        + call("ask_builder", kind="fix", text="Mend it.", why="It fails.")
    )
    model.on("failed_run", tries, say("It can wait."))
    await letter.run("failed")
    assert [each.get("is_error") for each in model.asked("failed_run")[1].results] == [True] * 4
    assert ran(letter) == []
    assert "Nothing to decide" in await shown(world, "decisions")


async def test_a_failure_that_can_wait_rides_along_with_the_next_message(model, world):
    letter = await calm(world)
    model.on("failed_run", say("One timeout; tonight’s run will retry."))
    await letter.run("failed")
    [_alarm] = world.news()
    [message] = await mornings(world)
    assert "One timeout; tonight’s run will retry." in message.shown


async def test_a_remark_that_found_no_message_for_a_week_is_not_told_as_news(model, world):
    letter = await calm(world)
    model.on("failed_run", say("One timeout; tonight’s run will retry."))
    await letter.run("failed")
    await mornings(world, 8)
    await letter.ask()
    [message] = await mornings(world)
    assert "timeout" not in message.shown


async def test_qa_has_its_own_context_and_only_its_report_comes_back(model, world):
    letter = await calm(world)
    await letter.run(log="line 7: selector not found")
    model.on("qa", call("read", what="run", name="1"), say("The page changed."))
    model.on("news", say("QA says that the page changed."))
    await does(model, world, ASK_QA)
    assert "please see to it" not in model.asked("qa")[-1].everything
    assert "selector not found" in model.asked("qa")[-1].everything
    assert "The page changed." in model.turns("news")[0].opening
    assert "selector not found" not in model.turns("news")[0].everything
    assert world.dms()[-1].shown == "QA says that the page changed."
    assert "The page changed." in await details(world)


async def test_qa_starts_only_once_the_workflow_is_free(model, world):
    letter = await calm(world, steps={"draft": step("run", "until [ -e go ]; do sleep 0.02; done")})
    world.patient = False
    await world.command("run substack draft")
    model.on("talk", ASK_QA, say("QA will look."))
    [reply] = await world.say("Why is it slow?")
    await world.slack.until(lambda: reply.shown == "QA will look.")
    assert model.asked("qa") == []

    (letter.folder / "go").touch()
    world.patient = True
    await world.settle()
    assert len(model.turns("qa")) == 1


@pytest.mark.parametrize(("ending", "told"), [("true", "succeeded"), ("exit 1", "failed")])
async def test_a_run_that_qa_started_reports_to_qa_alone_and_only_then_counts(model, world, ending, told):
    await calm(world, steps={"draft": step("run", ending)})
    model.on("qa", call("run", name="draft", why="To see."), say("A run has started."), say("Verified."))
    await does(model, world, ASK_QA)
    assert told in model.turns("qa")[1].opening
    assert model.asked("failed_run") == []
    [report] = model.turns("news")
    assert "Verified." in report.opening
    assert "A run has started." not in await details(world)


async def test_after_a_failure_qa_may_run_and_anything_more_is_a_card(model, world):
    letter = await calm(world, **FREE)
    model.on("failed_run", ASK_QA, say("QA is on it."))
    model.on(
        "qa",
        call("run", name="draft", why="To see.")
        + call("run", name="publish", why="It was missed.")
        + call("change_plan", edit="route", name="count", value="measure", why="Handy."),
    )
    await letter.run("failed")
    assert ran(letter) == ["draft"]
    assert "2 to decide" in await shown(world, "decisions")


@pytest.mark.parametrize("cause", ["failed run", "concern"])
async def test_with_no_goal_trouble_starts_qa_directly(model, world, cause):
    letter = await world.goal(metrics={})
    model.on("qa", say("The disk is full."))
    if cause == "concern":
        await letter.post("/v1/concerns", CONCERN | {"summary": "Writes are slow"})
    else:
        await letter.run("failed")
    assert [request.kind for request in model.requests] == ["qa"]
    *alarms, message = await mornings(world)
    assert len(alarms) == (cause == "failed run")
    assert "QA: The disk is full." in message.shown
