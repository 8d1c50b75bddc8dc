"""What becomes of a question, and of its answer."""

from datetime import timedelta

import pytest

from tests.decisions.kit import SPEND, carded, change, keep_alive, page
from tests.facts import Mentions
from tests.world import ANA, BEN, CLEO


async def answered(world, letter, **more):
    asked, card = await carded(world, letter, **more)
    await world.click(card, card.buttons[0])
    return f"/v1/decisions/{asked['id']}", card


def cards_for(world, user):
    return [each for each in world.news(user) if "Publish the draft?" in each.shown]


async def test_the_card_tells_answered_from_picked_up_from_applied(world, letter):
    path, card = await answered(world, letter)
    assert card.shown == Mentions("Waiting for", "pick")

    assert (await letter.get(path))["state"] == "answered"
    assert "has not applied" in card.shown

    assert (await letter.post(f"{path}/applied", {"result": "Sent"}))["state"] == "applied"
    assert card.shown.endswith("Applied: Sent")


async def test_a_failure_shows_its_reason_on_the_card_and_in_the_daily_message(world, letter):
    path, card = await answered(world, letter)
    await letter.post(f"{path}/applied", {"ok": False, "result": "The login expired"})

    assert card.shown == Mentions("Failed", "The login expired")
    [daily] = await keep_alive(world, letter, days=1)
    assert daily.shown == Mentions("Publish the draft?", "not be applied", "The login expired")


async def test_a_second_try_mends_a_failure_and_nothing_takes_applied_back(world, letter):
    path, card = await answered(world, letter)
    await letter.post(f"{path}/applied", {"ok": False, "result": "Timed out"})
    await letter.post(f"{path}/applied", {"ok": False, "result": "The login expired"})
    assert card.shown == Mentions("Failed", "The login expired")

    await letter.post(f"{path}/applied", {"result": "Sent"})
    last = await letter.post(f"{path}/applied", {"ok": False, "result": "Oops"})
    assert (last["state"], last["outcome"]) == ("applied", "Sent")


@pytest.mark.parametrize(
    ("result", "kept"), [("", None), ("x" * 9_000, "x" * 1_999 + "…")], ids=["blank", "long"]
)
async def test_no_result_is_too_long_or_too_short_to_confirm_an_answer(world, letter, result, kept):
    path, _ = await answered(world, letter)

    done = await letter.post(f"{path}/applied", {"result": result})
    assert (done["state"], done["outcome"]) == ("applied", kept)


async def test_an_answer_that_nobody_picks_up_is_chased_until_it_is(world, letter):
    path, card = await answered(world, letter)
    await world.wait(hours=1)
    assert "Not applied" in card.shown

    first, weekly = await keep_alive(world, letter, days=9)
    assert "Not applied" in first.shown
    assert "Not applied" in weekly.shown
    assert "Not applied" in (await world.open_home()).shown
    assert len((await letter.get("/v1/context"))["answers"]) == 1

    await letter.post(f"{path}/applied")
    assert "Not applied" not in card.shown + weekly.shown + world.slack.home(ANA).shown
    assert (await letter.get("/v1/context"))["answers"] == []


async def test_a_pile_of_unapplied_answers_is_all_within_reach(world, letter):
    for number in range(26):
        await letter.ask(f"Publish draft {number}?")
    home = await world.open_home()
    for _ in range(26):
        await world.click(home, "Publish")

    [daily] = await keep_alive(world, letter, days=1)
    assert daily.shown.count("Not applied") == 8
    await world.click(daily, "18 more decisions")
    window, seen = world.slack.modal(ANA), 0
    while "Next" in window.buttons:
        seen += window.shown.count("Not applied")
        await world.click(window, "Next")
    assert seen + window.shown.count("Not applied") == 26


async def test_the_owner_can_stop_the_chase(world, letter):
    path, card = await answered(world, letter)
    await world.wait(hours=1)
    await world.click(card, "Stop waiting")

    assert card.shown == Mentions("Failed", "never picked")
    assert await keep_alive(world, letter, days=2) == []
    assert (await letter.get(path))["state"] == "failed"


async def test_a_workflow_is_not_chased_for_the_time_that_pulse_was_down(world, letter):
    _, card = await answered(world, letter)
    await world.restart(after=timedelta(hours=5))
    assert "Not applied" not in card.shown

    await world.wait(hours=1)
    assert "Not applied" in card.shown


async def test_an_answer_taken_and_never_confirmed_is_unknown_and_can_be_retried(world, letter):
    path, card = await answered(world, letter)
    await letter.get(path)
    await world.wait(days=1)
    assert (await letter.get(path))["state"] == "unknown"
    assert "Outcome unknown" in card.shown

    await world.click(card, "Retry")
    [again] = (await letter.get("/v1/context"))["answers"]
    assert (again["state"], card.buttons) == ("answered", [])
    assert (await letter.get(path))["answer"]["option"] == "Publish"


async def test_an_unknown_outcome_that_had_no_card_offers_retry_in_the_list_for_a_week(world, letter):
    asked = await letter.ask()
    await world.click(await world.command("decisions substack"), "Publish")
    await letter.decision(asked)

    await keep_alive(world, letter, days=2)
    assert (await world.command("decisions substack")).buttons == ["Retry"]
    await keep_alive(world, letter, days=7)
    assert (await world.command("decisions substack")).buttons == []


