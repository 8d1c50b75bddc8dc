"""`why`, and the same explanation in an alarm."""

from random import Random

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, fail_twice, measured
from tests.slack.kit import public
from tests.world import CHANNEL, CLEO, PULSE

USUAL = {"reddit": 45, "search": 35, "email": 20}


async def send(world, goal, days, metric="signups"):
    """Each day's figures by channel, the last of them yesterday's."""
    readings = [
        {"metric": metric, "value": value, "at": world.now.date() - ago * DAY}
        | ({"labels": {"channel": channel}} if channel else {})
        for ago, figures in enumerate(reversed(days), 1)
        for channel, value in figures.items()
    ]
    await goal.post("/v1/readings", readings)


def ordinary(usual=USUAL, days=42):
    random = Random(1)
    return [{name: round(size * random.gauss(1, 0.04)) for name, size in usual.items()} for _ in range(days)]


async def signups(world, kind="count", **others):
    return await world.goal(metrics={"signups": {"kind": kind}} | others, no_run_after="off")


async def why(world, words=""):
    [answer] = await world.say(f"why substack {words}")
    return answer.shown


async def test_an_alarm_names_the_label_the_other_metric_and_what_happened_before(world):
    goal = await signups(world, visits={"kind": "count"}, opens={"kind": "count"})
    await fail_twice(goal, route="growth")
    await goal.run(route="growth")
    await world.wait(days=2, step=DAY)
    await send(world, goal, [*ordinary({"": 900}), {"": 500}], "visits")
    await send(world, goal, ordinary({"": 300}), "opens")
    world.news()
    await send(world, goal, [*ordinary(), USUAL | {"reddit": 4, "search": 31}])
    [alarm] = world.news()
    await world.say("note substack Monday new signup form")
    for text in (alarm.shown.replace("\n", " "), (await why(world)).replace("\n", " ")):
        assert text == Mentions(
            "Signups fell to 55 yesterday",
            "Reddit accounts for 40 of the missing 44",
            "At the same time, visits fell to 500",
            "The growth route failed twice, starting on Monday, and “new signup form” was noted that day.",
        )
        assert "because" not in text
        assert "opens" not in text
    assert [each["type"] for each in alarm.blocks][:3] == ["section", "section", "context"]


async def test_a_fall_of_every_label_blames_none(world):
    await send(world, await signups(world), [*ordinary(), {"reddit": 27, "search": 21, "email": 12}])
    answer = await why(world)
    assert "No channel stands out: they moved alike" in answer
    assert "I know of no failed or missing run" in answer


async def test_one_small_label_is_named_though_the_total_is_usual(world):
    usual = {f"source-{each}": 100 for each in range(20)}
    await send(world, await signups(world), [*ordinary(usual, 28), usual | {"source-7": 50}])
    assert await why(world) == Mentions(
        "came to 1,950 yesterday", "\n", "“source-7” fell to 50, against a usual"
    )


@pytest.mark.parametrize(
    ("kind", "last", "facts"),
    [
        (
            "count",
            {"search": 35, "email": 20},
            ("Reddit accounts for all of the missing 44", "had no reading"),
        ),
        ("count", USUAL | {"tiktok": 60}, ("Tiktok accounts for 60 of the extra 61", "is new")),
        ("level", USUAL | {"search": 5}, ("Search accounts for",)),
        ("rate", USUAL | {"search": 5}, ("Search fell to 5, against a usual 3",)),
    ],
)
async def test_a_label_that_vanishes_or_is_new_counts_and_a_rate_has_no_parts(world, kind, last, facts):
    await send(world, await signups(world, kind), [*ordinary(), last])
    await world.wait(minutes=11)
    answer = await why(world)
    assert all(each in answer for each in facts)


async def test_a_drop_of_several_days_is_explained_by_the_day_until_it_is_corrected(world):
    goal = await signups(world)
    await send(world, goal, [*ordinary(), USUAL | {"reddit": 5}])
    [alarm] = world.news()
    await world.wait(days=1, step=DAY)
    await send(world, goal, [USUAL | {"reddit": 5}])
    assert await why(world) == Mentions("Reddit accounts for", "39 a day")
    assert await why(world, "Sunday") == Mentions("came to 60 on Sunday, below its usual range")
    await send(world, goal, [USUAL, USUAL])
    assert "Reddit" not in alarm.shown
    assert "within its usual range" in await why(world)


async def test_a_label_that_fell_for_good_is_not_blamed_for_a_later_fall(world):
    goal, lower = await signups(world), USUAL | {"reddit": 5}
    await send(world, goal, [*ordinary(), lower])
    await world.click(world.news()[0], "This is the new normal")
    await world.wait(days=10, step=5 * DAY)
    await send(world, goal, [*ordinary(lower, 9), lower | {"search": 5}])
    answer = await why(world)
    assert "Search accounts for" in answer
    assert "Reddit" not in answer


async def test_it_tells_of_missed_runs_plan_changes_and_decisions(world):
    nightly = {"cron": "0 3 * * *", "route": "nightly", "external": True}
    goal = await world.goal(schedules=[nightly])
    await goal.ask(blocks="the issue")
    await world.click(world.news()[-1], "Hold")
    await world.goal(schedules=[nightly], steps={"export": {}})
    await world.wait(days=1, step=DAY)
    assert await why(world, "today") == Mentions(
        "no reading of subscribers today.\n",
        "The plan was changed yesterday",
        "export",
        "a decision was settled that day",
        "Hold",
        "the nightly route missed a run today",
    )


async def test_a_reading_that_is_held_back_comes_with_what_happened_before(world):
    goal = await measured(world, range(6400, 6420))
    await goal.post("/v1/notes", {"text": "new scraper"})
    await goal.report(64190)
    assert "“new scraper” was noted today" in world.news()[-1].shown
    assert await why(world) == Mentions("64,190", "held back")


async def test_it_says_plainly_what_it_cannot_tell(world):
    goal = await measured(world)
    assert "no recent reading of subscribers" in await why(world)
    await goal.history([10, 11, 12])
    assert await why(world) == Mentions("came to 12 today", "cannot yet say what is usual", "there are 2")
    assert "no reading of subscribers on 3 March 2026" in await why(world, "3 March")
    assert "still to come" in await why(world, "tomorrow")
    assert await why(world, "clicks") == Mentions("clicks", "is neither a metric", "subscribers", "nor a day")
    assert "not on the calendar" in await why(world, "31 February")


async def test_a_level_that_grows_steadily_is_usual(world):
    await measured(world, range(100, 400, 10))
    assert await why(world) == Mentions("came to 390 today, within its usual range", "\n", "no labels")


async def test_it_is_for_those_who_steer_and_is_never_posted_in_a_channel(world):
    await measured(world, [10, 11, 12])
    await world.say("note substack layoffs")
    [answer] = await world.say(f"{PULSE} why substack", channel=CHANNEL)
    assert "layoffs" in answer.shown
    assert not public(world)
    assert "Only the owner and collaborators" in (await world.command("why substack", user=CLEO)).shown
