"""A failure is stored as one, however it is spelt and whatever else is wrong with its report."""

import json
from datetime import timedelta

import aiohttp

from tests.api.kit import assert_nothing_stored, readings, runs
from tests.api.test_ping import RID, ping
from tests.facts import Mentions

ENDINGS = {
    "failed": [
        *("?state=fail", "?status=down&msg=", "?status=error", "?s=1237", "?state=complete&status_code=2"),
        *("/256", "/-1", "/3221225477", "/FAIL", "/fail/", "/False", "/0?state=fail", "/log?state=fail"),
        *("/TERM", "/oom-kill", "/exit-code/1", "?result=timeout", "?exit_code=exited&exit_status=203"),
        *("?fail", "?error=disk+full", "?success=false", "?stat=down", "?state=fial"),
        *("?result=1", "?run_status=timed_out"),
    ],
    "interrupted": ["/cancelled", "?conclusion=cancelled"],
    "succeeded": [
        *("?state=complete", "?status=up&msg=failed&ping=", "?s=0", "?s=", "/success", "?status=200"),
        *("?error=", "?route=fail", "?result=success&exit_code=exited&exit_status=0", "?env=production"),
        *("?debug=false", "?us_state=CA", "?job=error-report"),
    ],
    "started": ["?state=run", "?status=in_progress", "/start/"],
}
BODIES = {
    "failed": [
        *('{"status": "error"}', '{"ok": false}', '{"exit_code": -9}', "s=1&m=no+login", "FAILED\n"),
        '{"build": {"phase": "COMPLETED", "status": "FAILURE"}}',
        '[{"execution": {"error": {"message": "No login"}}}]',
        *('{"build_status": "failed"}', '{"data": {"runStatus": "Errored"}}', '{"status": "firing"}'),
        *('{"Data": {"ParsedResult": "Fatal"}}', '{"status": "partial_failure"}', '{"success": 0}'),
        *('{"status": 503}', '{"monitor": {"state": "down"}}'),
        json.dumps({"log": "x" * 200_000, "status": "failed"}),
    ],
    "succeeded": [
        *('{"state": "CA", "result": 12, "failed": 0, "error": null}', '{"status": 200}', "m=no changes"),
        *("0 rows failed\nstatus=failed is not among them", '{"status": "running"}', "{broken"),
        *('{"code": 4711}', '{"status": 304}', '{"status": 1}', '{"order": {"status": "cancelled"}}'),
        *('{"trend": {"state": "down"}}', '{"status": "no_errors"}', '{"succeeded": 0}'),
    ],
    "started": ['{"status": "in_progress"}'],
}


async def test_a_ping_is_understood_in_other_monitors_words(letter):
    for status, endings in ENDINGS.items():
        for ending in endings:
            assert (await ping(letter, ending))[0] == 200
            assert (await runs(letter))[0]["status"] == status, ending


async def test_a_body_can_say_that_the_run_failed(letter):
    for status, bodies in BODIES.items():
        for body in bodies:
            assert await ping(letter, method="POST", data=body) == (200, "OK")
            assert (await runs(letter))[0]["status"] == status, body[:80]
    await ping(letter, method="POST", data=aiohttp.FormData({"status": "down"}, default_to_multipart=True))

    assert (await runs(letter))[0]["status"] == "failed"


async def test_an_outcome_in_the_address_outranks_the_body(letter):
    await ping(letter, "/0", method="POST", data='{"status": "failed"}')

    assert (await runs(letter))[0]["status"] == "succeeded"


async def test_a_known_secret_is_not_kept_as_the_name_of_a_route_or_a_step(world, letter):
    secret = world.slack.signing_secret
    run = await letter.run("failed", route=secret, steps=[{"name": secret, "status": "failed"}])
    await ping(letter, f"?route={secret}")

    assert (run["route"], run["steps"][0]["name"]) == ("masked", "masked")
    assert secret not in world.stored()


async def test_a_ping_with_no_id_does_not_end_a_run_that_has_one(letter):
    await letter.run("started", id="ping-1")
    await ping(letter)

    assert sorted(run["status"] for run in await runs(letter)) == ["started", "succeeded"]


async def test_cronitors_failure_reaches_the_owner_with_its_message(world, letter):
    await ping(letter, "?state=fail&status_code=1&message=No+login")
    await world.settle()

    assert world.news()[0].shown == Mentions("status 1", "No login")


