"""Defects that a workflow notices in itself."""

from datetime import timedelta

import pytest

from tests.agent.kit import newsletter
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.work.kit import details

CONCERN = {
    "summary": "The feed is slow",
    "severity": "low",
    "classification": "data",
    "impact": "Late numbers",
    "evidence": "40 seconds",
    "reproduction": "Fetch it",
}


async def raise_it(letter, **more):
    return await letter.post("/v1/concerns", CONCERN | more)


async def tidy(model, world, **arguments):
    model.on("talk", call("concern", **arguments), say("Done."))
    await world.say("Tidy the concerns, please.")


async def test_an_incomplete_concern_is_refused_with_the_field_that_it_lacks(world):
    letter = await world.goal()
    for field in CONCERN:
        partial = {name: value for name, value in CONCERN.items() if name != field}
        assert field in (await letter.post("/v1/concerns", partial, expect=400))["error"]


async def test_a_later_run_reopens_a_resolved_concern_and_the_same_run_does_not(model, world):
    letter = await newsletter(world)
    first = await raise_it(letter, run="monday")
    await tidy(model, world, id=first["id"], state="resolved")
    assert await raise_it(letter, run="monday") == first | {"state": "resolved"}
    assert await raise_it(letter, run="tuesday") == first | {"count": 2}


async def test_a_merged_duplicate_goes_on_counting_towards_the_other(model, world):
    letter = await newsletter(world)
    kept, duplicate = await raise_it(letter), await raise_it(letter, summary="Slow feed")
    await tidy(model, world, id=kept["id"], state="resolved")
    await tidy(model, world, id=duplicate["id"], merge_into=kept["id"])
    assert await details(world) == Mentions("The feed is slow", "low, open", "2 times")
    assert await raise_it(letter, summary="Slow feed") == kept | {"count": 3}


@pytest.mark.parametrize(("severities", "messages"), [(["low"], 0), (["high"], 1), (["low", "high"], 1)])
async def test_only_a_serious_concern_causes_a_daily_message(world, severities, messages):
    letter = await newsletter(world)
    for severity in severities:
        await raise_it(letter, severity=severity)
    await world.wait(days=1, step=timedelta(days=1))
    told = ["a serious concern: The feed is slow" in each.shown for each in world.news()]
    assert told == [True] * messages
