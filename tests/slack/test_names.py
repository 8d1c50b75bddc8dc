"""Words go to the goal, and the metric, that were meant."""

import re

import pytest

from bot.actions.workflow_edits import create
from bot.spec import WorkflowSpec
from handlers.slack.words import WORDS
from tests.facts import Mentions
from tests.slack.kit import PLACES, bound_thread, public, values
from tests.world import ANA, BEN, CHANNEL, CLEO, DEV, PULSE, SOUL

METRICS = {"subscribers": {}, "signups": {"kind": "count"}}
ARGUMENTS = {"report": " 5", "pause": " 3d", "snooze": " 3d", "transfer": f" <@{BEN}>"}
# Not where a form opens, nor in a thread, where an unknown name would be one of its goal's metrics or routes.
ONLY_IN = dict.fromkeys(["digest", "edit", "autonomy"], "mention") | dict.fromkeys(
    ["report", "retract", "run", "why", "chart", "note"], "dm"
)
NAME_NO_GOAL = {"help", "list", "new", "usage", "doctor", "away", "back", "goals"}


def phrase(word, name):
    before = {"digest": " here 08:00", "alerts": " off"}.get(word, "")
    return f"{word}{before} {name}{ARGUMENTS.get(word, '')}"


async def tell(world, place, text, *, user=ANA, thread=None):
    """Gives the last of what the person is shown."""
    if place == "slash":
        return await world.command(text, user=user)
    if place == "thread":
        replies = await world.say(text, user=user, thread=thread)
    elif place == "mention":
        replies = await world.say(f"{PULSE} {text}", user=user, channel=CHANNEL)
    else:
        replies = await world.say(text, user=user)
    return [each for each in replies if each.channel == world.said.channel][-1]


async def pick(world, picker, name):
    """Gives the answer, which after a slash takes the picker's place."""
    replies = await world.click(picker, name)
    return (replies[-1] if replies else picker).shown


async def make(world, *goals):
    def create_all(tx):
        for each in goals:
            create(tx, WorkflowSpec(**{"owner": ANA, "metrics": {"subscribers": {}}} | each), SOUL, None)

    await world.pulse.services.database.write(create_all)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("weekly Letter", "Weekly letter"),
        ("review", "Review"),
        ("subscribers-pulse", "Subscribers"),
        ("weekly leter", 'no goal (called “|")weekly leter'),
        ("nosuch", 'no goal (called “|")nosuch'),
        ("old podcast", "Old podcast is (archived|back)"),
        ("twin", "More than one goal is called Twin; write `?twin-a"),
    ],
    ids=["several words", "a word", "a metric", "misspelt", "unknown", "archived", "shared"],
)
async def test_every_word_takes_every_kind_of_name(world, typed, expected):
    await make(
        world,
        {"slug": "decoy"},
        {"slug": "letter", "name": "Weekly letter"},
        {"slug": "review"},
        {"slug": "subscribers"},
        {"slug": "show", "name": "Old podcast"},
        {"slug": "twin-a", "name": "Twin"},
        {"slug": "twin-b", "name": "Twin"},
    )
    await world.command("archive show")
    await world.say("status decoy")
    thread = await bound_thread(world, "decoy")
    last = ["transfer", "archive", "unarchive"]
    # After `note`, words that are like no goal's name are the note.
    skipped = (*NAME_NO_GOAL, "email", *last, *["note"] * (typed == "nosuch"))
    words = [word for word in WORDS if word not in skipped] + last
    for turn, word in enumerate(words):
        place = ONLY_IN.get(word, PLACES[turn % len(PLACES)])
        # With no model, only a refusal of `review` names its goal.
        user = CLEO if word == "review" else ANA
        reply = await tell(world, place, phrase(word, typed), user=user, thread=thread)
        said = f"{reply.username} {reply.text} {reply.shown}"
        assert re.search(expected, said), (word, place, said)
        assert "Decoy" not in f"{reply.username} {reply.text}", (word, place, said)


@pytest.mark.parametrize("place", PLACES)
async def test_a_private_goal_is_unknown_in_the_same_words_as_one_that_is_not_there(world, place):
    await make(
        world, {"slug": "blog", "owner": CLEO}, {"slug": "layoffs", "name": "Big plan", "private": True}
    )
    await make(world, {"slug": "takeover", "private": True})
    await world.command("archive takeover")
    thread = await bound_thread(world, "blog")
    for text in ("status NAME", "NAME report 5", "pause NAME"):
        answers = {
            (await tell(world, place, text.replace("NAME", name), user=CLEO, thread=thread)).shown.replace(
                name, "X"
            )
            for name in ("layoffs", "big plan", "takeover", "nosuch")
        }
        [answer] = answers
        assert answer == Mentions("no goal", "“X”")