async def test_a_fault_in_a_ping_costs_only_that_part(letter):
    for fault, named in [
        ("rid=nightly", "The rid"),
        ("route=two words", "stored as two-words"),
        ("metrics=subscribers:5", "did you mean metric?"),
        ("metric=subscribers", "subscribers:6490"),
        *((f"metric=subscribers:{each}", "plain number") for each in ("6,490", "6 490", "nan", "1_000")),
        ("metric=subscribers:1e99", "at most"),
        ("metric=followers:5", '"followers"'),
    ]:
        status, reply = await ping(letter, f"/3?metric=subscribers:7&{fault}")
        run = (await runs(letter))[0]
        assert (status, reply.splitlines()) == (200, ["OK", *run["warnings"]]), fault
        assert (run["status"], named in reply) == ("failed", True), reply
        assert (await readings(letter))[0]["run"] == run["id"]

    assert {each["value"] for each in await readings(letter)} == {7}


async def test_a_fault_that_repeats_is_told_in_the_daily_message_without_filling_it(world, letter):
    for number in range(6):
        await ping(letter, f"?metric=subscribers:6,49{number}")
    await world.wait(days=1, step=timedelta(days=1))

    assert world.news()[-1].shown.count("not a plain") == 3


async def test_a_ping_of_which_nothing_can_be_kept_is_refused(letter):
    for fault in ("metric=followers:5", "metric=subscribers:5&at=yesterday"):
        status, reply = await ping(letter, f"/log?{fault}")
        assert (status, "was left out" in reply) == (400, True)

    await assert_nothing_stored(letter)


async def test_a_pings_reading_can_have_a_date(letter):
    await ping(letter, "/log?metric=subscribers:5&at=2027-01-02")

    assert [(each["value"], each["day"]) for each in await readings(letter)] == [(5, "2027-01-02")]


async def test_a_failure_gets_through_a_flood_of_successes(world):
    await world.restart(pulse_rate_limit=3)
    letter = await world.goal()

    assert [(await ping(letter, ending))[0] for ending in ("", "", "", "", "/1")] == [200, 200, 200, 429, 200]


async def test_a_failure_outlasts_a_success_under_the_same_id_in_either_order(letter):
    for ending in ("/0", "/3", "/0"):
        _, reply = await ping(letter, f"{ending}?rid={RID}&metric=subscribers:5")

    [run] = await runs(letter)
    assert (run["status"], run["error"], len(await readings(letter))) == ("failed", "Exit status 3", 1)
    assert "the failure stands" in reply


async def test_a_run_whose_step_failed_has_failed_unless_the_step_was_tried_again(letter):
    failed, mended = (
        {"name": "load", "status": "failed", "error": "No login"},
        {"name": "load", "status": "ok"},
    )

    run = await letter.run(steps=[*[{"name": "read", "status": "succeeded"}] * 200, failed])
    assert (run["status"], run["error"]) == ("failed", "at the step load, No login")
    assert (await letter.run(steps=[failed, mended]))["status"] == "succeeded"


async def test_a_fault_in_a_runs_report_costs_only_that_part(letter):
    for fault, named in [
        ({"status": "exploded"}, "counts as a failure"),
        ({"id": None}, "no id"),
        ({"id": "x" * 201}, "hash"),
        ({"route": "two words"}, "two-words"),
        ({"cost_usd": -1}, "cost_usd"),
        ({"eror": "No login"}, "did you mean error?"),
        ({"started_at": "2027-01-04"}, "no time of day"),
        ({"started_at": "2027-01-04T09:00:00Z", "ended_at": "2027-01-04T08:00:00Z"}, "before started_at"),
        ({"steps": [{"name": "draft"}]}, "no status"),
        ({"concerns": ["Slow"] * 51}, "first 50"),
    ]:
        run = await letter.run(**{"status": "failed", "log": "Reading"} | fault)
        [warning] = run["warnings"]
        assert (run["status"], run["log"], named in warning) == ("failed", "Reading", True), warning

    for said in ({"status": "Failure"}, {"state": "fail"}, {"status": "succeeded", "exit_code": 3}):
        assert (await letter.post("/v1/runs", {"id": str(said)} | said))["status"] == "failed"


async def test_no_cut_of_a_long_log_or_error_leaves_part_of_a_secret(letter):
    key = "-----BEGIN " + "PRIVATE KEY-----\n" + "MIIEvQIBADANBg\n" * 200 + "-----END PRIVATE KEY-----\n"
    # Masked, these shrink so far that what lay in the margin would fit in the log.
    run = await letter.run("failed", log=key * 300 + "the end", error=f"pulse_{'a' * 43} " * 1_000)

    assert run["log"].endswith("the end")
    assert "MIIE" not in run["log"]
    assert set(run["error"].split()[:-1]) == {"[masked]"}
    assert "pulse_" not in run["error"]
