"""Masking spoils nothing for those who decide, and what they type stays out of channels."""

import json

from tests.decisions.kit import carded, change, digest, page, remembered
from tests.model.scripts import say
from tests.world import ANA, CHANNEL, PULSE

LINK = "https://cms.example.com/preview/7?token=s3cr3tPr3view"
WORDS = "Use https://cms.example.com/preview/8?token=0therPr3view instead"


async def test_a_link_to_open_is_whole_in_private_and_masked_elsewhere(model, world, letter):
    model.on("news", say("Seen."))
    _, card = await carded(world, letter, f"Publish {LINK} today?", why=f"See {LINK}", recommend="Publish")
    await world.click(card, "Change")

    for private in (card, await world.open_home(), world.slack.modal(ANA)):
        assert private.shown.count(LINK) == 2
    public = await digest(world)
    assert "token=[masked]" in public.shown
    await world.submit({"option": "Publish"})
    elsewhere = [public.blocks, (await page(world, "log")).blocks, await remembered(letter)]
    assert "s3cr3t" not in json.dumps(elsewhere) + repr(model.asked("news"))


async def test_an_answer_reaches_the_workflow_as_typed_and_no_channel(world, letter):
    asked, card = await carded(world, letter)
    public = await digest(world)
    [listed] = await world.say(f"{PULSE} substack decisions", channel=CHANNEL)
    await change(world, card, {"text": WORDS, "reason": "Ben is leaving, password=hunter2"})

    answer = (await letter.decision(asked))["answer"]
    assert (answer["text"], answer["reason"]) == (WORDS, "Ben is leaving, password=hunter2")
    assert WORDS in card.shown
    assert "0therPr3view" not in await remembered(letter)
    for message in (public, listed):
        assert "their own words" in message.shown
        assert "leaving" not in message.shown and "preview" not in message.shown


async def test_options_that_differ_only_in_what_is_masked_stay_apart(world, letter):
    asked, card = await carded(
        world, letter, options=["Sell token=DOGE", "Sell token=BTC"], kind="preference"
    )
    await world.click(card, "Sell token=BTC")

    again = await letter.ask(options=["Sell token=BTC", "Sell token=DOGE"], kind="preference")
    assert {each["answer"]["option"] for each in (again, await letter.decision(asked))} == {"Sell token=BTC"}
