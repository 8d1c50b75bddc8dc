"""The weekly review, the request for a number, and past results."""

import csv
import io
from datetime import date, timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import ON_PACE, TOO_SLOW, at, measured, steady, until
from tests.team.kit import cron, posts
from tests.world import BEN, CLEO

DAY = timedelta(days=1)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("weekly mon 09:00", "Every Monday at 09:00"),
        ("every Friday at 4pm substack", "Every Friday at 16:00"),
        ("weekly", "Every Monday at 09:00"),
        ("08:00 weekly tue", "Every Tuesday at 08:00"),
        ("daily 08:00", "Every day at 08:00"),
        ("weekly letter", "Every day at 09:00"),
    ],
)
async def test_it_is_set_as_people_say_it(world, typed, said):
    await cron(world)
    await cron(world, "weekly-letter")
    assert said in (await world.command(f"digest here {typed}")).shown


async def test_it_comes_once_a_week_with_target_change_chance_owner_and_note(world):
    await steady(world)
    await world.say("note substack new signup form")
    await world.command("digest here weekly wed 09:00")
    await world.command("digest here 11:00")
    await until(world, at(world, 12))
    [review] = posts(world)
    assert review.text.startswith("Weekly review") and review.pings == []
    assert review.shown == Mentions(
        "6,490 subscribers",
        "+126 since last week",
        "\n",
        "7,500 by 31 March",
        "% chance",
        "Ana",
        "\n",
        "4 January",
        "new signup form",
    )
    await world.command("digest here daily")
    await until(world, at(world, 12, 12))
    assert len(posts(world)) == 2 and "signup form" not in posts(world)[-1].shown


async def test_a_shared_goal_has_its_worst_members_status_and_its_members_beneath(world):
    await steady(world, ON_PACE, "blog")
    await steady(world, TOO_SLOW, "podcast")
    await steady(world, TOO_SLOW, "hush", private=True)
    await cron(world, "growth", members=["blog", "podcast", "hush"])
    await world.command("digest here weekly growth")
    await world.command("digest now")
    shown = posts(world)[0].shown
    assert shown == Mentions("Growth", "off track, as Podcast is") and "Hush" not in shown
    assert shown.index("Growth") < shown.rindex("Podcast") < shown.index("Blog")


async def by_hand(world, fresh_for="8d"):
    await measured(world, fresh_for=fresh_for)
    await world.say("report substack 6490")


async def test_a_number_is_asked_for_before_any_alarm_and_its_comment_is_a_note(world):
    await by_hand(world)
    await until(world, at(world, 11, 8))
    assert world.news() == []
    await until(world, at(world, 11, 10))
    [request] = world.news()
    assert request.shown == Mentions("time for a new number", "Substack", "6,490")
    await world.click(request, "Type a reading")
    assert await world.submit({"value": "6,550", "comment": "Quiet week"}) == {}
    assert request.shown.startswith("Thank you") and request.buttons == []
    assert "Quiet week" in (await world.command("note substack")).shown
    await until(world, at(world, 19, 11))
    request, alarm = [each for each in world.news() if "quiet week" not in each.shown.lower()][-2:]
    assert "new number" in request.shown and "no longer being measured" in alarm.shown


@pytest.mark.parametrize("fresh_for", ["6h", "1d", "3d", "6d", "32d"])
async def test_whatever_the_freshness_one_request_comes_first(world, fresh_for):
    await by_hand(world, fresh_for)
    hours = int(fresh_for[:-1]) * (24 if fresh_for.endswith("d") else 1)
    await world.wait(hours=hours, step=timedelta(hours=min(12, hours / 24)))
    kinds = [each.shown for each in world.news() if "new number" in each.shown or "no longer" in each.shown]
    assert kinds == [Mentions("new number"), Mentions("no longer")]


