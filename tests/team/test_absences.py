"""An owner goes away, and comes back."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import steady
from tests.team.kit import SPEND, cron, news
from tests.world import ANA, BEN, CLEO, DEV, GUEST

AWAY = f"away 2w <@{CLEO}>"


async def test_the_stand_in_gets_what_is_open_and_what_comes_and_the_owner_one_summary(world):
    goal = await cron(world)
    await goal.run("failed", route="nightly")
    asked = await goal.ask(blocks="the post")
    world.news()
    await world.command(AWAY)
    reply = await world.command("away")
    assert reply.shown == Mentions(
        "@Cleo stands in for you", "\n", "Substack", "\n", "still come to you about spending"
    )
    terms, alarm, card = world.news(CLEO)
    assert terms.shown == Mentions("You stand in for @Ana") and "nightly" in alarm.shown
    await world.click(card, "Publish", user=CLEO)
    assert (await goal.decision(asked))["answer"]["by"] == CLEO

    await goal.run(route="nightly")
    await goal.run("failed", route="weekly")
    await world.wait(days=13, step=timedelta(hours=12))
    assert world.news() == [] and len(world.news(CLEO)) > 10
    await world.wait(hours=23, minutes=30)
    assert world.news() == []
    await world.wait(minutes=30)
    [summary] = world.news()
    assert summary.shown == Mentions("Welcome back", "1 open alarm")
    assert (
        summary.shown == Mentions("@Cleo", "Publish the draft?", "Publish")
        and "came and went" in summary.shown
    )
    assert "@Ana is back" in world.news(CLEO)[-1].shown
    assert "Only the owner and collaborators" in (await world.command("log substack", user=CLEO)).shown


async def test_spending_and_private_goals_stay_with_the_owner_until_they_say_so(world):
    goal, hidden = await cron(world), await cron(world, "hush", private=True)
    await world.say(AWAY)
    world.news(CLEO)
    asked = await goal.ask("Buy ads?", SPEND, blocks="the ads")
    await hidden.run("failed")
    assert list(map(len, news(world))) == [2, 0, 0]
    [page] = await world.say("decisions substack", user=CLEO)
    assert "ask @Ana" in (await world.click(page, page.buttons[0], user=CLEO))[0].shown

    await world.command(f"{AWAY} with spending and private goals")
    told = world.news(CLEO)
    assert any("Hush" in each.shown and "failed" in each.shown for each in told)
    [card] = [each for each in told if "Buy ads?" in each.shown]
    await world.click(card, card.buttons[0], user=CLEO)
    assert (await goal.decision(asked))["answer"]["option"] == "Buy"

    await world.say(AWAY)
    assert "no goal" in (await world.command("status hush", user=CLEO)).shown


async def test_the_target_stays_the_owners(world):
    goal = await steady(world)
    await world.say(f"{AWAY} spending")
    await goal.report(7600)
    [page] = await world.say("decisions substack", user=CLEO)
    assert "ask @Ana" in (await world.click(page, "Accept", user=CLEO))[0].shown


@pytest.mark.parametrize(
    ("typed", "until"),
    [
        ("away 3d WHO", "2027-01-07 10:00"),
        ("Away for 2 weeks, WHO", "2027-01-18 10:00"),
        ("away WHO until 18 January", "2027-01-18 23:59"),
        ("away till Friday WHO", "2027-01-08 23:59"),
        ("away 2027-01-04 WHO", "2027-01-04 23:59"),
    ],
)
async def test_it_ends_when_it_was_said_to(world, typed, until):
    await cron(world)
    await world.command(typed.replace("WHO", f"<@{CLEO}|cleo>"))
    end = world.now.fromisoformat(f"{until}Z")
    await world.wait_until(end - timedelta(minutes=1), step=timedelta(days=7))
    assert world.news() == []
    await world.wait(minutes=1)
    assert "Welcome back" in world.news()[0].shown


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("away 2w", "who stands in"),
        (f"away <@{CLEO}>", "how long"),
        (f"away 2 wekes <@{CLEO}>", "not a duration"),
        (f"away 3 January <@{CLEO}>", "coming year"),
        (f"away 2w <@{ANA}>", "yourself"),
        (f"away 2w <@{GUEST}>", "not a full member"),
        ("back", "not away"),
    ],
)
async def test_a_slip_is_refused_with_its_cause(world, typed, why):
    await cron(world)
    assert why in (await world.command(typed)).shown
    assert world.news(CLEO) == []


async def test_saying_it_twice_tells_once_and_naming_another_relieves_the_first(world):
    await cron(world)
    for _ in range(2):
        await world.command(f"away 18 January <@{CLEO}>")
    assert len(world.news(CLEO)) == 1
    await world.command(f"away 18 January <@{DEV}>")
    assert "no longer stand in" in world.news(CLEO)[0].shown
    [summary] = [each for each in await world.say("back") if "Welcome" in each.shown]
    assert "Nothing waits for you" in summary.shown


async def test_a_stand_in_who_goes_away_passes_the_goals_on_but_not_the_private_ones(world):
    goal, hidden = await cron(world), await cron(world, "hush", private=True)
    await world.say(f"{AWAY} private")
    await world.say(f"away 3d <@{DEV}>", user=CLEO)
    news(world, ANA, CLEO, DEV)
    await goal.run("failed")
    await hidden.run("failed")
    assert [[each.text.split()[0] for each in its] for its in news(world, ANA, CLEO, DEV)] == [
        ["Hush"],
        [],
        ["Substack"],
    ]
    assert "away too" in (await world.command(f"away 1d <@{ANA}>", user=DEV)).shown
    await world.command("back", user=CLEO)
    assert sum("failed run" in each.shown for each in world.news(CLEO)) >= 2


async def test_a_stand_in_who_leaves_the_workspace_is_not_left_holding_the_alarms(world):
    goal = await cron(world)
    await world.say(AWAY)
    world.slack.users[CLEO].deleted = True
    await world.wait(days=1, minutes=1)
    assert "can no longer stand in" in world.news()[0].shown and world.news(DEV)
    await goal.run("failed")
    assert len(world.news()) == 1


async def test_a_stand_in_who_also_collaborates_gets_each_alarm_once(world):
    goal = await cron(world, escalate_after="1h")
    await world.command(f"away 2w <@{BEN}>")
    world.news(BEN)
    await goal.run("failed")
    await goal.ask(blocks="the post")
    await world.wait(hours=2)
    assert list(map(len, news(world))) == [0, 2, 0]
