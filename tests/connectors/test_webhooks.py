import asyncio
from datetime import timedelta

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.agent.kit import ran, step
from tests.connectors.kit import DROP, report, runs_of, signing_secret, statuses, stored_bytes, told
from tests.facts import Mentions
from tests.work.kit import answer_to, collaborators_card, last_run
from tests.world import BEN

BY_MINUTES = timedelta(minutes=20)


async def newsletter(world, far, *, route=("measure", "draft", "publish"), **draft):
    steps = {
        "measure": step("run"),
        "draft": {"webhook": f"{far.url}/draft", "effect": "run"} | draft,
        "proof": {"webhook": f"{far.url}/proof", "effect": "run"},
        "publish": step("outward"),
    }
    return await world.goal(steps=steps, routes={"growth": route})


async def started(world, far, **plan):
    letter = await newsletter(world, far, **plan)
    await world.say("run growth")
    return letter


async def test_a_route_waits_for_its_webhook_step_and_then_goes_on(far, world):
    letter = await started(world, far)
    [start] = far.received
    assert (ran(letter), await statuses(letter)) == (["measure"], ["started"])
    assert (start.body["workflow"], start.body["step"], start.body["learned"]) == ("substack", "draft", "")

    assert await report(world, start, path="/v1/readings", body={"metric": "subscribers", "value": 7}) == 200
    assert await report(world, start, cost_usd=0.25, log="Wrote three drafts.") == 200

    assert await told(world) == Mentions("growth succeeded")
    [run] = await runs_of(letter)
    assert (ran(letter), run["cost_usd"]) == (["measure", "publish"], 0.25)
    assert "Wrote three drafts." in run["log"]
    assert (await letter.get("/v1/readings"))["readings"][0]["run"] == run["id"]


async def test_the_library_verifies_a_start_with_that_workflows_secret_alone(far, world):
    await started(world, far)
    [start], secret = far.received, await signing_secret(world)
    assert Webhook(secret).verify(start.raw, start.headers)["step"] == "draft"

    await world.click(await world.command("connect substack"), "Revoke all")
    with pytest.raises(WebhookVerificationError):
        Webhook(await signing_secret(world)).verify(start.raw, start.headers)
    assert await report(world, start) == 401


async def test_only_the_owner_sees_the_signing_secret(far, world):
    await newsletter(world, far)
    assert "whsec_" not in (await world.command("connect substack", user=BEN)).shown
    assert not any("whsec_" in each.shown for each in world.dms())


async def test_connect_says_that_a_cloud_service_could_not_report(far, world):
    await newsletter(world, far)
    assert "end as stuck" in (await world.command("connect substack")).shown


async def test_a_webhook_step_passes_the_gate(far, world):
    await newsletter(world, far, route=["draft"], effect="outward")
    card = await collaborators_card(world)
    assert far.received == []
    await world.click(card, card.buttons[0])
    await report(world, far.received[0])
    await world.settle()
    assert "Applied" in card.shown


async def test_a_failure_there_stops_the_route_with_its_reason(far, world):
    letter = await started(world, far)
    await report(world, far.received[0], "failed", error="The login has expired")
    assert await told(world) == Mentions("growth failed", "step draft", "The login has expired.")
    assert (ran(letter), await letter.alarms()) == (["measure"], ["failing"])


async def test_a_second_answer_changes_nothing_and_does_not_end_the_next_step(far, world):
    letter = await started(world, far, route=["draft", "proof"])
    await report(world, far.received[0])
    await world.settle()
    assert await report(world, far.received[0]) == 200
    assert await report(world, far.received[0], body={"id": "another", "status": "succeeded"}) == 200
    [run] = await runs_of(letter)
    assert [each["status"] for each in run["steps"]] == ["succeeded", "started"]


@pytest.mark.parametrize("route", [["draft"], ["draft", "proof"]])
async def test_a_failure_after_a_steps_success_fails_the_run(far, world, route):
    letter = await started(world, far, route=route)
    for status in ("succeeded", "failed"):
        await report(world, far.received[0], status)
        await world.settle()
    await report(world, far.received[-1])
    await world.settle()

    [run] = await runs_of(letter)
    assert (run["status"], run["steps"][0]["status"]) == ("failed", "failed")
    assert any(each.shown == Mentions("failed", "step draft") for each in world.news())


