import json
from datetime import timedelta
from itertools import permutations
from urllib.parse import urlencode

import pytest

from tests.connectors.kit import REPO, event_of, hook, runs_of, stamp, statuses, told
from tests.facts import Mentions

FILES = {"nightly.yml": "nightly", "weekly.yml": "weekly"}
HOOKED = {"repo": REPO, "workflows": FILES, "hook_secret": "${HOOK_SECRET}"}
POLLED = {"repo": REPO, "workflows": {"nightly.yml": "nightly"}, "token": "${GITHUB_TOKEN}"}
HOURLY = [{"cron": "30 * * * *", "route": "nightly", "external": True, "grace": "10m"}]
RECORDED = HOOKED | {"repo": "octo-org/octo-repo", "workflows": {"test.yml": "test"}}


async def test_githubs_recorded_events_give_one_run_in_any_order_and_repeated(github, world, data):
    events = [file.read_bytes() for file in sorted((data / "github").glob("workflow_run.*.json"))]
    assert len(events) == 3
    for number, order in enumerate(permutations(events)):
        letter = await world.goal(f"repo-{number}", github=RECORDED)
        for event in order * 2:
            assert await hook(world, event, slug=f"repo-{number}") == 200
        [run] = await runs_of(letter)
        assert (run["id"], run["route"], run["status"]) == ("github-289782451-1", "test", "succeeded")
        assert (run["started_at"], run["ended_at"]) == ("2020-10-05T16:33:24Z", "2020-10-05T16:33:49Z")


async def test_githubs_recorded_ping_is_no_run_and_a_run_that_awaits_approval_has_not_ended(
    github, world, data
):
    letter = await world.goal(github=RECORDED)
    assert await hook(world, (data / "github/ping.json").read_bytes(), event="ping") == 200
    assert await statuses(letter) == []
    await hook(world, (data / "github/workflow_run.requested.with-conclusion.json").read_bytes())
    assert await statuses(letter) == ["started"]


