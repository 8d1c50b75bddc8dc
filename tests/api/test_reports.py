"""Readings and runs over HTTP."""

import asyncio
from datetime import timedelta

import pytest

from tests.api.kit import readings, runs, send


async def every_page(letter, path, kind):
    pages = []
    while path:
        page = await letter.get(path)
        pages.append(page[kind])
        path = page["next"]
    return pages


async def test_a_reading_comes_back_as_it_was_given(letter):
    given = {"id": "a", "at": "2027-01-04T10:30:00+01:00", "action": "note 7", "run": "run-1"}
    assert await letter.report(0, **given) == {"stored": 1, "repeated": 0, "warnings": []}

    [reading] = await readings(letter)
    expected = {"metric": "subscribers", "value": 0, "at": "2027-01-04T09:30:00Z", "day": "2027-01-04"}
    assert reading == given | expected | {"unavailable": None, "state": "counted", "labels": {}}


async def test_a_reading_repeated_with_its_id_is_stored_once_and_another_body_is_refused(world, letter):
    await asyncio.gather(*(letter.report(5, id="a") for _ in range(4)))
    await world.restart()

    assert (await letter.report(5, id="a"))["repeated"] == 1
    assert '"a"' in (await letter.report(6, id="a", expect=409))["error"]
    assert [each["value"] for each in await readings(letter)] == [5]


@pytest.mark.parametrize(
    ("last", "status", "named"),
    [
        ({"metric": "subscribers", "value": "many"}, 400, "Item 2: value"),
        ({"metric": "subscriber", "value": 2}, 404, '"subscriber"'),
        ({"metric": "subscribers", "value": 2, "id": "a"}, 409, '"a"'),
    ],
)
async def test_a_list_is_stored_whole_or_not_at_all(letter, last, status, named):
    first = {"metric": "subscribers", "value": 1, "id": "a"}

    assert named in (await letter.post("/v1/readings", [first, last], expect=status))["error"]
    assert await readings(letter) == []


async def test_a_reading_that_will_not_count_comes_with_a_warning(letter):
    [warning] = (await letter.report(5, at="2028-01-04"))["warnings"]

    assert "in the future" in warning


async def test_readings_come_a_page_at_a_time_newest_first(world):
    letter = await world.goal(metrics={"subscribers": {}, "opens": {}})
    await letter.history([1, 2, 3, 4, 5], "opens")

    pages = await every_page(letter, "/v1/readings?metric=opens&limit=2", "readings")
    assert [[each["value"] for each in page] for page in pages] == [[5, 4], [3, 2], [1]]
    assert (await letter.get("/v1/readings?metric=opens&limit=2"))["total"] == 5
    assert await letter.get("/v1/readings") == {"readings": [], "total": 0, "next": None}


async def test_paging_goes_on_when_the_list_changes_meanwhile(world, letter):
    await letter.history([1, 2, 3, 4])
    first = await letter.get("/v1/readings?limit=2")
    await letter.report(3.5, at=world.now - timedelta(days=1))
    await letter.report(5)

    assert [each["value"] for each in (await letter.get(first["next"]))["readings"]] == [2, 1]


async def test_runs_of_the_same_moment_are_each_on_one_page(world, letter):
    for _ in range(4):
        await letter.run(started_at="2027-01-04T09:00:00Z")

    pages = await every_page(letter, "/v1/runs?limit=2", "runs")
    assert [[each["id"] for each in page] for page in pages] == [["run-4", "run-3"], ["run-2", "run-1"]]


async def test_a_run_is_its_start_and_its_end_and_a_repeat_changes_nothing(world, letter):
    await letter.post("/v1/runs", {"id": 7, "status": "started", "route": "growth"})
    await world.wait(minutes=5)
    step = {"name": "draft", "status": "failed", "error": "No login", "cost_usd": 0.4}
    end = {"id": "7", "status": "failed", "error": "No login", "log": "x" * 20_000 + "end", "steps": [step]}
    ended = await letter.post("/v1/runs", end | {"cost_usd": 0.42})
    await letter.post("/v1/runs", end)

    assert await runs(letter) == [ended]
    assert ended.items() >= {"route": "growth", "status": "failed", "cost_usd": 0.42, "steps": [step]}.items()
    assert ended["started_at"] < ended["ended_at"]
    assert ended["log"] == "x" * 9_997 + "end"


async def test_the_goal_says_where_it_stands(world):
    letter = await world.goal(metrics={"subscribers": {"target": 7500, "by": "2027-03-31"}})
    new = await letter.status()
    assert (new["status"], new["value"], new["chance"]) == ("not_measured", None, None)

    await letter.history([6130 + 18 * day for day in range(21)])
    await world.command("pause substack")
    goal = await letter.status()
    assert goal.items() >= {"status": "on_track", "value": 6490, "alarms": [], "paused": True}.items()
    assert goal["held"]
    assert 0.6 <= goal["chance"] <= 1


async def test_the_context_has_the_soul(letter):
    context = await letter.get("/v1/context")

    assert "Grow the newsletter." in context["soul"]
    assert context["focus"] == context["learnings"] == context["answers"] == []


async def test_json_from_powershell_or_a_bare_curl_is_read(letter):
    body = '\ufeff{"metric": "Subscribers", "value": "6490"}\r\n'.encode()
    form = {"Content-Type": "application/x-www-form-urlencoded"}

    assert (await send(letter, "POST", "/v1/readings", body, **form))[0] == 200
    assert (await letter.status())["value"] == 6490