async def test_before_mondays_review_it_is_asked_for_on_friday(world):
    await by_hand(world, "32d")
    await world.command("digest here weekly mon 09:00")
    await until(world, at(world, 8, 8))
    assert world.news() == []
    await until(world, at(world, 11, 10))
    assert [each.shown for each in world.news()] == [Mentions("weekly review is coming up")]


async def test_a_workflow_that_reports_its_number_is_not_asked(world):
    await measured(world, [1, 2], fresh_for="3d")
    await until(world, at(world, 7, 9))
    assert world.news() == []


async def signups(world, target, **more):
    return await measured(world, kind="count", target=target, per="month", fresh_for="40d", **more)


async def jump(world, to):
    await world.restart(after=world.now.fromisoformat(f"{to}T10:00Z") - world.now)


async def test_each_period_is_judged_by_its_own_target_with_what_was_decided(world):
    goal = await signups(world, 40)
    await goal.report(45, at="2027-01-01")
    await goal.ask("=Run the advert?", blocks="it")
    await world.click(world.news()[-1], "Publish")
    await jump(world, "2027-02-10")
    await goal.report(50, at="2027-02-01")
    await signups(world, 600)
    await signups(world, 60)
    await jump(world, "2027-04-02")
    page = await world.command("results substack")
    assert page.shown == Mentions(
        "March 2027: not measured", "\n", "February 2027: missed", "50", "60 a month", "was 40 earlier", "\n",
        "January 2027: met", "45", "40 a month", "\n", "Ana", "Run the advert?", "Publish",
    )  # fmt: skip
    assert "advert" not in (await world.command("results", user=CLEO)).shown
    assert "February" not in (await world.command("results substack january")).shown.partition("\n")[2]
    assert "No target ended" in (await world.command("results 2026")).shown
    assert "not a period" in (await world.command("results substack Q5")).shown

    sent = (
        await world.click(await world.command("results last quarter", user=BEN), "Export as CSV", user=BEN)
    )[-1]
    rows = list(csv.DictReader(io.StringIO(world.dms(BEN)[-1].files[0].content.decode("utf-8-sig"))))
    assert sent and [(each["To"], each["Target"], each["Result"], each["Outcome"]) for each in rows] == [
        ("2027-01-31", "40", "45", "met"),
        ("2027-02-28", "60", "50", "missed"),
        ("2027-03-31", "60", "", "unknown"),
    ]


async def test_a_dated_target_is_judged_on_its_date_and_one_that_was_moved_says_so(world):
    aim = {"fresh_for": "10d", "target": 7000}
    goal = await measured(world, [6400, 6450], by="2027-01-20", **aim)
    await jump(world, "2027-01-15")
    await measured(world, by="2027-01-31", **aim)
    await jump(world, "2027-02-03")
    await goal.report(6900, at="2027-01-30")
    await goal.report(7100)
    assert (await world.command("results substack")).shown == Mentions(
        "missed",
        "6,900",
        "7,000 by 31 January",
        "\n",
        "changed before its end",
        "6,450",
        "7,000 by 20 January",
    )


async def test_a_limit_is_told_by_the_month_and_a_gap_is_not_taken_for_kept(world):
    goal = await measured(world, keep=True, target=300, direction="down", unusual=False)
    await jump(world, "2027-03-02")
    days = [date(2027, 1, 4) + each * DAY for each in range(35)]
    await goal.post(
        "/v1/readings",
        [
            {"metric": "subscribers", "value": 310 if each.day == 20 else 280, "at": str(each)}
            for each in days
        ],
    )
    assert (await world.command("results substack")).shown == Mentions(
        "February 2027: not known", "7 of 7", "21 days", "\n", "broken", "27 of 28"
    )


async def test_a_next_target_is_for_the_end_of_a_quarter_or_a_month(world):
    await measured(world, ON_PACE, target=6400, by="2027-02-15")
    [page] = await world.say("decisions substack")
    await world.click(page, "Change")
    assert world.slack.modal("UANA").shown == Mentions(
        "Aim for", "by 31 March", "\n", "Aim for", "by 31 January"
    )