async def test_only_the_owner_retries_spending(world, letter):
    path, _ = await answered(world, letter, options=SPEND)
    await letter.get(path)
    await world.wait(days=1)

    [told] = await world.click(await page(world, "decisions", user=BEN), "Retry", user=BEN)
    assert told.shown == Mentions("Only the owner", "retry", "ask @Ana")
    assert (await letter.get(path))["state"] == "unknown"


async def test_an_expired_question_approves_nothing_and_the_owner_hears_of_it(world, letter):
    asked, card = await carded(world, letter, recommend="Publish", expires_at=world.now + timedelta(hours=2))
    assert "Expires" in card.shown

    [daily] = await keep_alive(world, letter, days=1)
    after = await letter.decision(asked)
    assert (after["state"], after["answer"]) == ("expired", None)
    assert card.shown == Mentions("Expired", "nothing was approved")
    assert card.buttons == []
    assert daily.shown == Mentions("Publish the draft?", "expired")


async def test_a_withdrawal_shows_on_the_card_and_with_its_evidence_in_the_log(world, letter):
    asked, card = await carded(world, letter)
    why = {"reason": "It went out by hand", "evidence": "post 812"}
    for _ in range(2):
        await letter.post(f"/v1/decisions/{asked['id']}/withdraw", why)

    assert card.shown == "Publish the draft?\nWithdrawn: It went out by hand"
    log = (await page(world, "log")).shown
    assert log.count("It went out by hand") == 1
    assert log == Mentions("Reason", "It went out by hand", "evidence: post 812")


async def test_an_answered_question_cannot_be_withdrawn(world, letter):
    path, _ = await answered(world, letter)

    await letter.post(f"{path}/withdraw", {"reason": "Too late"}, expect=409)
    assert (await letter.get(path))["answer"]["option"] == "Publish"


async def test_a_card_that_blocks_for_a_day_goes_to_the_collaborators_once(world, letter):
    asked, card = await carded(world, letter)
    await world.wait(hours=23)
    assert cards_for(world, BEN) == []

    await keep_alive(world, letter, days=3)
    [passed_on] = cards_for(world, BEN)
    assert passed_on.shown == Mentions("blocked work", "35 hours")
    await world.click(passed_on, "Hold", user=BEN)
    assert "Answered by @Ben" in card.shown
    assert (await letter.decision(asked))["answer"]["by"] == BEN


async def test_a_card_goes_to_a_collaborator_named_while_it_waited(world):
    letter = await world.goal(collaborators=[])
    await carded(world, letter)
    await world.goal(collaborators=[CLEO])

    await world.wait(days=1)
    assert len(cards_for(world, CLEO)) == 1


@pytest.mark.parametrize(
    "question", [{}, {"options": SPEND, "blocks": "ads"}], ids=["not blocking", "owner's"]
)
async def test_other_cards_are_not_passed_on(world, letter, question):
    await letter.ask(**question)
    await world.wait(days=2)

    assert cards_for(world, BEN) == []


async def test_a_pause_holds_a_card_until_the_goal_resumes(world, letter):
    await world.command("pause substack")
    await letter.ask(blocks="Monday's issue")
    await world.wait(days=2)
    assert world.news() == []

    await world.command("resume substack")
    [card] = world.news()
    assert "Publish" in card.buttons


async def test_a_pause_only_puts_off_passing_a_card_on(world, letter):
    await carded(world, letter)
    await world.command("pause substack")
    await world.wait(days=2)
    assert cards_for(world, BEN) == []

    await world.command("resume substack")
    await world.wait(days=1)
    assert len(cards_for(world, BEN)) == 1


async def test_the_log_says_what_who_why_and_what_came_of_it(world, letter):
    asked, card = await carded(world, letter, recommend="Publish")
    await change(world, card, {"option": "Hold", "reason": "A holiday"})
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {"result": "Moved to Tuesday"})

    log = await world.command("log substack", user=BEN)
    assert log.only_for == BEN
    what, facts = log.shown.splitlines()[2:4]
    assert what == Mentions("Publish the draft?", "→ Hold", "not the recommended", "Publish")
    assert facts == Mentions("@Ana · Reason", "A holiday")
    assert facts == Mentions("Applied", "Moved to Tuesday")


async def test_the_log_turns_its_pages_newest_first(world, letter):
    for number in range(13):
        asked = await letter.ask(f"Draft {number}?")
        await letter.post(f"/v1/decisions/{asked['id']}/withdraw", {"reason": "Done"})

    log = await world.command("log substack")
    assert log.shown.index("Draft 12?") < log.shown.index("Draft 1?")
    assert "Draft 0?" not in log.shown
    await world.click(log, "Next")
    assert "Draft 0?" in log.shown
    assert log.buttons == ["Export as CSV", "Previous"]


@pytest.mark.parametrize("word", ["log", "memory", "decisions"])
async def test_other_members_read_none_of_it(world, letter, word):
    await letter.ask()

    told = await world.command(f"{word} substack", user=CLEO)
    assert told.shown == Mentions("Only the owner", "collaborators", "Substack")
