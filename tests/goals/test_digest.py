"""A channel's daily digest."""

import json
import re

from sqlmodel import select

from bot.actions.workflow_edits import create
from bot.metrics.readings.ingest import ReadingReport, record_all
from bot.spec import WorkflowSpec
from storage.tables import Message
from tests.facts import Mentions
from tests.goals.kit import NEARLY, ON_PACE, TOO_SLOW, at, fail_twice, measured, posts, steady, until
from tests.world import ANA, BEN, DEV, SOUL


async def digest(world):
    await world.command("digest now")
    [page] = posts(world)
    return page


async def test_those_that_need_someone_come_first_then_the_worst(world):
    await steady(world, ON_PACE, "fine")
    await steady(world, NEARLY, "risky")
    await measured(world, slug="unknown")
    await steady(world, TOO_SLOW, "sinking")
    await (await steady(world, ON_PACE, "waiting")).ask()
    shown = (await digest(world)).shown
    assert re.findall(r"([A-Z]\w+) · [a-z]", shown) == ["Waiting", "Sinking", "Unknown", "Risky", "Fine"]
    assert shown == Mentions("1 decision waiting", "2 on track", "1 off track", "1 not measured", "1 at risk")


async def test_a_row_has_status_needs_last_measured_and_actions(world):
    await (await steady(world)).ask()
    shown = (await digest(world)).shown
    assert "Substack · on track · 6,490 subscribers, +126 since last week\n" in shown
    assert re.search(r"1 to decide · measured .+ · 1 action in 7 days", shown)


async def test_it_is_answerable_there(world):
    goal = await steady(world)
    asked = await goal.ask()
    page = await digest(world)
    await world.click(page, "Hold", user=BEN)
    assert (await goal.decision(asked))["answer"]["option"] == "Hold"
    assert page.buttons == []
    assert "to decide" not in page.shown


async def test_it_comes_daily_in_its_setters_time_zone_until_turned_off(world):
    await steady(world)
    world.slack.users[DEV].tz = "Asia/Kolkata"
    await world.wait(minutes=1)
    await world.command("digest here 18:00", user=DEV)
    await until(world, at(world, 4, 12, 29))
    assert posts(world) == []
    await until(world, at(world, 4, 12, 30))
    assert len(posts(world)) == 1
    await until(world, at(world, 5, 13))
    await world.command("digest off", user=DEV)
    await until(world, at(world, 7))
    assert len(posts(world)) == 2


async def test_it_shows_only_the_goals_named(world):
    await steady(world, slug="named")
    await steady(world, slug="other")
    await world.command("digest here named")
    shown = (await digest(world)).shown
    assert "Named" in shown
    assert "Other" not in shown


async def test_a_private_goal_is_neither_shown_nor_counted(world):
    await steady(world)
    await steady(world, TOO_SLOW, "secret", private=True)
    page = await digest(world)
    assert not re.search("Secret|off track", page.shown + page.text)


async def test_a_paused_goals_questions_are_held_and_ask_nothing_of_anyone(world):
    await (await steady(world)).ask()
    await world.command("pause substack")
    page = await digest(world)
    assert "1 decision held" in page.shown
    assert page.buttons == []


async def test_of_200_goals_the_quiet_are_folded_and_none_is_lost(world):
    names = [f"Goal {place:03} {'with a long name ' * 3}".strip() for place in range(200)]
    limit = {"subscribers": {"target": 10, "keep": True}}

    def make(tx):
        for place, name in enumerate(names[10:]):
            spec = WorkflowSpec(slug=f"goal-{place}", name=name, owner=ANA, metrics=limit)
            value = 12 if place < 160 else 5
            record_all(tx, create(tx, spec, SOUL, None), [ReadingReport(metric="subscribers", value=value)])

    await world.pulse.services.database.write(make)
    for place, name in enumerate(names[:10]):
        goal = await world.goal(f"asking-{place}", name=name)
        for _ in range(5 if place == 0 else 1):
            await goal.ask("Shall we? " * 200)
    await world.command("digest now")
    shown = "\n".join(page.shown for page in posts(world))
    assert [shown.count(name) for name in names] == [1] * 200
    assert sum(map(int, re.findall(r"(\d+) quiet", shown))) == 160
    assert "2 more decisions" in posts(world)[0].buttons
    assert "more than one message can hold" not in shown


