"""Decisions that take named approvers, or several people."""

import pytest

from tests.agent.kit import step
from tests.facts import Mentions
from tests.team.kit import SPEND, cron, news, trio
from tests.world import ANA, BEN, CLEO, DEV

BUY = "Buy (spends money)"


@pytest.fixture
async def strict(stopped_world):
    await stopped_world.start(pulse_quorum="spend=2")
    return stopped_world


async def test_each_approver_gets_the_card_which_shows_who_has_agreed(world):
    goal = await trio(world)
    asked = await goal.ask(quorum=2)
    [ana], [ben], [cleo] = news(world)
    await world.click(ben, "Publish", user=BEN)
    assert "agreed already" in (await world.click(ben, "Publish", user=BEN))[0].shown
    assert all(each.shown == Mentions("Takes 2 people", "@Ben has agreed") for each in (ana, ben, cleo))
    assert (await goal.decision(asked))["state"] == "open"
    await world.click(cleo, "Publish", user=CLEO)
    answer = (await goal.decision(asked))["answer"]
    assert (answer["option"], answer["agreed"]) == ("Publish", [BEN, CLEO])
    assert "Agreed by @Ben and @Cleo" in ana.shown


@pytest.mark.parametrize(
    ("first", "second"), [("Go", "Refuse"), ("Go", "Other"), (None, "Refuse"), (None, "Hold")]
)
async def test_one_refusal_or_disagreement_ends_it(world, first, second):
    goal = await trio(world)
    asked = await goal.ask("Which?", ["Go", "Other", "Hold"], quorum=2)
    [ana], [ben], _ = news(world)
    if first:
        await world.click(ana, first)
    await world.click(ben, second, user=BEN)
    answer = (await goal.decision(asked))["answer"]
    assert (answer["option"], answer["refused"], answer["by"]) == (None, True, BEN)


async def test_only_the_named_approvers_answer_and_the_rest_are_reminded(world):
    goal = await trio(world, escalate_after="1h")
    await goal.ask(approvers=[BEN, CLEO], quorum=2, blocks="the post")
    [], [ben], [_] = news(world)
    [page] = await world.say("decisions substack")
    assert (await world.click(page, "Publish"))[0].shown == Mentions("Only its approvers", "@Ben or @Cleo")
    await world.click(ben, "Publish", user=BEN)
    await world.wait(hours=1)
    assert list(map(len, news(world))) == [0, 0, 1]


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ({"approvers": [DEV]}, "does not steer"),
        ({"approvers": ["@ben"]}, "not a Slack user id"),
        ({"quorum": 4}, "only 3 can answer"),
        ({"quorum": 2, "approvers": [BEN, BEN]}, "only 1 can answer"),
        ({"quorum": 0}, "quorum"),
        ({"options": SPEND, "approvers": [BEN, CLEO]}, "needs the owner"),
        ({"options": SPEND, "approvers": [ANA], "quorum": 1}, "2 people must agree"),
        (
            {"options": SPEND, "quorum": 2, "default": "Leave it", "default_at": "2027-02-01T00:00:00Z"},
            "default",
        ),
    ],
)
async def test_what_could_never_be_approved_is_refused_when_asked(strict, more, why):
    goal = await trio(strict)
    assert why in (await goal.ask(**more, expect=400))["error"]
    assert news(strict) == [[], [], []]


async def test_the_operators_quorum_cannot_be_lowered_and_needs_the_owner(strict):
    goal = await trio(strict)
    asked = await goal.ask("Buy ads?", SPEND, quorum=1, kind="preference")
    [ana], [ben], [cleo] = news(strict)
    await strict.click(ben, ben.buttons[0], user=BEN)
    await strict.click(cleo, cleo.buttons[0], user=CLEO)
    assert (await goal.decision(asked))["state"] == "open" and "the owner among them" in ana.shown
    await strict.click(ana, ana.buttons[0])
    assert (await goal.decision(asked))["answer"]["agreed"] == [BEN, CLEO, ANA]
    assert (await goal.ask("Buy ads?", SPEND, kind="preference"))["state"] == "open"


async def test_neither_the_owner_nor_a_schedule_starts_such_a_step_alone(strict):
    schedules = [{"cron": "0 12 * * *", "route": "ads"}]
    goal = await cron(strict, steps={"ads": step("spend")}, schedules=schedules)
    replies = await strict.say("run substack ads")
    assert len(replies) == 2 and all("@Ana has agreed" in each.shown for each in replies)
    assert (await goal.get("/v1/runs"))["runs"] == []
    await strict.click(strict.dms(BEN)[-1], "Run it", user=BEN)
    assert len((await goal.get("/v1/runs"))["runs"]) == 1
    await strict.wait(hours=2, minutes=1)
    assert len((await goal.get("/v1/runs"))["runs"]) == 1 and "Takes 2" in strict.news(BEN)[-1].shown


async def test_a_new_quorum_reaches_open_cards_and_ends_always(world):
    goal = await cron(world)
    await goal.ask(blocks="the post")
    await world.click(world.news()[0], "Something else")
    await world.submit({"option": "Publish", "always": ["Always answer this way"]})
    waiting = await goal.ask("Send it?", ["Send", "Hold"], blocks="the mail")
    [card] = world.news()
    await world.restart(pulse_quorum="outward=2")
    await world.click(card, "Send")
    assert (await goal.decision(waiting))["state"] == "open" and len(world.news(BEN)) == 1
    assert (await goal.ask())["state"] == "open"

    await world.restart()
    await world.click(card, "Send")
    assert (await goal.decision(waiting))["answer"]["option"] == "Send"


async def test_a_lone_owner_is_told_that_the_goal_needs_more_people(strict):
    goal = await cron(strict, collaborators=[])
    asked = await goal.ask("Buy ads?", SPEND)
    [card] = strict.news()
    await strict.click(card, card.buttons[0])
    assert "needs more collaborators" in card.shown and (await goal.decision(asked))["state"] == "open"


async def test_an_owner_and_their_stand_in_count_once(world):
    goal = await cron(world)
    asked = await goal.ask(quorum=2)
    await world.click(world.news()[0], "Publish")
    await world.say(f"away 1d <@{CLEO}>")
    [page] = await world.say("decisions substack", user=CLEO)
    await world.click(page, "Publish", user=CLEO)
    assert (await goal.decision(asked))["state"] == "open"
    await world.click(world.dms(BEN)[0], "Publish", user=BEN)
    assert (await goal.decision(asked))["answer"]["agreed"] == [CLEO, BEN]


async def test_the_agreement_of_someone_who_no_longer_steers_lapses(world):
    goal = await trio(world)
    asked = await goal.ask(quorum=2)
    [ana], _, [cleo] = news(world)
    await world.click(cleo, "Publish", user=CLEO)
    goal = await cron(world)
    await world.click(ana, "Publish")
    assert (await goal.decision(asked))["state"] == "open"
