"""The table's rows for what a person types, drops or opens."""

import json

import pytest

from handlers.slack.words import WORDS
from sandbox.manifest import read_manifest
from tests.access.stage import FOCUS, NAME, NOTE, NUMBER, OLA, OWNERS_LINE, QUESTION, REMINDER, SLUG, Try
from tests.access.table import entry_points, section
from tests.history.kit import export
from tests.world import ANA, CHANNEL, DEV, PULSE, SHARED

pytestmark = pytest.mark.sqlite


def test_every_word_and_every_event_has_a_row():
    assert entry_points("Words", "With a model") - {"other words"} == set(WORDS)
    messages = {f"message.{place}" for place in ("channels", "groups", "im", "mpim")}
    assert read_manifest().events == {"app_mention", "app_home_opened", *messages}


async def thread_of(stage):
    await stage.say(f"{PULSE} status {SLUG}", channel=CHANNEL)
    return stage.world.said


async def ways_to_talk(stage):
    world, thread = stage.world, await thread_of(stage)

    def named(text):
        return text.replace("GOAL", SLUG)

    return {
        "after a slash": lambda user, text: world.command(named(text), user=user),
        "after a mention": lambda user, text: stage.say(f"{PULSE} {named(text)}", user, channel=CHANNEL),
        "in its thread": lambda user, text: stage.say(
            f"{PULSE} {text.replace(' GOAL', '')}", user, thread=thread
        ),
        "in a DM": lambda user, text: stage.say(named(text), user),
    }


async def meet_a_target(stage):
    [page] = await stage.say(f"decisions {SLUG}")
    await stage.world.click(page, "Publish", user=OLA)
    aim = {"metrics": {"subscribers": {"target": 4000, "by": "2027-03-31"}}}
    stage.sql("update workflow set spec = json_patch(spec, ?) where id = ?", json.dumps(aim), stage.id)


async def test_who_may_say_each_word(stage):
    def first(text, user=OLA):
        return lambda: stage.world.command(text, user=user)

    stage.reminder()
    tries = {
        "help": Try("help", "Any member"),
        "email": Try("email off", "Email is off"),
        "list": Try("list", NAME),
        "goals": Try("goals", NAME),
        "reminders": Try("reminders GOAL", REMINDER),
        "status": Try("status GOAL", NUMBER),
        "jobs": Try("jobs GOAL", "nightly"),
        "results": Try("results GOAL", f"Results of {NAME}"),
        "results, what was decided": Try("results GOAL", QUESTION, lambda: meet_a_target(stage)),
        "alerts": Try("alerts GOAL", "go to its owner"),
        "alerts, off": Try("alerts off GOAL", "Changed the alerts"),
        "away": Try(f"away 1w <@{ANA}>", "('absence', "),
        "back": Try("back", "Welcome back", stage.owner_goes_away),
        "check": Try("check GOAL", NUMBER),
        "report": Try("report GOAL 4400", "'value': 4400.0"),
        "retract": Try("retract GOAL", "'state': 'retracted'"),
        "chart": Try("chart GOAL", NUMBER),
        "why": Try("why GOAL", NOTE),
        "note": Try("note GOAL new form", "'text': 'new form'"),
        "decisions": Try("decisions GOAL", QUESTION),
        "log": Try("log GOAL", "What was decided for"),
        "memory": Try("memory GOAL", OWNERS_LINE),
        "focus": Try("focus GOAL", FOCUS),
        "run": Try("run GOAL measure", "'status': 'succeeded'"),
        "run, what others would see, with no card": Try("run GOAL publish", "'status': 'succeeded'"),
        "stop": Try("stop GOAL", "Stopped its runs", first(f"run {SLUG} draft")),
        "hold": Try("hold GOAL", "Put the workflow on hold"),
        "snooze": Try("snooze GOAL", "Snoozed 1 alarm"),
        "edit": Try("edit GOAL", "Edit"),
        "autonomy": Try("autonomy GOAL", "I may do"),
        "pause": Try("pause GOAL", "Paused the goal"),
        "resume": Try("resume GOAL", "Lifted the hold", first(f"hold {SLUG}")),
        "connect": Try("connect GOAL", stage.letter.ping_url),
        "new": Try("new", "New goal"),
        "transfer": Try(f"transfer GOAL <@{ANA}>", "Changed the owner"),
        "archive": Try("archive GOAL", "Archived the goal"),
        "unarchive": Try(f"unarchive {SLUG}", "back from the archive", first(f"archive {SLUG}", DEV)),
        "doctor": Try("doctor", "Bot token"),
        "digest, now": Try("digest now", NAME),
        "digest, here": Try("digest here 11:00", "('digest', "),
        "digest, off": Try("digest off", "('digest', ", first("digest here", DEV)),
    }
    table = section("Words", private=stage.private)
    ways = await ways_to_talk(stage)
    for where in ("in its thread", "in a DM") if stage.private else ("after a slash", "after a mention"):
        # A digest is set in the channel that it is for.
        rows = {row: table[row] for row in table if not (row.startswith("digest") and where == "in a DM")}
        if where == "in its thread":
            # The whole channel reads that list, so it leaves a private goal out for everyone.
            rows["list"] = {role: "no" if cell == "no" else "-" for role, cell in rows["list"].items()}
        await stage.go_through(rows, tries, ways[where], where)
    stage.check()


async def test_whose_words_reach_the_model(model, bare_stage):
    stage = bare_stage
    await stage.world.start()
    await (await stage.goal()).report(4321)
    await stage.say(f"check {SLUG}")
    tries = {
        "check": Try("check GOAL", "asked the model"),
        "review": Try("review GOAL", "asked the model"),
        "usage": Try("usage", f"{NAME}: $"),
        "other words": Try(f"{SLUG}-pulse what should we try next?", "asked the model"),
    }
    talk = (await ways_to_talk(stage))["after a mention"]

    async def act(user, text):
        before = len(model.requests)
        await talk(user, text)
        return "asked the model" * (len(model.requests) > before)

    await stage.go_through(section("With a model", private=stage.private), tries, act)
    stage.check()


async def test_who_may_drop_a_file_open_home_or_ask_in_a_shared_channel(stage):
    file, thread = {"stats.csv": export([10, 20], ending_ago=5).encode()}, await thread_of(stage)
    offered = f"Ready to import into {NAME}"
    tries = {
        "a file dropped in the goal's thread": Try(
            lambda user: stage.say("", user, thread=thread, attach=file), offered
        ),
        "a file dropped in a DM": Try(lambda user: stage.say(SLUG, user, attach=file), offered),
        "opening Home": Try(stage.world.open_home, NUMBER),
        "a mention in a shared channel": Try(
            lambda user: stage.say(f"{PULSE} status {SLUG}", user, channel=SHARED), NUMBER
        ),
    }
    await stage.go_through(section("Files and Home", private=stage.private), tries, lambda user, do: do(user))
    stage.check()