async def test_githubs_documented_signature_is_accepted(github, world):
    await world.goal(github=HOOKED)
    signed = {
        "X-Hub-Signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    }
    assert await hook(world, b"Hello, World!", event="ping", **signed) == 200


async def test_a_form_encoded_event_is_taken(github, world):
    letter = await world.goal(github=HOOKED)
    body = urlencode({"payload": json.dumps(event_of(github.add(conclusion="success")))}).encode()
    await hook(world, body, **{"Content-Type": "application/x-www-form-urlencoded"})
    assert await statuses(letter) == ["succeeded"]


async def test_a_hook_needs_a_secret_a_right_signature_and_an_event(github, world, monkeypatch):
    letter, event = await world.goal(github=HOOKED), event_of(github.add())
    await world.goal("plain")
    assert [await hook(world, event, slug=slug) for slug in ("plain", "nobody")] == [404, 404]
    assert await hook(world, event, secret="another") == 401
    assert await hook(world, event, **{"X-Hub-Signature-256": "é"}) == 401
    assert [await hook(world, body) for body in (b"\xff", b"[]", event_of({"id": 2**70}))] == [400] * 3
    monkeypatch.setenv("HOOK_SECRET", "")
    assert await hook(world, event, secret="") == 404
    assert await statuses(letter) == []


async def test_runs_of_other_files_branches_forks_and_repositories_are_ignored(github, world):
    letter = await world.goal(github=HOOKED | {"branch": "main"})
    others = [
        event_of(github.add("ci.yml")),
        event_of(github.add(head_branch="trial")),
        event_of(github.add(head_repository={"full_name": "someone/letter"})),
        event_of(github.add()) | {"repository": {"full_name": "acme/other"}},
    ]
    assert [await hook(world, event) for event in others] == [200] * 4
    assert await statuses(letter) == []


@pytest.mark.parametrize(
    ("conclusion", "status", "alarms"),
    [
        ("failure", "failed", ["failing"]),
        ("startup_failure", "failed", ["failing"]),
        ("cancelled", "interrupted", ["failing"]),
        ("skipped", "interrupted", []),
    ],
)
async def test_two_runs_with_a_conclusion(github, world, conclusion, status, alarms):
    letter = await world.goal(github=HOOKED)
    for _ in range(2):
        await hook(world, event_of(github.add(conclusion=conclusion)))
    assert (await statuses(letter), await letter.alarms()) == ([status] * 2, alarms)


async def test_polling_sees_new_runs_and_leaves_history_alone(github, world):
    github.add(conclusion="failure")
    await world.wait(minutes=5)
    letter = await world.goal(github=POLLED)
    run = github.add()
    await world.wait(minutes=1)
    assert await statuses(letter) == ["started"]
    github.end(run)
    await world.wait(minutes=1)
    assert await statuses(letter) == ["succeeded"]


async def test_polling_costs_one_conditional_request_a_minute_while_nothing_changes(github, world):
    await world.goal(github=POLLED)
    await world.wait(minutes=3, step=timedelta(seconds=20))
    assert github.listings == [200, 304, 304, 304]


async def test_a_long_run_is_followed_beyond_the_first_page(github, world):
    letter = await world.goal(github=POLLED)
    long = github.add()
    await world.wait(minutes=1)
    for _ in range(60):
        github.add(conclusion="success")
    await world.wait(minutes=1)
    github.end(long)
    await world.wait(minutes=1)
    assert await statuses(letter) == ["succeeded"] * 61


async def test_catching_up_after_downtime_takes_every_run_and_blames_nobody(github, model, world):
    letter = await world.goal(github=POLLED, schedules=HOURLY, metrics={})
    for hour in range(120):
        at = stamp(world.now + timedelta(hours=hour, minutes=30))
        github.add(conclusion="failure" if 110 < hour < 115 else "success", created_at=at, updated_at=at)
    await world.restart(after=timedelta(hours=120))
    assert (len(await runs_of(letter)), await letter.alarms()) == (120, [])
    assert model.asked("qa") == []


async def test_a_rate_limit_is_waited_out_and_is_not_the_workflows_silence(github, world):
    letter = await world.goal(github=POLLED, schedules=HOURLY)
    reset = str(int((world.now + timedelta(minutes=50)).timestamp()))
    github.trouble = {"status": 403, "headers": {"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset}}
    await world.wait(minutes=30, step=timedelta(minutes=10))
    github.add(conclusion="success")
    await world.wait(minutes=15, step=timedelta(minutes=5))
    assert (len(github.received), await letter.alarms()) == (2, [])
    github.trouble = None
    await world.wait(minutes=6)
    assert (await statuses(letter), await told(world)) == (["succeeded"], "")


async def test_a_run_that_really_is_missed_still_alarms(github, world):
    letter = await world.goal(github=POLLED, schedules=HOURLY)
    await world.wait(minutes=45)
    assert await letter.alarms() == ["no_run"]


async def test_a_bad_token_is_told_once_and_a_new_one_needs_no_restart(github, world, monkeypatch):
    letter = await world.goal(github=POLLED | {"workflows": FILES})
    github.token = "a-newer-token"
    github.add(conclusion="success")
    await world.wait(hours=2, step=timedelta(minutes=30))
    await world.restart()
    await world.wait(minutes=10)
    assert (await told(world)).count("token in ${GITHUB_TOKEN}") == 1
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    await world.wait(minutes=5)
    assert await statuses(letter) == ["succeeded"]


async def test_an_outage_of_github_is_told_only_after_an_hour(github, world):
    await world.goal(github=POLLED)
    github.trouble = {"status": 503}
    await world.wait(minutes=50, step=timedelta(minutes=10))
    assert await told(world) == ""
    await world.wait(hours=2, step=timedelta(minutes=30))
    assert (await told(world)).count("cannot see Substack’s") == 1


async def test_an_archived_goal_is_not_polled(github, world):
    await world.goal(github=POLLED)
    await world.command("archive substack")
    await world.wait(minutes=10)
    assert len(github.received) == 1


async def test_connect_gives_the_hooks_address_once_there_is_a_public_one(github, world):
    await world.goal(github=HOOKED)
    assert (await world.command("connect substack")).shown == Mentions("no run", "acme/letter")
    await world.restart(pulse_public_url="https://pulse.example.com")
    assert (
        "https://pulse.example.com/hooks/github/substack" in (await world.command("connect substack")).shown
    )
