"""After a restore, nothing that was unfinished is done twice, and nothing waits for ever."""

from datetime import timedelta

from tests.after_run.kit import ALL, backups, dashboard, nightly, told
from tests.agent.kit import newsletter, ran, step, watched
from tests.agent.loop.kit import Held
from tests.builder.kit import AUTO, again, approved_fix, ask, coding_agent, rules, send, shell
from tests.connectors.kit import report, statuses
from tests.facts import Mentions
from tests.history.kit import counted, drop, export
from tests.mail.kit import sign_up
from tests.model.scripts import call, say
from tests.review.kit import AT_ELEVEN, SlowReview
from tests.storage.test_backup import go_back
from tests.work.kit import GROWTH, begin, details, finish, with_steps


async def back_up_and_go_back(world, pulse):
    await pulse("backup", "backup")
    return await go_back(world, pulse)


async def test_a_callback_is_called_again_only_on_retry_and_an_open_question_keeps_its_own(far, world, pulse):
    letter = await world.goal()
    far.replies = [503, 503]
    await letter.ask("Lapse?", callback=f"{far.url}/resume/0", expires_at=world.now + timedelta(minutes=1))
    answered = await letter.ask("First?", callback=f"{far.url}/resume/1")
    await letter.ask("Second?", callback=f"{far.url}/resume/2")
    _, first, second = world.news()
    await world.wait(minutes=1)
    await world.click(first, "Publish")
    assert [each.path for each in far.received] == ["/resume/0", "/resume/1"]
    far.received.clear()

    await back_up_and_go_back(world, pulse)
    assert (far.received, (await letter.decision(answered))["state"]) == ([], "unknown")
    assert "/resume/0" not in world.stored()
    await world.click(first, "Retry")
    await world.click(second, "Hold")
    assert [each.path for each in far.received] == ["/resume/1", "/resume/2"]
    assert (await letter.decision(answered))["state"] == "applied"


async def test_a_step_on_another_service_is_given_up_and_its_late_report_starts_nothing(far, world, pulse):
    steps = {"draft": {"webhook": f"{far.url}/draft", "effect": "run"}, "publish": step("outward")}
    letter = await world.goal(steps=steps, routes={"growth": ["draft", "publish"], "solo": ["publish"]})
    await world.say("run growth")
    await world.say("run solo")
    assert "2 unfinished actions" in await back_up_and_go_back(world, pulse)
    assert await statuses(letter) == ["interrupted"]

    [start] = far.received
    assert await report(world, start, "failed", error="No drafts.") == 200
    assert (await statuses(letter), ran(letter)) == (["failed"], [])
    await world.say("run solo")
    assert ran(letter) == ["publish"]


async def test_a_fix_leaves_the_inbox_until_retry(model, world, pulse):
    agent = await coding_agent(world, await watched(world))
    card = await approved_fix(model, world)
    await send(model, world, "question", "Which key?")
    asked = len(model.requests)
    assert "2 unfinished actions" in await back_up_and_go_back(world, pulse)
    assert ((await agent.get("/v1/inbox"))["inbox"], len(model.requests)) == ([], asked)
    assert any(each == Mentions("do not know", "Builder") for each in told(world))

    await world.click(card, "Retry")
    assert [each["kind"] for each in (await agent.get("/v1/inbox"))["inbox"]] == ["fix"]


async def test_a_builder_that_was_queued_is_not_started_and_can_be_asked_again(model, world, pulse, latch):
    letter = await newsletter(world, builder=shell("echo Done."), **with_steps(slow=latch.step()))
    await send(model, world, "question", "A warm-up?")
    await begin(world, latch, "run slow")
    held = Held(say("Asked."))
    model.on("talk", call("ask_builder", kind="question", text="Which key?", why="To know."), held)
    await world.say("Ask the Builder.")
    await held.asked()
    await pulse("backup", "backup")
    held.release()
    latch.release()
    await finish(world)

    await go_back(world, pulse)
    assert ran(letter) == ["question", "slow", "question"]
    await send(model, world, "question", "Which key?")
    assert ran(letter) == ["question", "slow", "question", "question"]


