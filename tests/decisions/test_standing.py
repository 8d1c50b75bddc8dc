"""Never asked twice, and never approved by accident."""

import pytest

from tests.decisions.kit import SPEND, TONE, carded, change, digest, keep_alive, page, remembered
from tests.facts import Mentions
from tests.world import ANA, BEN

ALWAYS = {"always": ["Always answer this way"]}


async def test_a_preference_is_asked_once(world, letter):
    _, card = await carded(world, letter, **TONE)
    assert "will remember" in card.shown
    await change(world, card, {"option": "Dry", "reason": "Our readers are lawyers"})
    await world.restart()

    again = await letter.ask(**TONE | {"options": ["Dry", "Warm"]}, blocks="the next issue")
    assert again["state"] == "answered"
    assert again["answer"].items() >= {"option": "Dry", "by": ANA, "standing": True}.items()
    assert again["answer"]["reason"] == "Our readers are lawyers"
    assert world.news() == []
    assert (await page(world, "log")).shown == Mentions("from memory", "Which tone?", "→ Dry")


async def test_answers_from_memory_cause_no_message_even_if_never_confirmed(world, letter):
    asked, card = await carded(world, letter, **TONE)
    await world.click(card, "Dry")
    await letter.post(f"/v1/decisions/{asked['id']}/applied")
    await letter.ask(**TONE)

    assert await keep_alive(world, letter, days=3) == []
    assert (await page(world, "decisions")).shown == Mentions("Nothing to decide", "Substack")


async def test_approving_one_draft_never_approves_the_next(world, letter):
    _, card = await carded(world, letter)
    await world.click(card, "Publish")

    asked, _ = await carded(world, letter)
    assert asked["state"] == "open"


async def test_two_approvals_never_share_a_card(world, letter):
    _, card = await carded(world, letter)
    second, _ = await carded(world, letter)
    await world.click(card, "Publish")

    assert (await letter.decision(second))["state"] == "open"


async def test_always_makes_an_approval_stand_until_it_is_removed_from_memory(world, letter):
    _, card = await carded(world, letter)
    await change(world, card, {"option": "Publish"} | ALWAYS)
    assert (await letter.ask())["answer"]["option"] == "Publish"

    await world.choose(await page(world, "memory"), "Remove")
    assert (await letter.ask())["state"] == "open"


@pytest.mark.parametrize(
    ("subject", "reach"), [(None, "this very question"), ("publishing", "every question on “publishing”")]
)
async def test_always_says_how_far_it_reaches(world, letter, subject, reach):
    _, card = await carded(world, letter, subject=subject)
    await world.click(card, "Something else")

    assert f"For {reach} with these options." in world.slack.modal(ANA).shown


@pytest.mark.parametrize(
    ("user", "options"), [(BEN, ["Publish"]), (ANA, SPEND)], ids=["collaborator", "spend"]
)
async def test_always_is_for_the_owner_and_never_for_spending(world, letter, user, options):
    await letter.ask(options=options)
    await world.click(await digest(world), "Something else", user=user)

    form = world.slack.modal(user).shown
    assert "Your own words" in form
    assert "Always" not in form


async def test_a_preference_that_spends_is_asked_every_time(world, letter):
    _, card = await carded(world, letter, options=SPEND, kind="preference")
    assert "remember" not in card.shown
    await world.click(card, "Buy (spends money)")

    assert (await letter.ask(options=SPEND, kind="preference"))["state"] == "open"


async def test_a_standing_answer_needs_the_same_workflow_subject_kind_and_options(world, letter):
    tone = TONE | {"subject": "tone"}
    _, card = await carded(world, letter, **tone)
    await world.click(card, "Dry")
    other = await world.goal("podcast")

    assert (await letter.ask(**tone | {"question": "And the tone?"}))["state"] == "answered"
    assert (await other.ask(**tone))["state"] == "open"
    for difference in (
        {"subject": "length"},
        {"kind": "approval"},
        {"options": ["Warm", "Dry", "Loud"]},
        {"options": ["Warm", {"label": "Dry", "effect": "spend"}]},
    ):
        assert (await letter.ask(**tone | difference))["state"] == "open", difference


