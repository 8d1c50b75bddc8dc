"""A card, and who may do what with it."""

import asyncio
import copy

import pytest

from tests.decisions.kit import SPEND, carded, change, digest, keep_alive, page, remembered
from tests.facts import Mentions
from tests.world import ANA, BEN, CLEO, DEV, GUEST, OUTSIDER


async def click_as_it_was(world, card, blocks, label, user=ANA):
    """A screen that has not caught up still shows the old buttons."""
    now, card.blocks = card.blocks, blocks
    before = len(world.slack.whispered)
    await world.click(card, label, user=user)
    card.blocks = now
    return world.slack.whispered[before:]


async def test_a_blocking_question_gets_a_card_at_once(world, letter):
    _, card = await carded(world, letter, recommend="Publish", why="It passed every check.")

    assert card.username == "Substack Pulse"
    assert card.shown.startswith(
        "Publish the draft?\nThe workflow recommends: Publish\nIt passed every check."
    )
    assert "Blocks Monday's issue" in card.shown
    assert card.buttons == ["Accept", "Change"]


async def test_a_question_that_blocks_nothing_is_in_home_at_once_and_in_the_next_daily_message(world, letter):
    home = await world.open_home()
    await letter.ask()
    assert world.news() == []
    assert "Publish" in home.buttons

    [daily] = await keep_alive(world, letter, days=1)
    assert "Publish" in daily.buttons


async def test_accept_takes_the_recommendation(world, letter):
    asked, card = await carded(world, letter, recommend="Hold")
    await world.click(card, "Accept")

    answer = (await letter.decision(asked))["answer"]
    assert (answer["option"], answer["text"], answer["by"]) == ("Hold", None, ANA)


async def test_with_no_recommendation_the_options_are_the_buttons(world, letter):
    asked, card = await carded(world, letter, why="Two links are dead.")
    assert "Two links are dead." in card.shown
    assert card.buttons == ["Publish", "Hold", "Something else"]

    await world.click(card, "Hold")
    assert (await letter.decision(asked))["answer"]["option"] == "Hold"


@pytest.mark.parametrize(
    ("form", "answer", "said"),
    [
        ({"option": "Hold"}, ("Hold", None, False), "Hold"),
        ({"option": "No, none of these"}, (None, None, True), "Refused"),
        (
            {"text": "Only to paying readers"},
            (None, "Only to paying readers", False),
            "Only to paying readers",
        ),
    ],
)
async def test_an_overrule_and_its_reason_reach_the_asker_and_memory_at_once(
    world, letter, form, answer, said
):
    asked, card = await carded(world, letter, recommend="Publish")
    waiting = asyncio.create_task(letter.get(f"/v1/decisions/{asked['id']}?wait=30"))
    assert await change(world, card, form | {"reason": "It is a holiday"}) == {}

    given = (await waiting)["answer"]
    assert (given["option"], given["text"], given["refused"]) == answer
    assert given["reason"] == "It is a holiday"
    line = f"(Ana, owner): “Publish the draft?” → {said} (not the recommended “Publish”)"
    assert await remembered(letter) == Mentions(line, "It is a holiday")
    assert said in card.shown
    assert card.shown == Mentions("Reason", "It is a holiday")


@pytest.mark.parametrize("form", [{}, {"reason": "Hmm"}, {"option": "Publish", "text": "but not to Acme"}])
async def test_a_form_with_no_answer_or_with_two_is_sent_back(world, letter, form):
    asked, card = await carded(world, letter)

    assert list(await change(world, card, form)) == ["text"]
    assert (await letter.decision(asked))["state"] == "open"


@pytest.mark.parametrize("where", range(5), ids=["card", "daily", "digest", "home", "list"])
async def test_every_copy_shows_who_chose_what(world, letter, where):
    asked, card = await carded(world, letter)
    [daily] = await keep_alive(world, letter, days=1)
    copies = [card, daily, await digest(world), await world.open_home(), await page(world, "decisions")]

    await world.click(copies[where], "Hold")
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {"result": "Kept as a draft"})

    for each in copies:
        assert each.shown == Mentions("→ Hold\n", "Answered by @Ana")
        assert each.shown == Mentions("Applied", "Kept as a draft")
        assert "Hold" not in each.buttons


async def test_the_private_list_is_redrawn_when_it_is_answered_in(world, letter):
    await letter.ask()
    listed = await world.command("decisions substack")
    assert listed.shown == Mentions("1 to decide", "Substack")

    await world.click(listed, "Hold")
    assert "Nothing to decide" in listed.shown
    assert "→ Hold" in listed.shown


async def test_of_two_people_who_click_together_one_wins_and_the_other_is_told(world, letter):
    asked = await letter.ask()
    shared = await digest(world)
    clicks = world.slack.click(ANA, shared, "Publish"), world.slack.click(BEN, shared, "Hold")
    await asyncio.gather(*clicks)
    await world.settle()

    answer = (await letter.decision(asked))["answer"]
    assert (answer["by"], answer["option"]) in [(ANA, "Publish"), (BEN, "Hold")]
    [told] = [each for each in world.slack.whispered if "already answered" in each.shown]
    assert told.only_for != answer["by"]
    assert (await remembered(letter)).count("Publish the draft?") == 1


async def test_a_click_that_slack_delivers_twice_is_one_answer(world, letter):
    _, card = await carded(world, letter)
    await world.click(card, "Publish")
    await world.slack.redeliver()
    await world.settle()

    assert world.slack.whispered == []
    assert (await page(world, "log")).shown.count("Publish the draft?") == 1


