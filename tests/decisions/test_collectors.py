"""One approval releases one caller, and the card says what that caller did."""

import asyncio
import os
import sys

import pytest

from tests.decisions.kit import TONE, carded, change, keep_alive
from tests.facts import Mentions

ASK = "decide", "Send it?", "--option", "Send", "--option", "Hold", "--expect", "Send", "--id", "X"
PATH = "/v1/decisions/X"


async def pulse_decide(world, letter):
    """Gives the process once it is waiting for the answer."""
    env = os.environ | {"PULSE_URL": world.url, "PULSE_TOKEN": letter.token, "HOME": str(world.home)}
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", "pulse", *ASK, env=env, **pipes)
    assert b"Waiting" in await process.stderr.readline()
    return process


async def card_of_the_wait(world):
    await world.slack.until(lambda: any("Send" in each.buttons for each in world.dms()))
    return world.dms()[-1]


async def approved(world, letter, values=None):
    _, card = await carded(world, letter, id="X")
    await change(world, card, values or {"option": "Publish"})
    return card


def options_in(*replies):
    return [reply["answer"] and reply["answer"]["option"] for reply in replies]


async def test_one_click_releases_one_of_three_commands(world, letter):
    processes = [await pulse_decide(world, letter) for _ in range(3)]
    await world.click(await card_of_the_wait(world), "Send")

    assert sorted([await each.wait() for each in processes]) == [0, 1, 1]


@pytest.mark.parametrize(
    "values", [{"text": "Yes, go ahead"}, {"option": "Hold"}, {"option": "No, none of these"}]
)
async def test_an_answer_that_stops_the_script_is_not_called_applied(world, letter, values):
    process = await pulse_decide(world, letter)
    card = await card_of_the_wait(world)
    await change(world, card, values)
    assert await process.wait() == 1
    await world.settle()

    assert card.shown == Mentions("workflow stopped", "only if “Send”")
    assert "Applied" not in card.shown
    world.news()
    told = [each for each in await keep_alive(world, letter, days=1) if "stopped at the answer" in each.shown]
    assert len(told) == ("text" in values)


async def test_own_words_that_an_older_command_confirms_are_not_called_applied(world, letter):
    card = await approved(world, letter, {"text": "Yes, go ahead"})
    await letter.post(f"{PATH}/applied", {"result": "The workflow has the answer."})

    assert ("No option" in card.shown, "Applied" in card.shown) == (True, False)


async def test_of_callers_with_no_name_only_the_first_gets_the_approval(world, letter):
    await approved(world, letter)
    question = {"id": "X", "question": "Publish the draft?", "options": ["Publish", "Hold"]}
    first, second = await letter.get(PATH), await letter.get(f"{PATH}?wait=30")
    repeat = await letter.post("/v1/decisions", question | {"blocks": "Monday's issue"})
    assert options_in(first, second, repeat) == ["Publish", None, None]
    assert (second["state"], second["collected_answer"]["option"]) == ("collected", "Publish")
    assert (await letter.get("/v1/context"))["answers"] == []

    await letter.post(f"{PATH}/applied")
    assert (await letter.get(PATH)).items() >= {"state": "applied", "answer": None}.items()


async def test_a_collector_whose_reply_was_lost_reads_it_again_and_retry_frees_it(world, letter):
    card = await approved(world, letter)
    replies = [await letter.get(f"{PATH}?collector={name}") for name in "aba"]
    assert options_in(*replies) == ["Publish", None, "Publish"]

    await world.wait(days=1)
    await world.click(card, "Retry")
    assert options_in(*[await letter.get(f"{PATH}?collector={name}") for name in "ba"]) == ["Publish", None]


async def test_a_preference_is_for_every_caller(world, letter):
    _, card = await carded(world, letter, **TONE, id="X")
    await world.click(card, "Dry")

    assert options_in(await letter.get(PATH), await letter.get(PATH)) == ["Dry", "Dry"]


async def test_a_program_that_asks_and_then_polls_still_gets_an_always(world, letter):
    await approved(world, letter, {"option": "Publish", "always": ["Always answer this way"]})
    asked = await letter.post(
        "/v1/decisions", {"question": "Publish the draft?", "options": ["Publish", "Hold"]}
    )

    assert options_in(asked, await letter.get(f"/v1/decisions/{asked['id']}")) == ["Publish", "Publish"]


async def test_a_restarted_program_with_no_name_asks_again_and_polls_for_its_approval(world, letter):
    await approved(world, letter)
    question = {"id": "X", "question": "Publish the draft?", "options": ["Publish", "Hold"]}
    asks = [await letter.post("/v1/decisions", question | {"blocks": "Monday's issue"}) for _ in range(2)]
    polls = [await letter.get(PATH + query) for query in ("?wait=30", "?collector=rival", "")]

    assert [(each["state"], each["answer"]) for each in asks] == [("open", None)] * 2
    assert options_in(*polls) == ["Publish", None, None]


async def test_the_context_lists_an_approval_without_giving_it_away(world, letter):
    await approved(world, letter)
    [listed] = (await letter.get("/v1/context"))["answers"]

    assert (listed["id"], listed["answer"]["option"]) == ("X", None)
    assert "collects it" in listed["answer"]["text"]
    assert options_in(await letter.get(PATH)) == ["Publish"]
