"""Notes, the word `chart`, and the sentences that only begin like them."""

import pytest

from tests.facts import Mentions
from tests.goals.kit import NEARLY, measured
from tests.goals.test_unusual import COUNT, around, dropped
from tests.model.scripts import say
from tests.slack.kit import PLACES, bound_thread, tell
from tests.slack.test_charts import charts, lines
from tests.world import CHANNEL, CLEO, PULSE


async def reply(world, text, **how):
    [answer] = await world.say(text, **how)
    return answer


@pytest.mark.parametrize("place", PLACES)
async def test_a_note_is_echoed_with_its_day_and_can_be_taken_back(world, place):
    await world.goal()
    echo = await tell(world, place, "note GOAL yesterday: New form, v2.1 &amp; more!")
    assert "on Sunday 3 January: “New form, v2.1 & more!”" in echo.shown
    await world.click(echo, "Undo")
    assert "was removed" in echo.shown
    assert "none yet" in (await world.command("note substack")).shown


async def test_a_day_is_read_as_people_type_it(world):
    await world.goal()
    expected = {
        "deploy": "Monday 4 January: “deploy”",
        "Friday deploy": "Friday 1 January: “deploy”",
        "last Monday - deploy": "Monday 28 December: “deploy”",
        "next Friday holiday": "Friday 8 January: “holiday”",
        "on Dec 25th holiday": "Friday 25 December: “holiday”",
        "3 March, 2027 launch": "Wednesday 3 March: “launch”",
        "2026-12-01 launch": "Tuesday 1 December: “launch”",
        "3 new adverts by <@UANA>": "4 January: “3 new adverts by @Ana”",
        '"Friday newsletter moved"': "4 January: “Friday newsletter moved”",
        "1/2/2027 launch": "which is the month",
        "30 Feb launch": "not on the calendar",
        "yesterday": "Say what happened",
        "long " * 70: "shorten it to 300",
    }
    for typed, said in expected.items():
        assert said in (await reply(world, f"note substack {typed}")).shown


async def test_a_workflows_note_is_stored_once_masked_and_can_be_removed(world):
    goal = await world.goal(timezone="Asia/Tokyo")
    for _ in range(2):
        sent = await goal.post(
            "/v1/notes", {"text": "Deployed password=hunter2", "at": "2027-01-02T20:00:00Z"}
        )
    assert sent["day"] == "2027-01-03"
    assert "blank" in str(await goal.post("/v1/notes", {"text": " "}, expect=400))
    listed = await reply(world, "note substack")
    assert (listed.shown.count("Deployed"), "hunter2" in world.stored()) == (1, False)
    await world.click(listed, "Remove")
    assert "Deployed" not in listed.shown


async def test_a_note_goes_to_the_goal_that_was_meant(world):
    await world.goal()
    await world.goal("blog")
    [noted] = await world.click(await reply(world, "note substak new form"), "Substack")
    assert noted.shown == Mentions("Substack", "“new form”")
    thread = await bound_thread(world)
    asked = await reply(world, "note blog post went viral", thread=thread)
    [noted] = await world.click(asked, "Substack")
    assert noted.shown == Mentions("Substack", "“blog post went viral”")
    assert (await reply(world, "blog note moved")).shown == Mentions("Blog", "“moved”")


async def test_notes_show_beside_a_chart_only_to_those_who_steer(world):
    await measured(world, NEARLY)
    await world.say("note substack Friday layoffs")
    for word in ("chart", "status"):
        assert "1 January: layoffs" in (await reply(world, f"{word} substack")).shown
        assert "layoffs" not in (await reply(world, f"{word} substack", user=CLEO)).shown
        assert "layoffs" not in (await reply(world, f"{PULSE} {word} substack", channel=CHANNEL)).shown


async def test_ordinary_sentences_still_reach_the_agent(model, world):
    await measured(world, NEARLY)
    sentences = [
        "why did signups drop last week?",
        "Why?",
        "why subscribers dropped",
        "why only 55",
        "substack why so slow",
        "note that I prefer mornings",
        "substack-pulse note that I am away",
        "release note looks wrong",
        "explain why",
        "chart looks wrong",
    ]
    for sentence in sentences:
        model.on("talk", say("Heard."))
        assert (await reply(world, sentence)).shown == "Heard.", sentence
    for command in ("why substack?", "why subscribers yesterday", "note new form", "chart 12w"):
        assert "Substack" in (await reply(world, command)).shown, command


async def test_a_chart_shows_a_counts_days_against_the_usual_range(world):
    await dropped(world, target=9000, by="2027-03-31")
    chart = await reply(world, "chart substack")
    drawn = lines(chart)
    assert drawn["Each day"] == [*around(100)[-19:], 55]
    assert 85 < drawn["Usual low"][-1] < 100 < drawn["Usual high"][-1] < 115
    assert chart.shown == Mentions("55 signups on 5 January (usually")


async def test_a_long_range_is_averaged_and_still_names_its_odd_day(world):
    values = around(100, 400)
    values[-200] = 40
    await measured(world, values, **COUNT)
    for typed, points in {"30d": 15, "subscribers 12w": 12, "last 6 months": 13, "1y": 18}.items():
        chart = await reply(world, f"chart substack {typed}")
        assert len(lines(chart)["Usual low"]) == points
    assert "21 days" in charts(chart)[0]["axis_config"]["x_label"]
    assert "40 signups on 19 June 2026" in chart.shown


async def test_a_chart_says_what_it_cannot_draw(world):
    goal = await measured(world)
    assert "no finished day" in (await reply(world, "chart substack")).shown
    await goal.history([10, 11, 12])
    short = await reply(world, "chart substack")
    assert lines(short) == {"Measured": [10, 11, 12]}
    assert "more than 10 days" in short.shown
    assert "such as 30d" in (await reply(world, "chart substack 30x")).shown
    assert "10 years" in (await reply(world, "chart substack 99 years")).shown