async def test_a_card_works_after_a_restart_and_only_once(world, letter):
    asked, card = await carded(world, letter)
    old = copy.deepcopy(card.blocks)
    await world.restart()
    await world.click(card, "Publish")
    await world.restart()

    [told] = await click_as_it_was(world, card, old, "Hold")
    assert told.shown == Mentions("You already answered", "Publish")
    assert (await letter.decision(asked))["answer"]["option"] == "Publish"


async def test_a_form_left_open_loses_to_an_earlier_answer(world, letter):
    asked = await letter.ask()
    shared = await digest(world)
    await world.click(shared, "Something else")
    await world.click(shared, "Hold", user=BEN)

    errors = await world.submit({"option": "Publish"})
    assert errors == {"option": Mentions("Ben already answered", "Hold")}
    assert (await letter.decision(asked))["answer"]["by"] == BEN


@pytest.mark.parametrize("user", [CLEO, DEV, GUEST, OUTSIDER])
async def test_someone_who_only_sees_a_card_is_refused_privately(world, letter, user):
    asked = await letter.ask(recommend="Publish")
    shared = await digest(world)

    [told] = await world.click(shared, "Accept", user=user)
    assert told.only_for == user
    assert "ask" in told.shown
    await world.click(shared, "Change", user=user)
    assert "submit" not in world.slack.modal(user).definition
    assert (await letter.decision(asked))["state"] == "open"
    assert "Accept" in shared.buttons


@pytest.mark.parametrize(
    ("effect", "warning"), [("spend", "spends money"), ("irreversible", "cannot be undone")]
)
async def test_spending_and_what_cannot_be_undone_are_for_the_owner_alone(world, letter, effect, warning):
    asked = await letter.ask("Go?", [{"label": "Go", "effect": effect}, "Wait"])
    shared = await digest(world)
    assert "The owner decides" in shared.shown

    [told] = await world.click(shared, "Wait", user=BEN)
    assert told.shown == Mentions("Only the owner", "Substack", "ask @Ana")
    await world.click(shared, f"Go ({warning})")
    assert (await letter.decision(asked))["answer"]["option"] == "Go"


async def test_a_late_click_on_a_withdrawn_question_says_why(world, letter):
    asked, card = await carded(world, letter)
    old = copy.deepcopy(card.blocks)
    await letter.post(f"/v1/decisions/{asked['id']}/withdraw", {"reason": "The draft was deleted."})

    [told] = await click_as_it_was(world, card, old, "Publish")
    assert told.shown == Mentions("withdrawn", "The draft was deleted")
    after = await letter.decision(asked)
    assert (after["state"], after["answer"]) == ("withdrawn", None)


async def test_a_late_click_on_an_applied_answer_changes_nothing(world, letter):
    asked = await letter.ask()
    shared = await digest(world)
    old = copy.deepcopy(shared.blocks)
    await change(world, shared, {"option": "No, none of these"})
    applied = await letter.post(f"/v1/decisions/{asked['id']}/applied")

    [told] = await click_as_it_was(world, shared, old, "Publish", BEN)
    assert told.shown == Mentions("@Ana already refused")
    assert await letter.decision(asked) == applied


async def test_a_late_click_on_an_expired_question_says_so(world, letter):
    asked, card = await carded(world, letter, expires_at="2027-01-04T11:00:00Z")
    old = copy.deepcopy(card.blocks)
    await world.wait(hours=1)

    [told] = await click_as_it_was(world, card, old, "Publish")
    assert told.shown == Mentions("has expired")
    assert (await letter.decision(asked))["answer"] is None


async def test_a_yes_in_a_cards_thread_approves_nothing_and_brings_the_buttons_again(world, letter):
    asked, card = await carded(world, letter, recommend="Publish")

    [again] = await world.say("yes", thread=card)
    assert "not answered yet" in again.shown
    assert (await letter.decision(asked))["state"] == "open"

    await world.click(again, "Accept")
    assert "not answered yet" not in again.shown
    assert "Answered by @Ana" in card.shown


@pytest.mark.parametrize("end", ["answer", "withdraw", "expire"])
async def test_needs_you_is_shown_only_with_something_to_answer(world, letter, end):
    asked, card = await carded(world, letter, options=SPEND, expires_at="2027-01-04T10:30:00Z")
    shared, home = await digest(world), await world.open_home()
    assert "1 to decide" in shared.shown
    await world.click(home, "Open")
    assert "Needs you" in home.shown

    if end == "answer":
        await world.click(card, "Wait")
    elif end == "withdraw":
        await letter.post(f"/v1/decisions/{asked['id']}/withdraw", {"reason": "Sold out"})
    else:
        await world.wait(minutes=30)

    assert "Needs you" not in home.shown
    for each in (shared, await digest(world), await world.command("list")):
        assert "to decide" not in each.shown
    assert "Publish the draft?" not in (await remembered(letter)).partition("Waiting on the owner")[2]


async def test_a_new_target_from_a_card_keeps_what_else_was_edited_while_it_waited(world):
    aim = {"target": 100, "by": "2027-03-31"}
    letter = await world.goal(metrics={"subscribers": aim})
    await letter.history([96, 98, 100, 102])
    await world.goal(metrics={"subscribers": aim | {"unit": "readers"}})

    await change(world, await page(world, "decisions"), {"option": "Watch it with no target"})
    summary = (await letter.status())["summary"]
    assert "102 readers" in summary
    assert "March" not in summary
