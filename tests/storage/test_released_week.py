"""A store or a backup from a release's week of use carries on, with the buttons that it left in Slack."""

import json

import pytest

from tests.agent.kit import ran
from tests.history.kit import counted
from tests.storage import release, week
from tests.world import ANA, BEN, CHANNEL, Workflow


class Upgraded:
    def __init__(self, world, tokens, posts):
        self.world, self.texts = world, {each["ts"]: each["text"] for each in posts}
        self.goals = {slug: Workflow(world, world.home / slug, token, None) for slug, token in tokens}

    def post(self, words, where=ANA):
        channel = where if where == CHANNEL else self.world.slack.dm(where)
        return [each for each in self.world.slack.messages(channel) if words in self.texts.get(each.ts, "")][
            -1
        ]


@pytest.fixture(params=["store", "backup"])
async def upgraded(request, stopped_world, pulse, database_url):
    world, slack = stopped_world, stopped_world.slack
    recorded = json.dumps(release.rows_of("0001", week.FOLDER)).replace("/srv/workflows", str(world.home))
    rows = json.loads(recorded)
    (world.home / "substack").mkdir()
    world._frozen.tick(week.LENGTH)
    if request.param == "backup":
        release.load("0001", world.home / "old.backup", rows)
        await pulse("restore", "old.backup")
    elif database_url:
        world.database_url = request.getfixturevalue("postgres").empty_database()
        release.load("0001", world.store, rows)
    else:
        world.store.unlink()
        release.load("0001", world.store, rows)
    slack.dm(ANA), slack.dm(BEN)
    for post in rows["(posts)"]:
        message = slack.post(post["channel"], post["user"], text=post["text"], blocks=post["blocks"])
        slack.remove(message)
        message.ts = post["ts"]
        slack.posted[message.channel][message.ts] = message
    world._frozen.tick(1)
    await world.start()
    return Upgraded(world, rows["(tokens)"], rows["(posts)"])


async def test_its_numbers_alarms_and_standing_answers_are_there(upgraded):
    goals = upgraded.goals
    values = {slug: (await goal.status())["value"] for slug, goal in goals.items()}
    assert values == {"substack": 6631, "shop": 7 * 499 + 27, "site": 99.9, "leads": 30}
    assert (await goals["shop"].alarms(), await goals["leads"].alarms()) == (["failing"], ["stale"])
    again = await goals["substack"].post("/v1/decisions", week.PREFERENCE)
    assert (again["answer"]["option"], again["answer"]["standing"]) == ("Warm", True)


async def test_the_doubt_that_it_kept_quiet_is_told_and_its_button_settles_it(upgraded):
    world, site = upgraded.world, upgraded.goals["site"]
    assert await site.alarms() == ["unusual"]
    assert (await site.status())["status"] != "on_track"
    await world.click(upgraded.post("Site is on track"), "It’s real")
    assert ((await site.status())["value"], (await site.status())["status"]) == (0, "off_track")


async def test_its_cards_are_answered_by_those_who_may(upgraded):
    world, letter = upgraded.world, upgraded.goals["substack"]
    await world.click(upgraded.post("Daily digest", CHANNEL), "Accept")
    assert (await letter.decision({"id": "draft"}))["answer"]["option"] == "Publish"
    assert "Answered by" in upgraded.post("Publish the draft?").shown

    await world.click(upgraded.post("Run the route growth", BEN), "Accept", user=BEN)
    assert ran(letter) == []
    await world.click(upgraded.post("Run the route growth"), "Accept")
    assert ran(letter) == ["measure", "draft", "publish"]


async def test_its_other_buttons_work(upgraded):
    world, goals = upgraded.world, upgraded.goals
    await world.click(upgraded.post("Recorded 6,631"), "Undo")
    assert (await goals["substack"].status())["value"] == 6626
    await world.click(alarm := upgraded.post("The till is down"), "Snooze a day")
    assert "Snoozed until" in alarm.shown
    await world.click(upgraded.post("Leads is no longer being measured"), "Type a reading")
    assert await world.submit({"value": "44"}) == {}
    assert (await goals["leads"].status())["value"] == 44
    await world.click(upgraded.post("Imported stats.csv"), "Undo")
    assert await counted(goals["leads"], "leads") == [44]
    await world.wait(days=2)
    assert len(world.slack.messages(CHANNEL)) == 8 + 2
