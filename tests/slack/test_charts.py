"""Charts, and what stands in their place where Slack will not draw one."""

from itertools import pairwise

import pytest

from tests.goals.kit import DAY, NEARLY, TARGET, TOO_SLOW, measured, steady
from tests.slack.kit import PLACES, goal_page, tell
from tests.world import ANA, CHANNEL, PULSE

SINCE_DECEMBER = TARGET | {"from": "2026-12-15"}


def charts(surface):
    return [block["chart"] for block in surface.blocks if block["type"] == "data_visualization"]


def lines(surface):
    [chart] = charts(surface)
    return {each["name"]: [point["value"] for point in each["data"]] for each in chart["series"]}


def has_sparkline(surface):
    return not charts(surface) and "Subscribers ▁▂" in surface.shown


def refusals(world):
    return [call.method for call in world.slack.calls if call.error]


@pytest.mark.parametrize("place", PLACES)
async def test_a_status_shows_the_readings_against_a_straight_path(world, place):
    await measured(world, NEARLY, **SINCE_DECEMBER)
    drawn = lines(await tell(world, place, "status GOAL"))
    assert drawn["Measured"] == NEARLY[::2]
    # 1,230 to go in 106 days, and a point every second day.
    assert drawn["Path to the target"][0] == 6270
    assert [b - a for a, b in pairwise(drawn["Path to the target"])] == pytest.approx([23.2] * 10, abs=0.02)


async def test_history_from_before_the_target_is_shown_against_the_target_itself(world):
    await measured(world, NEARLY[:10], **TARGET)
    assert lines(await goal_page(world)) == {"Measured": NEARLY[:10], "Target": [7500] * 10}


async def test_a_year_of_readings_fits_and_ends_on_the_newest(world):
    await measured(world, range(400), target=900, by="2027-12-31", unit="x" * 20, **{"from": "2025-12-01"})
    values = lines(await world.command("status substack"))["Measured"]
    assert (len(values), values[-1]) == (20, 399)


async def test_amounts_are_bars_and_today_is_marked_unfinished(world):
    await measured(world, [3, 0, 0.00042], kind="count")
    status = await world.command("status substack")
    [chart] = charts(status)
    assert (chart["type"], chart["axis_config"]["categories"]) == ("bar", ["2 Jan", "3 Jan", "4 Jan so far"])
    assert lines(status) == {"Each day": [3, 0, 0.00042]}


async def test_unmeasured_days_are_left_out_and_the_chart_says_so(world):
    goal = await measured(world, [6490])
    await goal.report(6400, at=world.now - 9 * DAY)
    [chart] = charts(await world.command("status substack"))
    assert chart["axis_config"] == {
        "categories": ["26 Dec", "4 Jan"],
        "x_label": "Days with no reading are left out",
    }


async def test_one_reading_makes_no_chart(world):
    await measured(world, [6490], **TARGET)
    assert charts(await world.command("status substack")) == []


async def test_a_joined_daily_message_charts_its_first_two_goals(world):
    for slug in ("a", "b", "c", "d"):
        await steady(world, TOO_SLOW, slug)
    await world.wait(days=1)
    [daily] = world.news()
    assert (daily.shown.count("is off track"), len(charts(daily))) == (4, 2)


async def test_a_status_in_a_window_has_a_sparkline(world):
    await measured(world, NEARLY, **SINCE_DECEMBER)
    await world.command("edit substack")
    await world.submit()
    words = "from 6,270 on 15 Dec to 6,490 on 4 Jan, against 6,502 (path to the target)"
    assert words in world.slack.modal(ANA).shown


@pytest.mark.parametrize("place", [*PLACES, "home"])
async def test_a_refused_chart_becomes_a_sparkline_and_all_else_stays(world, place):
    async def blocks():
        surface = await (world.open_home() if place == "home" else tell(world, place, "status GOAL"))
        return surface, [block | {"block_id": ""} for block in surface.blocks]

    letter = await measured(world, NEARLY, **SINCE_DECEMBER)
    await goal_page(world)
    _, before = await blocks()
    world.slack.refuses_charts = True
    await letter.report(6491)
    surface, after = await blocks()
    assert has_sparkline(surface)
    assert [each["type"] for each in after] == [
        each["type"].replace("data_visualization", "context") for each in before
    ]
    assert after[-1] == before[-1]


async def test_a_private_goals_status_in_a_channel_falls_back_too(world):
    await steady(world, private=True)
    world.slack.refuses_charts = True
    [reply] = await world.say(f"{PULSE} status substack", channel=CHANNEL)
    assert has_sparkline(reply)
    assert refusals(world) == ["chat.postEphemeral"]


async def test_a_daily_message_whose_update_is_refused_still_shows_the_answer(world):
    letter = await steady(world)
    await letter.ask(recommend="Publish")
    await world.wait(days=1)
    [daily] = world.news()
    world.slack.refuses_charts = True
    await world.click(daily, "Accept")
    assert has_sparkline(daily)
    assert "Accept" not in daily.buttons
    assert refusals(world) == ["chat.update"]


async def test_a_response_url_that_refuses_with_a_server_error_gets_the_sparkline(world):
    await steady(world)
    world.slack.fail("response_url", "invalid_blocks", status=500)
    assert has_sparkline(await world.command("status substack"))


async def test_a_refusal_is_met_once_and_charts_are_tried_again_the_next_day(world):
    await steady(world)
    world.slack.refuses_charts = True
    for place in ("dm", "slash", "mention", "slash", "dm"):
        assert has_sparkline(await tell(world, place, "status GOAL"))
    assert refusals(world) == ["chat.postMessage", "response_url"]
    world.slack.refuses_charts = False
    await world.wait(days=1)
    assert charts(await tell(world, "dm", "status GOAL"))


async def test_a_rate_limit_is_not_taken_for_a_refusal(world):
    await steady(world)
    world.slack.rate_limit("chat.postMessage")
    await world.say("status substack")
    await world.wait(minutes=1)
    assert charts(world.news()[0])


@pytest.mark.parametrize("place", [*PLACES, "home"])
async def test_with_charts_turned_off_slack_is_sent_none(world, place):
    await world.restart(pulse_charts=False)
    world.slack.refuses_charts = True
    await steady(world)
    assert has_sparkline(await (goal_page(world) if place == "home" else tell(world, place, "status GOAL")))
    assert refusals(world) == []
