"""The store went on after its backup. What the clock did meanwhile, it does not do again."""

from datetime import timedelta

import pytest

from tests.after_run.kit import told
from tests.agent.duties.kit import RUN, calm, mornings
from tests.storage.test_backup import go_back
from tests.world import CHANNEL, DEV

FORGOT = (
    "I was restored from a backup, and know of no reading, answer, hold or pause after 4 January at 10:00."
)


async def test_the_days_message_and_digest_are_not_sent_again_and_the_next_days_are(world, pulse):
    letter = await calm(world)
    await world.command("digest here", user=DEV)
    await letter.ask()
    await pulse("backup", "backup")
    digests = len(world.slack.messages(CHANNEL))
    assert len(await mornings(world)) == 1

    await go_back(world, pulse)
    assert (told(world), len(world.slack.messages(CHANNEL))) == ([], digests + 1)
    [daily] = await mornings(world)
    assert FORGOT in daily.shown
    assert len(world.slack.messages(CHANNEL)) == digests + 2


async def test_a_message_whose_time_is_still_to_come_that_day_is_sent(world, pulse):
    await calm(world)
    await pulse("backup", "backup")
    await go_back(world, pulse, after=timedelta(days=2, hours=-2))
    assert told(world) == []
    [daily] = await mornings(world)
    assert (FORGOT in daily.shown, world.now.day) == (True, 6)


async def test_a_joined_message_is_not_sent_again_at_a_later_goals_time(world, pulse):
    for slug, at in {"one": "09:00", "two": "09:00", "three": "09:00", "four": "09:30"}.items():
        await (await calm(world, slug, check_at=at)).ask()
    await pulse("backup", "backup")
    assert len(await mornings(world)) == 1
    await go_back(world, pulse)
    await world.wait(hours=1)
    assert told(world) == []


@pytest.mark.parametrize("minutes", [1, 30])
async def test_the_days_goal_check_is_not_made_again(model, world, pulse, minutes):
    await calm(world)
    await pulse("backup", "backup")
    await world.wait(hours=22, minutes=45, step=timedelta(days=1))
    assert len(model.turns("check")) == 1
    await go_back(world, pulse, after=timedelta(minutes=minutes))
    assert len(model.turns("check")) == 1
    await mornings(world)
    assert len(model.turns("check")) == 2


async def test_no_workflow_is_blamed_for_the_reports_that_were_lost(world, pulse):
    letter = await world.goal()
    await letter.report(6490)
    await letter.run()
    await pulse("backup", "backup")
    await go_back(world, pulse, after=timedelta(days=5))
    assert (await letter.alarms(), told(world)) == ([], [])


async def test_a_move_to_another_store_is_no_news(world, pulse):
    await calm(world)
    await pulse("backup", "backup")
    await go_back(world, pulse)
    assert await mornings(world) == []


async def test_no_default_is_taken_where_the_owner_may_have_refused_since(world, pulse):
    letter = await calm(world)
    asked = await letter.ask("Fetch again?", RUN, default="Retry", default_at=world.now + timedelta(hours=1))
    [card] = world.news()
    await pulse("backup", "backup")
    await world.click(card, "Skip")
    await go_back(world, pulse)
    await world.wait(hours=3, step=timedelta(minutes=30))
    assert ((await letter.decision(asked))["state"], "no answer by" in card.shown) == ("open", False)


async def test_a_question_that_has_run_out_since_the_backup_calls_nobody_back_again(far, world, pulse):
    letter = await calm(world)
    asked = await letter.ask(callback=f"{far.url}/resume", expires_at=world.now + timedelta(minutes=1))
    await pulse("backup", "backup")
    await world.click(world.news()[0], "Publish")
    await go_back(world, pulse)
    assert (len(far.received), (await letter.decision(asked))["state"]) == (1, "expired")