@pytest.mark.parametrize("place", ["slash", "mention", "dm"])
async def test_a_metric_that_is_like_another_goals_name_is_not_dropped_after_a_pick(world, place):
    letter, other = await world.goal(metrics=METRICS), await world.goal("signup")
    await letter.report(6490)
    assert "5 signups" in await pick(world, await tell(world, place, "report signups 5"), "Substack")
    assert "Retracted 5 signups" in await pick(world, await tell(world, place, "retract signups"), "Substack")
    assert await values(letter) == [6490]
    await pick(world, await tell(world, place, "report signups 7"), "Signup")
    assert await values(other) == [7]


async def test_a_metric_that_is_another_goals_name_is_asked_about_only_by_who_steers_both(world):
    letter = await world.goal(metrics=METRICS)
    other = await world.goal("signups", collaborators=[])
    await world.say("report signups 3", user=BEN)
    await pick(world, await tell(world, "dm", "report signups 4"), "Substack")
    await pick(world, await tell(world, "dm", "report signups 5"), "Signups")
    await world.say("signups report 6")
    assert (sorted(await values(letter, "signups")), await values(letter)) == ([3, 4], [])
    assert 6 in await values(other)


async def test_a_name_that_is_a_goals_and_its_own_metrics_means_both(world):
    goal = await world.goal("signups", metrics=METRICS)
    await world.command("report signups 5")
    assert (await values(goal, "signups"), await values(goal)) == ([5], [])


async def test_in_a_thread_its_own_route_wins_over_a_goal_of_that_name(world):
    await world.goal(steps={"growth": {"command": ["true"], "effect": "run"}})
    await world.goal("growth")
    replies = await world.say("run growth", thread=await bound_thread(world))
    assert {each.username for each in replies} == {"Substack Pulse"}


async def test_after_a_pick_a_misspelt_name_gives_way_and_the_rest_is_carried_out(world):
    letter = await world.goal(name="Weekly letter", metrics=METRICS)
    await world.goal("blog")
    for text, expected in [
        ("substak report 6500", "6,500 subscribers"),
        ("report substak 6501", "6,501 subscribers"),
        ("report weekly leter signups 5", "5 signups"),
        ("weekly leter retract signups", "Retracted 5 signups"),
        ("newsletter report 6502", "6,502 subscribers"),
        ("substak", "Weekly letter is"),
    ]:
        assert expected in await pick(world, await tell(world, "mention", text), "Weekly letter"), text
    assert (await letter.status())["value"] == 6502


async def test_after_a_pick_words_that_may_be_more_than_a_name_are_not_dropped(world):
    letter = await world.goal(metrics=METRICS)
    await world.goal("blog")
    for text, expected in [
        ("report visits 5", 'no metric "visits"'),
        ("report paid signups 5", 'no metric "paid signups"'),
        ("retract visits", 'no metric "visits"'),
        ("pause substak 3", "is not a duration"),
    ]:
        assert expected in await pick(world, await tell(world, "mention", text), "Substack"), text
    assert "is not a duration" in (await world.command("pause tomorrow")).shown
    assert (await values(letter), await values(letter, "signups")) == ([], [])
    assert not (await letter.status())["paused"]


async def test_a_dm_about_a_misspelt_or_archived_goal_is_not_answered_about_the_last_one(world):
    await make(world, {"slug": "substack"}, {"slug": "blog"}, {"slug": "podcast"})
    await world.command("archive podcast")
    await world.say("status blog")
    for text in ("substak status", "status of substak", "how is substak doing?"):
        assert (await tell(world, "dm", text)).shown == Mentions("no goal", "“substak”")
    for name in ("nosuch", "2028 plan"):
        assert (await tell(world, "dm", f"status of {name}")).shown == Mentions("no goal", f"“{name}”")
    for text in ("pause podcast", "podcast status", "how is podcast doing?"):
        assert "Podcast is archived" in (await tell(world, "dm", text)).shown
    assert "an admin can" in (await tell(world, "dm", "status podcast", user=BEN)).shown


async def test_a_goal_may_stand_before_digest_and_unarchive_or_be_the_threads(world):
    await make(world, {"slug": "blog"}, {"slug": "shop"})
    thread = await bound_thread(world, "blog")
    assert (await world.command("blog digest here")).shown.endswith("of Blog.")
    assert "whole digest" in (await world.command("blog digest off")).shown
    for place, text in (("slash", "blog unarchive"), ("thread", "unarchive")):
        await world.command("archive blog")
        assert "Blog is back" in (await tell(world, place, text, thread=thread)).shown


async def test_a_channel_is_not_told_the_name_of_a_digests_goal_that_became_private(world):
    await world.goal("layoffs")
    await world.goal()
    await world.command("digest here layoffs substack")
    await world.goal("layoffs", private=True)
    await world.say(f"{PULSE} digest here 07:30", user=DEV, channel=CHANNEL)
    assert public(world) == Mentions("Substack", "1 private goal", "left out")
    assert "Layoffs" not in public(world)
