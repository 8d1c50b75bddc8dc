"""Every kind of token, and what a request made with one may come to."""

from bot.actions import builder_tasks
from bot.workflows import tokens
from bot.workflows.queries import named
from storage.tables import BuilderTaskKind
from tests.access.stage import INNER, NAME, OLA, OUTER, SLUG

REFUSED = (401, 403, 404, 410)
TASK = "Why is the kestrel step slow?"


async def every_token(stage, far):
    """By the table's columns. The goal's ping URL and its own token are new afterwards."""

    def issue(tx):
        goal = named(tx, SLUG)
        tokens.revoke(tx, goal)
        made = {
            "workflow": tokens.issue(tx, goal),
            "builder": tokens.issue(tx, goal, builder=True),
            "for owner": tokens.issue(tx, goal, for_owner=True),
            "fix": tokens.issue_for_task(tx, goal, "builder-1", BuilderTaskKind.FIX),
            "question": tokens.issue_for_task(tx, goal, "builder-2", BuilderTaskKind.QUESTION),
            "other": tokens.issue(tx, named(tx, "blog"), builder=True),
        }
        builder_tasks.send(tx, goal, BuilderTaskKind.QUESTION, TASK)
        return made | {"revoked": stage.letter.token, "none": None}

    made = await stage.world.pulse.services.database.write(issue)
    stage.letter.token = made["workflow"]
    await stage.world.command(f"run {SLUG} draft", user=OLA)
    return made | {"step": far.received[-1].body["token"]}


async def request(stage, method, path, token=None, headers=None, **body):
    """Gives the status and the body."""
    bearer = {"Authorization": f"Bearer {token}"} if token else {}
    async with stage.world.http.request(method, path, headers=bearer | (headers or {}), **body) as reply:
        answer = {"status": reply.status, "body": await reply.text(errors="replace")}
    await stage.world.settle()
    return answer


async def judge(stage, where, cell, proof, action, *, anonymous=False, knows_its_name=False):
    """An `anonymous` route works for anyone, and so may show nothing of any goal."""
    outcome = await stage.outcome(action)
    ours = [row for table, row in outcome.rows if row.get("workflow_id", row.get("id")) == stage.id]
    faults = []
    if (outcome.reply["status"] == 200) != (cell != "no") or outcome.reply["status"] not in (200, *REFUSED):
        faults.append(f"it gets {outcome.reply!r:.300}")
    if cell == "yes" and proof not in outcome.reply["body"] + str(outcome.rows) + outcome.calls:
        faults.append(f"it does not work: {outcome.reply!r:.300}")
    if (cell == "no" and (outcome.rows or outcome.surfaces)) or (cell == "own" and ours):
        faults.append("it changes something")
    hidden = [*stage.credentials, "Blog" if cell == "yes" else None]
    if anonymous or cell != "yes":
        hidden += [*INNER, *OUTER, TASK, None if knows_its_name else NAME]
    faults += [f"it shows {secret!r}" for secret in hidden if secret and secret in outcome.reply["body"]]
    stage.wrong += [f"{where} is “{cell}”, but {fault}" for fault in faults]