async def test_an_approved_inquiry_lets_nobody_act_until_retry(model, world, pulse):
    agent = await coding_agent(world, await watched(world))
    world.news()
    rules(model, "outward")
    thread = await ask(agent)
    [card] = world.news()
    await world.click(card, "Go ahead")
    await back_up_and_go_back(world, pulse)
    assert not (await again(agent, thread))["may_act"]
    await world.click(card, "Retry")
    assert (await again(agent, thread))["may_act"]


async def test_waiting_turns_are_not_taken_and_their_askers_get_an_end(model, world, pulse):
    agent = await coding_agent(world, await watched(world, autonomy=AUTO))
    world.news()
    rules(model, "owner")
    approved = await ask(agent, would=["change"])
    [card] = world.news()
    held = Held(say("-"))
    model.on("inquiry", held)
    world.patient = False
    under_way = await ask(agent, "How is it going?")
    await held.asked()
    waiting = await ask(agent, "And now?")
    await world.click(card, "Go ahead")
    asked = len(model.requests)

    await back_up_and_go_back(world, pulse)
    held.release()
    assert len(model.requests) == asked
    assert [(await again(agent, each))["by_rule"] for each in (under_way, waiting)] == [True, True]
    assert ((await again(agent, approved))["next"], "Outcome unknown" in card.shown) == ("nobody", True)


async def test_qa_that_waited_for_a_run_elsewhere_is_called_off(model, world, pulse):
    letter = await world.goal(metrics={})
    await letter.run("started")
    await letter.run("failed", error="No drafts.")
    await back_up_and_go_back(world, pulse)
    await letter.post("/v1/runs", {"id": "run-1", "status": "succeeded"})
    await world.wait(minutes=5)
    assert model.asked("qa") == []
    assert world.stored() == Mentions("QA could not", "restored")


async def test_a_plans_review_is_closed_and_holds_no_later_run_back(model, world, pulse):
    review = SlowReview(model, world)
    letter = await world.goal(**AT_ELEVEN)
    await review.begun()
    await pulse("backup", "backup")
    await review.finish()
    await go_back(world, pulse)
    assert await details(world) == Mentions("map alone decides", "restored")
    await world.wait(hours=1)
    assert (ran(letter), len(model.turns("plan_review"))) == (GROWTH, 1)


async def test_of_the_chores_only_the_dashboard_is_still_done(world, pulse):
    letter = await nightly(world, *ALL)
    await letter.run(ended_at=world.now - timedelta(minutes=1))
    await back_up_and_go_back(world, pulse)
    assert (told(world), backups(world), dashboard(world).exists()) == ([], [], True)


async def test_mail_that_waited_is_not_sent(office, stopped_world, pulse):
    world = stopped_world
    world.usual_settings |= {"pulse_smtp_url": office.url, "pulse_smtp_from": "pulse@example.com"}
    await world.start()
    await world.goal()
    await sign_up(world, office)
    office.may_reply.clear()
    world.patient = False
    await world.command("email digest now")
    await world.command("email other@example.com")
    await pulse("backup", "backup")
    office.may_reply.set()
    await finish(world)
    assert len(office.news()) == 2
    await go_back(world, pulse)
    assert office.news() == []
    assert any("has not come" in each for each in told(world))


async def test_a_file_that_was_being_read_ends_in_a_preview_and_stores_nothing(world, pulse):
    letter = await world.goal()
    world.slack.rate_limit("files.info", retry_after=60)
    preview = await drop(world, export([6400, 6410]))
    assert "Ready to import" not in preview.shown
    await back_up_and_go_back(world, pulse)
    assert ("Ready to import" in preview.shown, await counted(letter)) == (True, [])
