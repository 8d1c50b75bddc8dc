from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from bot.config.callback_urls import prefix, require_allowed
from pulse.errors import Refusal
from tests.connectors.kit import DROP, signing_secret
from tests.decisions.kit import TONE, change
from tests.facts import Mentions

RESUME = "/resume/41?signature=a%2Fb%7e+c&x=%41"
N8N = "https://n8n.example.com"


async def asked_with_card(world, far, **more):
    letter = await world.goal()
    asked = await letter.ask(callback=far.url + RESUME, **more)
    [card] = world.news()
    return letter, asked, card


async def test_an_answer_is_called_back_as_given_signed_and_then_applied(far, world):
    letter, asked, card = await asked_with_card(world, far)
    assert far.received == []
    await world.click(card, "Publish")
    [call] = far.received
    body = Webhook(await signing_secret(world)).verify(call.raw, call.headers)
    assert (call.path, body["type"], body["option"]) == (RESUME, "decision.chosen", "Publish")
    assert (await letter.decision(asked))["state"] == "applied"
    assert "Applied" in card.shown


@pytest.mark.parametrize(
    ("values", "kind"),
    [({"option": "No, none of these"}, "decision.refused"), ({"text": "Publish"}, "decision.replied")],
)
async def test_a_refusal_or_a_persons_own_words_name_no_option(far, world, values, kind):
    _, _, card = await asked_with_card(world, far, recommend="Publish")
    await change(world, card, values)
    assert (far.received[0].body["type"], far.received[0].body["option"]) == (kind, None)


async def test_an_expiry_is_called_back_and_approves_nothing(far, world):
    letter, asked, _ = await asked_with_card(world, far, expires_at=world.now + timedelta(hours=1))
    await world.wait(hours=1)
    [call] = far.received
    assert (call.body["type"], call.body["option"], call.body["answer"]) == ("decision.expired", None, None)
    assert (await letter.decision(asked))["state"] == "expired"


async def test_each_asker_of_a_joined_card_hears_its_own_outcome(far, world):
    letter = await world.goal()
    for asker in "abc":
        await letter.ask(**TONE, id=asker, callback=f"{far.url}/resume/{asker}")
    [card] = world.news()
    await letter.post("/v1/decisions/a/withdraw", {"reason": "Not needed."})
    assert [call.body["type"] for call in far.received] == ["decision.withdrawn"]
    assert (await letter.get("/v1/decisions/b"))["state"] == "open"
    await world.click(card, "Warm")
    heard = sorted((call.path, call.body["id"], call.body["option"]) for call in far.received)
    assert heard == [("/resume/a", "a", None), ("/resume/b", "b", "Warm"), ("/resume/c", "c", "Warm")]


async def test_a_standing_answer_is_called_back_until_the_asker_has_begun_to_wait(far, world):
    letter, _, card = await asked_with_card(world, far, **TONE)
    await world.click(card, "Warm")
    far.replies = [409]
    again = await letter.ask(**TONE, callback=f"{far.url}/resume/42")
    await world.wait(seconds=5)
    assert [call.path for call in far.received[1:]] == ["/resume/42"] * 2
    assert (await letter.decision(again))["state"] == "applied"


async def test_a_repeated_question_is_called_back_once(far, world):
    letter, _, card = await asked_with_card(world, far, id="one")
    await world.click(card, "Publish")
    await letter.ask(id="one", callback=far.url + RESUME)
    assert len(far.received) == 1


async def test_retries_outlast_a_restart_under_one_id_and_follow_no_redirect(far, world):
    far.usual = 302
    _, _, card = await asked_with_card(world, far)
    await world.click(card, "Publish")
    assert card.shown == Mentions("Waiting for", "workflow")
    far.usual = 200
    await world.restart(after=timedelta(days=2))
    assert len({(call.path, call.headers["webhook-id"]) for call in far.received}) == 1
    assert "Applied" in card.shown