async def test_a_new_time_keeps_its_goals_and_all_widens_it(world):
    await world.goal(name="All hands")
    await world.goal("letter", name="Weekly letter")
    await world.goal("blog")
    await world.command("digest here all hands and Weekly letter")
    assert (await world.command("digest here 07:30")).shown.endswith("of All hands and Weekly letter.")
    assert "Blog" not in (await digest(world)).shown
    widened = (await world.command("digest here all")).shown
    assert "07:30" in widened
    assert "every goal" in widened


async def test_a_redrawn_digest_is_true_as_a_whole(world):
    asking = await steady(world, slug="asking")
    await steady(world, slug="retired")
    falling = await measured(world, [5], "falling", target=10, keep=True, direction="down")
    await asking.ask()
    page = await digest(world)
    assert page.text == "Daily digest: 1 decision waiting · 3 on track"
    await world.command("archive retired")
    await world.wait(minutes=1)
    await falling.report(11)
    await world.click(page, "Hold")
    assert page.text == "Daily digest: 1 on track · 1 off track · 1 archived"
    assert page.shown == Mentions("1 on track", "1 off track", "1 archived")
    assert re.findall(r"[A-Z]\w+ · (on track|off track|archived)", page.shown) == [
        "on track",
        "off track",
        "archived",
    ]


async def test_its_counts_follow_decisions_that_it_has_no_room_to_show(world):
    goal = await steady(world)
    asked = [await goal.ask(f"Send number {number}?") for number in range(6)]
    page = await digest(world)
    assert "6 to decide" in page.shown
    for left, decision in zip(range(5, -1, -1), asked, strict=True):
        await goal.post(f"/v1/decisions/{decision['id']}/withdraw", {"reason": "Not needed."})
        assert re.findall(r"(\d) to decide", page.shown) == [str(left)] * bool(left)
        assert re.findall(r"(\d) decisions? waiting", page.text) == [str(left)] * bool(left)


async def test_a_folded_goal_that_is_no_longer_quiet_gets_a_row(world):
    def make(tx):
        for place in range(20):
            create(tx, WorkflowSpec(slug=f"job-{place}", owner=ANA), SOUL, None)

    await world.pulse.services.database.write(make)
    await (await steady(world)).ask()
    page = await digest(world)
    assert "20 quiet" in page.shown
    await world.command("archive job-3")
    await world.command("pause job-4")
    await world.click(page, "Hold")
    assert all(words in page.shown for words in ("18 quiet", "Job 3 · archived", "Job 4 · paused"))


async def test_a_goal_with_an_alarm_is_not_counted_as_on_track(world):
    await fail_twice(await steady(world))
    assert (await digest(world)).text == "Daily digest: 1 with an alarm"


async def test_an_admin_is_told_once_when_no_goal_is_left_to_show(world):
    def told():
        return [each.shown for each in world.dms(DEV) if "has stopped" in each.shown]

    await steady(world)
    await steady(world, slug="other")
    await world.command("digest here substack")
    await world.command("archive substack")
    await until(world, at(world, 7))
    [news] = told()
    assert all(words in news for words in ("#goals", "archived or private", "digest here all"))
    assert "archived or private" in (await world.command("digest now")).shown
    await world.command("unarchive substack")
    await until(world, at(world, 8))
    await steady(world, (), private=True)
    await until(world, at(world, 9))
    assert (len(posts(world)), len(told())) == (1, 2)


async def test_a_digest_stored_with_its_tally_by_an_earlier_release_is_counted_afresh(world):
    await (await steady(world)).ask()
    page = await digest(world)

    def as_released(tx):
        message = tx.exec(select(Message).where(Message.ts == page.ts)).one()
        kept = {
            name: json.loads(message.view)[name] for name in ("show", "at", "goals", "decisions", "folded")
        }
        message.view = json.dumps(kept | {"tally": "1 decision waiting · 1 on track"})

    await world.pulse.services.database.write(as_released)
    await world.click(page, "Hold")
    assert page.text == "Daily digest: 1 on track"


async def test_a_redrawn_daily_message_does_not_show_an_archived_goal_as_on_track(world):
    await (await steady(world)).ask()
    await until(world, at(world, 5))
    [daily] = world.news()
    await world.command("archive substack")
    assert "Substack is archived" in daily.text
    assert not re.search("on track|waiting", daily.text + daily.shown)
