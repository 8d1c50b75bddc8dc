from datetime import timedelta

import pytest
from aiohttp import web

from tests.agent.kit import ran, step
from tests.connectors.kit import DROP, REPO, event_of, hook, runs_of, statuses, stored_bytes
from tests.facts import Mentions
from tests.work.kit import answer_to, last_run

WATCH = {"repo": REPO, "workflows": {"publish.yml": "growth"}, "hook_secret": "${HOOK_SECRET}"}
WATCHED = {"github": WATCH | {"token": "${GITHUB_TOKEN}"}}


async def newsletter(world, **settings):
    publish = {"repo": REPO, "workflow": "publish.yml", "inputs": {"issue": "42"}}
    steps = {"publish": {"github": publish}, "tidy": step("run")}
    return await world.goal(steps=steps, routes={"growth": ["publish", "tidy"]}, **settings)


async def started(world, **settings):
    letter = await newsletter(world, **settings)
    await world.say("run growth")
    return letter


@pytest.mark.parametrize("old_server", [False, True])
async def test_a_dispatched_step_is_followed_to_its_end_by_polling_alone(github, world, old_server):
    github.old_server = old_server
    letter = await started(world)
    assert github.received[-1].body["inputs"] == {"issue": "42"}
    await world.wait(minutes=1)
    assert (await statuses(letter), ran(letter)) == (["started"], [])

    [run] = github.runs
    github.end(run)
    await world.wait(minutes=1)
    assert (await statuses(letter), ran(letter)) == (["succeeded"], ["tidy"])
    calls = len(github.received)
    await world.wait(hours=1)
    assert len(github.received) == calls
    assert github.token.encode() not in stored_bytes(world)


@pytest.mark.parametrize("old_server", [False, True])
async def test_a_dispatch_its_hook_events_polling_and_its_own_report_are_one_run(github, world, old_server):
    github.old_server = old_server
    letter = await started(world, **WATCHED)
    [run] = github.runs
    begun = dict(run)
    await hook(world, event_of(begun))
    await world.wait(minutes=1)
    github.end(run, "failure")
    for event in (run, begun, run):
        await hook(world, event_of(event))
    await letter.post("/v1/runs", {"id": f"github-{run['id']}-1", "status": "failed"})
    await world.wait(minutes=2)
    [only] = await runs_of(letter)
    assert only["error"] == Mentions("step publish", "failed on GitHub", f"{run['html_url']}")


async def test_a_job_that_reports_success_and_then_fails_on_github_has_failed(github, world):
    letter = await started(world)
    [run] = github.runs
    for _ in range(2):
        await letter.post("/v1/runs", {"id": f"github-{run['id']}-1", "status": "succeeded", "cost_usd": 2})
    github.end(run, "failure")
    await world.wait(minutes=1)
    [only] = await runs_of(letter)
    assert (only["status"], only["cost_usd"], ran(letter)) == ("failed", 2, [])


async def test_a_step_that_sent_no_reading_of_what_it_measures_says_so(github, world):
    count = {"github": {"repo": REPO, "workflow": "publish.yml"}, "measures": ["subscribers"]}
    letter = await world.goal(steps={"count": count})
    await world.say("run count")
    github.end(github.runs[0])
    await world.wait(minutes=1)
    assert "not measure subscribers" in world.news()[0].shown
    assert await letter.alarms() == ["not_measured"]


async def test_events_that_come_before_the_reply_are_placed_once_it_has_come(github, world):
    async def events_first(_):
        [ours] = github.runs
        by_hand = github.add("publish.yml", "failure", event="workflow_dispatch")
        github.end(ours)
        await hook(world, event_of(by_hand))
        await hook(world, event_of(ours))
        return web.json_response({"workflow_run_id": ours["id"]})

    github.replies = [events_first]
    letter = await started(world, github=WATCH)
    ended = {run["id"].partition("-")[0]: run["status"] for run in await runs_of(letter)}
    assert ended == {"pulse": "succeeded", "github": "failed"}


@pytest.mark.parametrize("reply", [DROP, 500])
async def test_a_dispatch_with_an_unknown_outcome_is_looked_for_and_not_sent_again(github, world, reply):
    github.add("publish.yml", "failure", event="workflow_dispatch")
    await world.wait(minutes=1)
    github.replies = [reply]
    letter = await started(world, **WATCHED)
    github.end(github.runs[-1])
    await world.wait(minutes=1)
    assert (await statuses(letter), len(github.runs)) == (["succeeded"], 2)


async def test_a_run_that_ended_while_pulse_was_down_goes_on(github, world):
    letter = await started(world)
    github.end(github.runs[0])
    await world.restart(after=timedelta(hours=6))
    assert (await statuses(letter), ran(letter)) == (["succeeded"], ["tidy"])


async def test_a_run_that_outlasts_its_limit_is_stuck_until_it_ends(github, world):
    letter = await started(world)
    await world.wait(minutes=62, step=timedelta(minutes=31))
    assert await letter.alarms() == ["stuck"]
    github.end(github.runs[0], "failure")
    await world.wait(minutes=2)
    assert (await statuses(letter), await letter.alarms()) == (["failed"], ["failing"])


async def test_a_later_rerun_by_hand_is_a_run_of_its_own(github, world):
    letter = await started(world, **WATCHED)
    github.end(github.runs[0], "failure")
    await world.wait(minutes=1)
    github.runs[0]["run_attempt"] = 2
    github.end(github.runs[0])
    await world.wait(minutes=1)
    assert (sorted(await statuses(letter)), ran(letter)) == (["failed", "succeeded"], [])


@pytest.mark.parametrize(
    ("trouble", "mend"),
    [
        ({"status": 401}, "GitHub refuses the token in ${GITHUB_TOKEN}; put a new one"),
        ({"status": 403}, "let it write Actions in acme/letter"),
        ({"status": 403, "headers": {"x-ratelimit-remaining": "0"}}, "used up its rate limit"),
        ({"status": 404}, "no publish.yml in acme/letter"),
        ({"status": 422}, "GitHub refused it (No.)"),
        ({"status": 307, "headers": {"Location": "/moved"}}, "acme/letter has moved"),
    ],
)
async def test_a_refused_dispatch_fails_with_the_mend(github, world, trouble, mend):
    github.trouble = trouble
    run = await last_run(await started(world))
    assert (run["status"], len(github.received)) == ("failed", 1)
    assert mend in run["error"]


async def test_a_step_uses_the_workflows_token(github, world, monkeypatch):
    github.token = "the-letters-own"
    monkeypatch.setenv("LETTER_TOKEN", github.token)
    await started(world, github={"repo": REPO, "token": "${LETTER_TOKEN}"})
    assert len(github.runs) == 1


async def test_stop_says_that_the_run_goes_on_on_github(github, world):
    await started(world)
    assert (await answer_to(world, "stop"))[0] == Mentions("on GitHub", "cannot stop")
