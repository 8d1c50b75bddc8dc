"""Asking and waiting over HTTP."""

import asyncio
from urllib.parse import quote

import pytest

from tests.api.kit import assert_one_sentence, send


async def waiting_for(world, letter, asked):
    """Gives the wait and the card. The card is the sign that the wait has begun."""
    wait = asyncio.create_task(send(letter, "GET", f"/v1/decisions/{asked['id']}?wait=60"))
    await world.slack.until(lambda: any("Publish" in each.buttons for each in world.dms()))
    [card] = world.news()
    return wait, card


async def test_a_question_repeated_with_its_id_is_one_card_and_another_body_is_refused(world, letter):
    first, *rest = await asyncio.gather(*(letter.ask(id="a", blocks="the issue") for _ in range(3)))

    assert rest == [first, first]
    assert (first["id"], first["state"]) == ("a", "open")
    assert len(world.news()) == 1
    assert_one_sentence((await letter.ask("Delete it?", id="a", expect=409))["error"], '"a"')


async def test_a_repeat_after_the_answer_gives_the_answer(world, letter):
    await letter.ask(id="a", blocks="the issue")
    await world.click(world.news()[0], "Hold")

    assert (await letter.ask(id="a", blocks="the issue"))["answer"]["option"] == "Hold"
    assert world.news() == []


async def test_any_id_can_be_asked_after(letter):
    for id in ("drafts/7", "100%", "%2F", "a b?c#d", "{é}", "a/applied", "a+b", "two\nlines"):
        await letter.ask(id=id)
        assert (await letter.get(f"/v1/decisions/{quote(id, safe='')}"))["id"] == id


async def test_waiting_makes_a_question_block_and_ends_with_the_click(world, letter):
    wait, card = await waiting_for(world, letter, await letter.ask())
    assert "Blocks a waiting" in card.shown

    await world.click(card, "Publish")
    assert (await wait)[1]["answer"]["option"] == "Publish"


async def test_a_wait_that_runs_out_says_open(letter):
    asked = await letter.ask()

    assert await letter.get(f"/v1/decisions/{asked['id']}?wait=0.01") == asked


async def test_a_wait_ends_when_the_question_expires(world, letter):
    wait, _ = await waiting_for(world, letter, await letter.ask(expires_at="2027-01-04T11:00:00Z"))
    await world.wait(hours=1)

    assert (await wait)[1]["state"] == "expired"


async def test_a_stop_ends_a_wait_cleanly_and_the_next_wait_gets_the_answer(world, letter):
    asked = await letter.ask()
    path = f"/v1/decisions/{asked['id']}?wait=60"
    bearer = f"Authorization: Bearer {letter.token}"
    curl = await asyncio.create_subprocess_exec(
        "curl", "-fsS", "--noproxy", "*", "-H", bearer, world.url + path, stdout=asyncio.subprocess.PIPE
    )
    await world.slack.until(lambda: any("Publish" in each.buttons for each in world.dms()))
    await world.settle()
    await world.restart()
    assert b'"state":"open"' in (await curl.communicate())[0]

    wait = asyncio.create_task(letter.get(path))
    [card] = world.news()
    await world.click(card, "Hold")
    assert (await wait)["answer"]["option"] == "Hold"


async def test_a_waiter_that_has_gone_does_not_pick_the_answer_up(world, letter):
    wait, card = await waiting_for(world, letter, await letter.ask())
    wait.cancel()
    await letter.status()
    await world.click(card, "Publish")
    await world.wait(hours=1)

    assert "has not picked" in card.shown


async def test_a_token_revoked_during_a_wait_is_not_given_the_answer(world, letter):
    wait, card = await waiting_for(world, letter, await letter.ask())
    await world.click(await world.command("connect substack"), "Revoke all")
    await world.click(card, "Publish")

    assert (await wait)[0] == 401


@pytest.mark.parametrize(("withdrawn", "cause"), [(False, "not answered yet"), (True, "was withdrawn")])
async def test_only_an_answer_can_be_applied(letter, withdrawn, cause):
    await letter.ask(id="a")
    if withdrawn:
        await letter.post("/v1/decisions/a/withdraw", {"reason": "Done"})

    assert_one_sentence((await letter.post("/v1/decisions/a/applied", expect=409))["error"], cause, ";")