@pytest.mark.parametrize("measured", [True, False])
async def test_a_step_that_ends_with_no_reading_of_what_it_measures_says_so(far, world, measured):
    letter = await started(world, far, measures=["subscribers"])
    if measured:
        await report(world, far.received[0], path="/v1/readings", body={"metric": "Subscribers", "value": 7})
    await report(world, far.received[0])
    await world.settle()

    told = " ".join(each.shown for each in world.news())
    assert (told == Mentions("not measure subscribers", "no reading")) != measured
    assert await letter.alarms() == ([] if measured else ["not_measured"])


async def test_an_ended_steps_token_can_do_nothing_else(far, world):
    await started(world, far)
    await report(world, far.received[0])
    reading = {"metric": "subscribers", "value": 7}
    assert await report(world, far.received[0], path="/v1/readings", body=reading) == 401


async def test_the_workflows_own_token_reports_a_step_by_name(far, world):
    letter = await started(world, far, route=["draft", "proof"])
    ended = {"id": far.received[0].body["run"], "status": "succeeded"}
    await letter.post("/v1/runs", ended)
    assert "draft or proof" in (await letter.post("/v1/runs", ended, expect=400))["error"]
    await letter.post("/v1/runs", ended | {"step": "proof"})
    assert await statuses(letter) == ["succeeded"]


@pytest.mark.parametrize("reply", [200, 500, DROP])
async def test_a_report_that_comes_before_the_reply_stands(far, world, reply):
    async def report_first(start):
        await report(world, start)
        return reply

    far.replies = [report_first]
    letter = await started(world, far)
    assert (await statuses(letter), ran(letter)) == (["succeeded"], ["measure", "publish"])


@pytest.mark.parametrize(
    ("status", "cause"), [(404, "404 Not Found"), (500, "500 Internal"), (307, "a redirect, which I do not")]
)
async def test_a_refused_start_fails_at_once(far, world, status, cause):
    far.usual = status
    run = await last_run(await started(world, far))
    assert (run["status"], len(far.received)) == ("failed", 1)
    assert cause in run["error"]


async def test_a_service_that_is_down_fails_the_run(far, world):
    await far.server.close()
    run = await last_run(await started(world, far))
    assert run["error"] == Mentions("step draft", "webhook", "not be reached")


@pytest.mark.parametrize("reply", [DROP, 504])
async def test_a_start_with_an_unknown_outcome_is_not_sent_again(far, world, reply):
    far.usual = reply
    letter = await started(world, far)
    await world.wait(hours=1, step=BY_MINUTES)
    assert await told(world) == Mentions("not confirmed", "1 hour", "may not")
    assert (len(far.received), await statuses(letter)) == (1, ["interrupted"])


async def test_a_start_that_hangs_across_a_restart_can_still_be_reported(far, world):
    released = asyncio.Event()

    async def hang(_):
        await released.wait()
        return DROP

    far.replies, world.patient = [hang], False
    letter = await started(world, far)
    await far.called()
    world.patient = True
    await world.restart()
    released.set()
    await report(world, far.received[0])
    assert (await statuses(letter), len(far.received)) == (["succeeded"], 1)


async def test_silence_ends_as_stuck_and_late_word_mends_the_record(far, world):
    letter = await started(world, far, route=["draft"], timeout="3h")
    await world.wait(hours=2, step=BY_MINUTES)
    assert (await statuses(letter), await letter.alarms()) == (["started"], [])
    await world.wait(hours=1, step=BY_MINUTES)
    assert (await statuses(letter), await letter.alarms()) == (["interrupted"], ["stuck"])

    await report(world, far.received[0])
    assert (await statuses(letter), await letter.alarms()) == (["succeeded"], [])


async def test_late_word_starts_no_further_step(far, world):
    letter = await started(world, far)
    await world.wait(hours=1)
    await report(world, far.received[0])
    [run] = await runs_of(letter)
    assert (run["status"], ran(letter)) == ("interrupted", ["measure"])
    assert "succeeded too late" in run["error"]