async def test_the_same_subject_with_other_options_leaves_the_earlier_answer_standing(world, letter):
    _, card = await carded(world, letter, **TONE)
    await world.click(card, "Dry")
    _, card = await carded(world, letter, **TONE | {"options": ["Warm", "Loud"]})
    await world.click(card, "Loud")

    assert (await letter.ask(**TONE))["answer"]["option"] == "Dry"
    assert await remembered(letter) == Mentions("→ Loud", "“Warm” or “Loud”", "[standing answer]")


async def test_a_standing_answer_is_matched_on_what_was_asked_and_not_on_its_masked_text(world, letter):
    doge, btc = (TONE | {"question": f"Sell everything in token={coin}?"} for coin in ("DOGE", "BTC"))
    for question, option in ((doge, "Warm"), (btc, "Dry")):
        _, card = await carded(world, letter, **question)
        assert question["question"] in card.shown
        await world.click(card, option)

    assert [(await letter.ask(**each))["answer"]["option"] for each in (doge, btc)] == ["Warm", "Dry"]
    assert "token=DOGE?” → Warm" in (await page(world, "memory")).shown


async def test_a_question_that_arrives_masked_is_asked_every_time(world, letter):
    unclear = TONE | {"question": "Sell everything in token=[masked]"}
    _, card = await carded(world, letter, **unclear)
    await world.click(card, "Warm")

    assert (await letter.ask(**unclear))["state"] == "open"
    assert "[standing answer]" not in await remembered(letter)


async def test_a_preference_with_an_id_is_asked_again_once_it_is_removed_from_memory(world, letter):
    asked, card = await carded(world, letter, **TONE, id="tone")
    await world.click(card, "Dry")
    await letter.post("/v1/decisions/tone/applied")
    await world.choose(await page(world, "memory"), "Remove")
    assert (await letter.decision(asked)).items() >= {"state": "withdrawn", "answer": None}.items()

    _, card = await carded(world, letter, **TONE, id="tone")
    await world.click(card, "Warm")
    assert (await letter.decision(asked))["answer"]["option"] == "Warm"


async def test_a_collaborators_answer_does_not_replace_the_owners_line(world, letter):
    _, card = await carded(world, letter, **TONE)
    await world.click(card, "Dry")
    await letter.ask(**TONE | {"options": ["Warm", "Loud"]})
    await world.click(await digest(world), "Loud", user=BEN)

    assert (await letter.ask(**TONE))["answer"]["option"] == "Dry"


async def test_the_same_open_preference_joins_the_card(world, letter):
    first, card = await carded(world, letter, **TONE, id="monday")
    second = await letter.ask(**TONE, id="tuesday", blocks="Tuesday's issue")
    assert world.news() == []
    await world.click(card, "Warm")

    for asked, id in ((first, "monday"), (second, "tuesday")):
        now = await letter.decision(asked)
        assert (now["id"], now["answer"]["option"]) == (id, "Warm")


async def test_a_blocking_twin_brings_the_card_forward(world, letter):
    await letter.ask(**TONE)
    _, card = await carded(world, letter, **TONE)

    assert "Blocks Monday's issue" in card.shown
    assert "1 to decide" in (await page(world, "decisions")).shown


async def test_a_joined_card_stays_for_the_asker_who_has_not_withdrawn(world, letter):
    first, card = await carded(world, letter, **TONE, id="monday")
    await letter.ask(**TONE, id="tuesday")
    await letter.post("/v1/decisions/monday/withdraw", {"reason": "Monday is over"})
    await world.click(card, "Warm")

    assert (await letter.decision(first)).items() >= {"state": "withdrawn", "answer": None}.items()
    await letter.post("/v1/decisions/monday/applied", expect=409)
    assert [each["id"] for each in (await letter.get("/v1/context"))["answers"]] == ["tuesday"]


async def test_a_joined_card_lasts_as_long_as_any_asker_needs_it(world, letter):
    _, card = await carded(world, letter, **TONE, expires_at="2027-01-04T11:00:00Z")
    await letter.ask(**TONE, expires_at="2027-01-04T13:00:00Z")

    await world.wait(hours=2)
    assert "Warm" in card.buttons
    await world.wait(hours=1)
    assert "Expired" in card.shown
