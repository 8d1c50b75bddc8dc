"""What must hold after a fault run, as Slack, the API, the steps' files and the model show it."""

import re
from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import pairwise

from standardwebhooks import Webhook

from tests.chaos.stream import ENDINGS
from tests.storage.kit import sql

FACTS = "Every acknowledged fact is there once"
CARDS = "Every card has one copy"
ANSWERS = "Every answer ends applied, failed or visibly unknown"
COMMANDS = "No approved command runs twice"
DIGESTS = "There is one digest a day"
TURNS = "No turns overlap"
ALERTS = "Every alarm reaches each destination, and is ended there"
MORE = re.compile(r"(?m)^.{0,6}[aA]nd \d+ more")
HOOK_SECRET = "whsec_" + "c2VjcmV0" * 4
ENOUGH = "Enough happened"
LOG = "Pulse logs no fault of its own"


def in_slack(run):
    problems = [
        *_copies(run),
        *_digests(run),
        *(f"{TURNS}: two of {goal} did" for goal in run.model.overlaps),
    ]
    for goal in run.goals:
        problems += [*_cards(run, goal), *_commands(goal)]
        problems += [
            f"{FACTS}: {note} to {goal.slug} was answered {times} times"
            for note, times in goal.answers_to_notes().items()
            if times != 1
        ]
    # Real Slack sends no click twice, or late, as the stand-in does here.
    refused = [each for each in run.slack.refused if not each.error.endswith("_trigger_id")]
    return problems + [f"A request was malformed: {each}" for each in refused + run.model.refused]


async def in_the_api(run):
    problems = [f"{FACTS}: figs has {each}" for each in await run.desk.problems()]
    for goal in run.goals:
        ledger = goal.ledger
        stored = Counter(each["value"] for each in await goal.listed("readings"))
        for value in ledger.readings.keys() | stored.keys():
            if not ledger.readings.get(value, False) <= stored[value] <= (value in ledger.readings):
                problems.append(f"{FACTS}: {goal.slug} has the reading {value} {stored[value]} times")
        runs = await goal.listed("runs")
        for id, status in ledger.runs.items():
            if (found := [each["status"] for each in runs if each["id"] == id]) != [status]:
                problems.append(f"{FACTS}: {id} of {goal.slug} {status}, and is listed as {found}")
        problems += [f"{ANSWERS}: {each['id']} never ended" for each in runs if not each["ended_at"]]
        for id, asked in ledger.questions.items():
            found = await goal.call(f"/v1/decisions/{id}?collector=mailer")
            answer = found["answer"] and found["answer"]["option"]
            if (found["state"], answer) != (asked.reported, asked.answer):
                problems.append(f"{FACTS}: {asked} is {found['state']}, with the answer {answer}")
    return problems


def at_the_destinations(run):
    """The alarms are read from the store, and must include every incident that the stream caused."""
    alarms = sql(
        run.store, "SELECT slug, subject, closed_at FROM alarm JOIN workflow ON workflow.id = workflow_id"
    )
    events = defaultdict(list)
    for each in run.hook.taken:
        # A long run outlasts the five minutes for which the library accepts a signature.
        sent_at = datetime.fromtimestamp(int(each.headers["webhook-timestamp"]), UTC)
        assert (
            Webhook(HOOK_SECRET).sign(each.headers["webhook-id"], sent_at, each.raw.decode())
            == each.headers["webhook-signature"]
        )
        if not events[each.body["key"]] or events[each.body["key"]][-1] != each.body:
            events[each.body["key"]].append(each.body)
    told = Counter(
        (its[0]["workflow"], its[0]["subject"] or "", tuple(each["type"] for each in its))
        for its in events.values()
    )
    owed = Counter(
        (slug, subject, ("alarm.opened", "alarm.ended")[: 1 + bool(closed)])
        for slug, subject, closed in alarms
    )
    problems = [
        f"{ALERTS}: the webhook has {told[each]} of {each}, not {owed[each]}"
        for each in told | owed
        if told[each] != owed[each]
    ]
    for goal in run.goals:
        shown = [run.shown(each) for each in goal.messages(goal.alarm_channel)]
        for route in goal.ledger.incidents:
            if not owed[goal.slug, route, ("alarm.opened", "alarm.ended")]:
                problems.append(f"{ALERTS}: {route} of {goal.slug} has no alarm that ended")
            if not any(f"of the {route} route are succeeding again" in each for each in shown):
                problems.append(f"{ALERTS}: the channel was not told that {route} of {goal.slug} is over")
            # A message lists 25 alarms, and counts the rest.
            if not any(f"The {route} route failed" in each or MORE.search(each) for each in shown):
                problems.append(f"{ALERTS}: the channel was not told that {route} of {goal.slug} failed")
    return problems


