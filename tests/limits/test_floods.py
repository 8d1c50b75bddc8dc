"""One noisy workflow cannot flood its owner."""

from datetime import timedelta

from sqlmodel import select

from bot.decisions.models import Question
from bot.decisions.questions import ask
from bot.memory import concerns
from bot.runs import runs
from bot.workflows import log
from storage.queries import count
from storage.tables import Author, DailyLine
from tests.api.kit import assert_one_sentence
from tests.builder.kit import coding_agent
from tests.limits.kit import attempt, in_store
from tests.world import SOUL

CONCERN = {"severity": "high", "classification": "data", "impact": "a", "evidence": "b", "reproduction": "c"}


async def test_past_ten_unanswered_cards_one_list_takes_the_rest(world):
    letter = await world.goal()
    for number in range(12):
        await letter.ask(f"Send issue {number}?", id=number, blocks="The issue")
    soon = {"default": "Go", "default_at": world.now + timedelta(minutes=1)}
    unseen = await letter.ask("Go on?", [{"label": "Go", "effect": "run"}], **soon)

    *cards, rest = world.news()
    assert len(cards) == 10
    assert "13 to decide" in rest.shown
    await world.wait(minutes=5)
    assert (await letter.decision(unseen))["state"] == "open"
    await world.click(rest, "Publish")
    assert (await letter.get("/v1/decisions/0"))["answer"]["option"] == "Publish"

    await world.click(cards[1], "Hold")
    await letter.ask("And the next?", blocks="The issue")
    [card] = world.news()
    assert "And the next?" in card.shown


async def test_asking_and_withdrawing_in_a_loop_sends_eleven_messages_an_hour(world):
    letter = await world.goal()
    for number in range(14):
        await letter.ask(id=number, blocks="The issue")
        await letter.post(f"/v1/decisions/{number}/withdraw", {"reason": "Retrying"})
    assert len(world.news()) == 11
    await world.wait(hours=1)
    await letter.ask(blocks="The issue")
    assert len(world.news()) == 1


async def test_a_question_past_two_hundred_open_ones_is_refused(world):
    letter = await world.goal()
    questions = [Question(id=str(n), question="Send it?", options=["Yes"]) for n in range(200)]
    await in_store(world, lambda tx, goal: [ask(tx, goal, each, Author.WORKFLOW) for each in questions])

    assert_one_sentence((await letter.ask(id="more", expect=409))["error"], "200 open questions")
    await letter.get("/v1/decisions/more", expect=404)
    await letter.ask("Send it?", ["Yes"], id="7")
    await letter.post("/v1/decisions/7/withdraw", {"reason": "Done"})
    await letter.ask(id="more")


async def test_past_a_hundred_concerns_a_day_the_rest_count_as_one(world):
    letter = await world.goal()
    await in_store(
        world, lambda tx, goal: [concerns.raise_bare(tx, goal, f"Row {n}", None, None) for n in range(100)]
    )
    await letter.run(concerns=["Row 100", "Row 101"])
    rest = await letter.post("/v1/concerns", CONCERN | {"summary": "Row 102"})

    assert (rest["count"], "counted here" in rest["summary"]) == (2, True)
    assert (await letter.post("/v1/concerns", CONCERN | {"summary": "Row 5"}))["summary"] == "Row 5"
    assert len(await in_store(world, concerns.unresolved)) == 101
    await world.wait(days=1, step=timedelta(days=1))
    [daily] = world.news()
    assert daily.shown.count("raised a") == 12
    assert (await letter.post("/v1/concerns", CONCERN | {"summary": "Row 102"}))["summary"] == "Row 102"


async def test_runs_past_a_hundred_routes_count_under_one_however_old_their_dates(world):
    letter = await world.goal(steps={"send": {}}, routes={"weekly": ["send"]})
    old = {"status": "succeeded", "ended_at": world.now - timedelta(days=31)}
    reports = [runs.RunReport(id=str(n), route=f"job-{n}", **old) for n in range(100)]
    await in_store(world, lambda tx, goal: [runs.record(tx, goal, each) for each in reports])

    stored = await letter.run("failed", route="job-100")
    assert (stored["status"], stored["route"]) == ("failed", "other-routes")
    assert_one_sentence(stored["warnings"][0], "job-100", "100 routes")
    for ending in ("start", "3"):
        assert (await attempt(letter, "GET", f"{letter.ping_url}/{ending}?route=job-101"))[0] == 200
    assert [(await letter.run(route=each))["route"] for each in ("job-5", "weekly")] == ["job-5", "weekly"]
    assert (await letter.get("/v1/runs?limit=1"))["total"] == 104


async def test_routes_that_fail_one_after_another_send_five_messages_a_day(world):
    letter = await world.goal()
    for number in range(7):
        await letter.run("failed", route=f"job-{number}")
        await world.wait(minutes=10)

    messages = world.news()
    assert len(messages) == 5
    assert all(f"job-{number}" in messages[-1].shown for number in (4, 5, 6))
    await letter.report(unavailable="The login expired")
    [about_the_goal] = world.news()
    assert "not being measured" in about_the_goal.shown


async def test_quiet_notes_stop_at_a_thousand_and_leave_room_for_news(world):
    await world.goal()

    def flood(tx, goal):
        tx.add_all(DailyLine(workflow_id=goal.id, at=world.now, text=str(n), quiet=True) for n in range(999))
        for text in ("Kept", "Dropped"):
            log.tell_daily(tx, goal, text, quiet=True)
        log.tell_daily(tx, goal, "This is news.")
        return count(tx, select(DailyLine.id))

    assert await in_store(world, flood) == 1_001
    await world.wait(days=1, step=timedelta(days=1))
    assert "This is news." in world.news()[0].shown


async def test_twenty_different_edits_an_hour_leave_one_card_and_a_repeat_is_free(world):
    builder = await coding_agent(world, await world.goal())
    souls = [{"soul": f"{SOUL}\nAnd {number} sponsors.\n", "why": "It fits."} for number in range(21)]
    asked = [await builder.post("/v1/soul", each) for each in souls[:20]]

    assert (await attempt(builder, "POST", "/v1/soul", souls[20]))[:2] == (429, "3600")
    await builder.call("PUT", "/v1/plan", {"steps": {"load": {}}}, expect=429)
    assert await builder.post("/v1/soul", souls[19]) == asked[19]
    assert "1 to decide" in (await world.command("decisions substack")).shown
    await world.wait(hours=1)
    await builder.post("/v1/soul", souls[20])