async def test_a_callback_that_is_refused_for_a_day_fails_and_its_address_is_never_shown(far, world, caplog):
    far.usual = 404
    letter, asked, card = await asked_with_card(world, far)
    await world.click(card, "Publish")
    await world.wait(hours=25, step=timedelta(hours=5))
    assert card.shown == Mentions("Failed", "did not reach", "404")
    seen = [caplog.text, str(await letter.decision(asked)), *(each.shown for each in world.dms())]
    assert "signature" not in " ".join(seen)


async def test_a_callback_that_may_have_arrived_ends_as_unknown_and_can_be_retried(far, world):
    far.replies = [DROP, 410]
    _, _, card = await asked_with_card(world, far)
    await world.click(card, "Publish")
    await world.wait(minutes=1)
    assert card.shown == Mentions("Outcome unknown", "may not have")
    await world.click(card, "Retry")
    assert "Applied" in card.shown


async def test_stop_waiting_ends_the_calls(far, world):
    far.usual = 503
    _, _, card = await asked_with_card(world, far)
    await world.click(card, "Publish")
    await world.wait(hours=1)
    await world.click(card, "Stop waiting")
    tries = len(far.received)
    await world.wait(hours=1)
    assert len(far.received) == tries


async def test_the_workflow_can_still_say_that_it_failed_to_apply_the_answer(far, world):
    letter, asked, card = await asked_with_card(world, far)
    await world.click(card, "Publish")
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {"ok": False, "result": "The site is down."})
    assert (await letter.decision(asked))["state"] == "failed"
    assert card.shown == Mentions("Failed", "The site is down.")


async def test_an_address_that_is_no_longer_allowed_is_not_called(far, world):
    _, _, card = await asked_with_card(world, far)
    await world.restart(pulse_callbacks=[])
    await world.click(card, "Publish")
    assert (far.received, "no longer one" in card.shown) == ([], True)


async def test_another_address_is_refused_with_the_mend_and_asks_nothing(far, world):
    letter = await world.goal()
    refusal = await letter.ask(callback=f"{far.url}/moonlit", expect=400)
    assert "PULSE_CALLBACKS" in refusal["error"]
    assert ("moonlit" in refusal["error"], world.news()) == (False, [])


@pytest.mark.parametrize(
    "address", [f"{N8N}/wait/1?s=/../x", "HTTPS://N8N.example.com:443/wait", f"{N8N}/wait/a/../b"]
)
def test_an_address_within_a_prefix_is_allowed(address):
    require_allowed(address, [f"{N8N}/wait/"])


@pytest.mark.parametrize(
    "address",
    [
        *(
            f"{N8N}{rest}"
            for rest in (".other.example/wait/1", "@other.example/wait/1", ":8443/wait/1", ":0/wait")
        ),
        *(
            f"{N8N}/wait{rest}"
            for rest in ("ing/1", "/../x", "/%2e%2e/x", "/%252e%252e/x", "/..;/x", "/..%5cx")
        ),
        *(f"{N8N}/wait/{rest}" for rest in ("a b", "a\r\nb", "é", "x" * 2_000)),
        *(f"{N8N}/x/../wait/1", "http://n8n.example.com/wait/1", "https://me@n8n.example.com/wait/1"),
        *("", "/wait/1", "https://[", f"{N8N}:port/wait/1"),
    ],
    ids=lambda address: address[:60],
)
def test_any_other_address_is_refused(address):
    with pytest.raises(Refusal):
        require_allowed(address, [f"{N8N}/wait"])


@pytest.mark.parametrize("entry", ["n8n.example.com", "*", "https://*.example.com", f"{N8N}/?a=b"])
def test_a_prefix_must_be_the_start_of_an_address(entry):
    with pytest.raises(ValueError, match="write each like"):
        prefix(entry)


async def test_an_approval_with_a_callback_is_read_only_under_the_callbacks_id(far, world):
    letter, asked, card = await asked_with_card(world, far)
    far.replies = [503]
    await world.click(card, "Publish")
    assert (await letter.decision(asked))["answer"] is None

    await world.wait(minutes=1)
    path = f"/v1/decisions/{asked['id']}?collector={far.received[-1].headers['webhook-id']}"
    assert (await letter.get(path))["answer"]["option"] == "Publish"
    assert (await letter.decision(asked))["answer"] is None