def in_the_log(run):
    faults = Counter(
        re.findall(r"(?m)^.*\bERROR\b\W*((?:app|bot|handlers|jobs|asyncio)\b.*)", run.parent.log)
    )
    return [f"{LOG}: {times} × {fault}" for fault, times in faults.most_common(10)]


def owed(run):
    """How many replies and digests have still to come."""
    notes = sum(times == 0 for goal in run.goals for times in goal.answers_to_notes().values())
    return notes + sum(bool(due) and not _digests_in(run, channel) for channel, due in run.digests.items())


def lacking(run, least):
    seen = figures(run)
    return [
        f"{ENOUGH}: {seen[what]} {what}, not {at_least}"
        for what, at_least in least.items()
        if seen[what] < at_least
    ]


def figures(run):
    seen = Counter(run.tally)
    seen["digests"] = sum(_digests_in(run, channel) for channel in run.digests)
    seen["webhook events"] = len(run.hook.taken)
    seen["model requests"] = len(run.model.requests)
    for goal in run.goals:
        ledger = goal.ledger
        seen["readings"] += sum(ledger.readings.values())
        seen["incidents"] += len(ledger.incidents)
        seen["runs"] += len(ledger.runs)
        seen["questions"] += sum(bool(asked.reported) for asked in ledger.questions.values())
        seen["notes answered"] += sum(goal.answers_to_notes().values())
        seen["commands started"] += starts(goal).total()
        seen["retries"] += sum(asked.retries for asked in ledger.approvals.values())
        for each in goal.messages():
            if "Run the step" in run.shown(each) and (ending := _ending(run.shown(each))):
                seen[f"approvals: {ending.lower()}"] += 1
    return seen


def starts(goal):
    return Counter(step for event, step in goal.steps_seen() if event == "start")


def _copies(run):
    posts = [post for channel in run.slack.posted.values() for post in channel.values() if post.metadata]
    keys = Counter(post.metadata["event_payload"]["key"] for post in posts)
    for post in posts:
        if (copies := keys[post.metadata["event_payload"]["key"]]) > 1:
            yield f"{CARDS}: {copies} of {post.shown[:80]!r}"


def _cards(run, goal):
    ledger = goal.ledger
    for asked in (*ledger.questions.values(), *ledger.approvals.values()):
        # An approval's card also answers the colleague who asked for the run.
        wanted = [1, int(asked in ledger.approvals.values())]
        places = [goal.cards(asked), goal.cards(asked, goal.channel)]
        if (found := list(map(len, places))) != wanted:
            yield f"{CARDS}: {asked.words!r} has {found} in the DM and the channel"
        endings = {_ending(run.shown(card)) for cards in places for card in cards}
        if len(endings) != 1 or None in endings or (asked.reported and endings != {asked.reported.title()}):
            yield f"{ANSWERS}: {asked} shows {[card.shown for cards in places for card in cards]}"


def _commands(goal):
    approvals, started, seen = goal.ledger.approvals, starts(goal), goal.steps_seen()
    for step in approvals.keys() | started.keys():
        asked = approvals.get(step)
        if started[step] > (asked.clicked + asked.retries if asked else 0):
            yield f"{COMMANDS}: {step} started {started[step]} times, after {asked}"
        if asked and any("Applied" in card.shown for card in goal.cards(asked)) and ("end", step) not in seen:
            yield f"{ANSWERS}: {step} is shown as applied, and never ended"
    for before, (event, step) in pairwise(seen):
        if event == "end" and before != ("start", step):
            yield f"{COMMANDS}: {step} ran beside {before[1]}"


def _digests(run):
    for channel, due in run.digests.items():
        if not bool(due) <= (sent := _digests_in(run, channel)) <= 1:
            yield f"{DIGESTS}: {channel} got {sent}"


def _digests_in(run, channel):
    return sum(
        each.text.startswith("Daily digest") and "continued" not in each.text
        for each in run.slack.messages(channel)
    )


def _ending(shown):
    return next((ending for ending in ENDINGS if ending in shown), None)