async def test_downtime_does_not_cut_the_wait_and_is_named_when_the_step_is_stuck(far, world):
    letter = await started(world, far)
    await world.restart(after=timedelta(hours=5))
    assert await statuses(letter) == ["started"]
    await world.wait(hours=1)
    assert "I was down" in (await last_run(letter))["error"]
    assert await letter.alarms() == ["stuck"]


async def test_a_step_that_waits_for_its_owner_is_not_stuck(far, world):
    letter = await started(world, far)
    question = {"question": "Send it?", "options": ["Yes", "No"], "callback": f"{far.url}/resume/1"}
    await report(world, far.received[0], path="/v1/decisions", body=question)
    await world.wait(hours=5, step=timedelta(hours=1))
    assert await statuses(letter) == ["started"]


async def test_the_next_run_waits_for_the_far_side(far, world):
    letter = await started(world, far, route=["draft"])
    assert (await answer_to(world, "run measure"))[0].startswith("Queued")
    await world.restart()
    assert ran(letter) == []
    await report(world, far.received[0])
    assert (await statuses(letter), ran(letter)) == (["succeeded", "succeeded"], ["measure"])


async def test_waiting_runs_hold_up_no_other_workflow(far, world):
    for number in range(17):
        await world.goal(f"letter-{number}", steps={"draft": {"webhook": far.url, "effect": "run"}})
        await world.command(f"run letter-{number}")
    assert len(far.received) == 17


@pytest.mark.parametrize("word", ["stop", "hold"])
async def test_stop_and_hold_say_that_the_far_side_goes_on(far, world, word):
    letter = await started(world, far)
    [reply] = await answer_to(world, word)
    assert reply == Mentions("step draft", "another service", "cannot stop")
    await report(world, far.received[0])
    [run] = await runs_of(letter)
    assert (run["status"], run["steps"][-1]["status"], ran(letter)) == (
        "interrupted",
        "succeeded",
        ["measure"],
    )


async def test_a_second_stop_ends_the_wait_with_no_alarm(far, world):
    letter = await started(world, far)
    await world.say("stop")
    assert "still be running" in " ".join(await answer_to(world, "stop"))
    assert (await last_run(letter))["error"] == Mentions("Ana stopped it", "draft had not")
    assert await letter.alarms() == []


async def test_secrets_are_sent_and_never_kept(far, world, monkeypatch, caplog):
    monkeypatch.setenv("DRAFT_URL", f"{far.url}/moonlit-path")
    monkeypatch.setenv("DRAFT_KEY", "sunlit-key")
    far.usual = 404
    await started(world, far, webhook="${DRAFT_URL}", headers={"X-Key": "${DRAFT_KEY}"})
    assert (far.received[0].path, far.received[0].headers["X-Key"]) == ("/moonlit-path", "sunlit-key")
    seen = stored_bytes(world).decode("latin-1") + caplog.text + " ".join(each.shown for each in world.dms())
    assert not any(secret in seen for secret in ("moonlit", "sunlit", far.received[0].body["token"]))


@pytest.mark.parametrize("value", ["ftp://127.0.0.1/moonlit", "moonlit", "http://[moonlit"])
async def test_a_secret_that_is_no_address_fails_without_being_shown(far, world, monkeypatch, value):
    monkeypatch.setenv("DRAFT_URL", value)
    run = await last_run(await started(world, far, webhook="${DRAFT_URL}"))
    assert run["error"] == Mentions("webhook", "not a web", "https://")


async def test_a_secret_cannot_add_a_header(far, world, monkeypatch):
    monkeypatch.setenv("DRAFT_KEY", "one\r\nX-More: two")
    run = await last_run(await started(world, far, headers={"X-Key": "${DRAFT_KEY}"}))
    assert (run["status"], far.received) == ("failed", [])


async def test_a_route_does_not_begin_if_its_webhook_lacks_a_secret(far, world):
    letter = await started(world, far, headers={"X-Key": "${NOT_THERE}"})
    assert (await last_run(letter))["error"] == Mentions("${NOT_THERE}", "not set")
    assert ran(letter) == []
