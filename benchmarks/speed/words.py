"""Each word, from `/pulse` to its answer, and each other way to type one."""

from benchmarks.speed.rig import Rig
from benchmarks.speed.stores import MAIN, SPARE
from tests.world import ANA, BEN, CHANNEL, CLEO, DEV, PULSE

# What is typed, by whom, and what shows that it worked: in the answer, or in the log's new entry.
READS = [
    ("help", ANA, '"help"'),
    ("list", ANA, '"list"'),
    ("goals", ANA, '"list"'),
    (f"reminders {MAIN}", ANA, '"reminders"'),
    (f"results {MAIN}", ANA, '"results"'),
    (f"status {MAIN}", ANA, '"status"'),
    (f"check {MAIN}", ANA, '"status"'),
    (f"jobs {MAIN}", ANA, '"jobs"'),
    (f"decisions {MAIN}", ANA, '"decisions"'),
    (f"why {MAIN}", ANA, '"why"'),
    (f"chart {MAIN} 12w", ANA, '"chart"'),
    (f"log {MAIN}", ANA, '"log"'),
    (f"memory {MAIN}", ANA, '"memory"'),
    (f"focus {MAIN}", ANA, '"focus"'),
    (f"connect {MAIN}", ANA, '"connect"'),
    ("usage", DEV, '"usage"'),
]
CHANGES = [
    (f"report {MAIN} 6400", ANA, '"echo"'),
    (f"retract {MAIN}", ANA, "Retracted"),
    (f"note {MAIN} yesterday new form", ANA, '"note"'),
    (f"hold {MAIN}", ANA, "on hold"),
    (f"pause {MAIN}", ANA, "Paused"),
    (f"resume {MAIN}", ANA, "Resumed"),
    (f"run {MAIN} slow", ANA, "Started"),
    (f"stop {MAIN}", ANA, "Stopped"),
    (f"alerts here {SPARE}", DEV, "alerts"),
    (f"alerts off {SPARE}", DEV, "alerts"),
    (f"away 1w <@{CLEO}>", ANA, '"away"'),
    ("back", ANA, ""),
    ("email off", ANA, "is off"),
    ("doctor", DEV, "Bot token"),
    (f"digest here 09:00 {MAIN} blog", DEV, "09:00"),
    ("digest now", DEV, "on its way"),
    ("digest off", DEV, "no more"),
    (f"archive {SPARE}", DEV, "Archived"),
    (f"unarchive {SPARE}", DEV, "back from the archive"),
    (f"transfer {SPARE} <@{BEN}>", DEV, "owner"),
]
FORMS = [("new", DEV), (f"edit {MAIN}", ANA), (f"autonomy {MAIN}", ANA)]


async def every_word(rig: Rig) -> None:
    for text, user, proof in READS:
        await slash(rig, text, user, proof, read=True)
    await slash(rig, "status leter", CLEO, '"picker"', name="status, misspelt", read=True)
    for text, user, proof in CHANGES:
        await slash(rig, text, user, proof)
    await rig.slack.command(DEV, CHANNEL, f"transfer {SPARE} <@{ANA}>")
    for text, user in FORMS:
        filled = await rig.until_slack_gets(
            rig.slack.command(user, CHANNEL, text), lambda method, _: method == "views.update"
        )
        rig.record(f"Word: {text.split()[0]}", filled, read=True)
        rig.require("submit" in rig.slack.modals.pop(user)[-1].definition, f"{text} opened no form")
        await rig.rest()
    await typed(rig, "status, in a DM", f"status {MAIN}", rig.slack.dm(BEN))
    await typed(rig, "status, after a mention", f"{PULSE} status {MAIN}", CHANNEL)


async def slash(rig: Rig, text: str, user: str, proof: str, *, name: str = "", read: bool = False) -> None:
    entry = rig.newest("logentry")
    answered = await rig.until_slack_gets(
        rig.slack.command(user, CHANNEL, text), lambda method, _: method in ("ack", "response_url")
    )
    words = text.split()
    rig.record(f"Word: {name or ' '.join(words[: 2 if words[0] == 'digest' else 1])}", answered, read=read)
    answer = rig.sql("select view from message where lane = :lane order by id desc", lane=f"response:{user}")
    logged = rig.sql("select group_concat(what) from logentry where id > :entry", entry=entry)
    rig.require(proof in f"{answer} {logged}", f"{text} got {answer}")
    await rig.rest()


async def typed(rig: Rig, name: str, text: str, channel: str, *, read: bool = True) -> None:
    answered = await rig.until_slack_gets(
        rig.slack.say(BEN, channel, text),
        lambda method, args: method == "chat.postMessage" and args["channel"] == channel,
    )
    rig.record(f"Word: {name}", answered, read=read)
    await rig.rest()
