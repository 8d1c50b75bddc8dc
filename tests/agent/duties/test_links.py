"""A link that the owner must open to decide reaches them whole, whoever asks, and is masked elsewhere."""

import json

import pytest

from tests.agent.kit import newsletter, watched
from tests.builder.kit import ask, coding_agent, rules
from tests.decisions.kit import digest, page
from tests.model.scripts import call, say

LINK = "https://cms.example.com/preview/7?token=s3cr3tPr3view"


async def elsewhere(world):
    return json.dumps([(await digest(world)).blocks, (await page(world, "log")).blocks])


@pytest.mark.parametrize("recommend", ["Yes", None])
async def test_the_agents_question_and_reason_keep_their_link(model, world, recommend):
    await watched(world)
    question = {"question": f"Publish {LINK} today?", "options": ["Yes", "No"], "why": f"See {LINK}"}
    asking = call("ask_owner", recommend=recommend, **question)
    model.on("talk", asking, asking, say("I asked."))
    said = await world.say("Is the draft ready?")

    [card] = [each for each in said if "Publish" in each.shown]
    assert card.shown.count(LINK) == 2
    assert "s3cr3t" not in await elsewhere(world)


async def test_an_inquirys_link_is_whole_only_on_the_owners_card(model, world):
    agent = await coding_agent(world, await watched(world))
    world.news()
    rules(model, "owner")
    question = f"May I publish {LINK} today?"
    thread = await ask(agent, question, id="draft")

    [card] = world.news()
    assert LINK in card.shown
    assert "s3cr3t" not in await elsewhere(world) + repr(model.asked("inquiry"))
    assert (await ask(agent, question, id="draft"))["thread"] == thread["thread"]
    await agent.post("/v1/ask", {"text": question.replace("s3cr3t", "0ther"), "id": "draft"}, expect=409)


@pytest.mark.parametrize("change", ["ask", "auto"])
async def test_the_reason_for_a_change_keeps_its_link_only_on_a_card(model, world, change):
    await newsletter(world, autonomy={"change": change})
    edit = call("change_plan", edit="route", name="drafts", value="measure, draft", why=f"See {LINK}")
    model.on("talk", edit, say("Seen to."))
    said = await world.say("Measure before drafting.")

    assert any(LINK in each.shown for each in said) == (change == "ask")
    assert "s3cr3t" not in await elsewhere(world)
