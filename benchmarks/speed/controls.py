"""Each button, form and page. A button is timed to its acknowledgement, by when its work is on disk."""

from collections.abc import Awaitable

from benchmarks.speed import words
from benchmarks.speed.rig import Json, Rig
from benchmarks.speed.stores import MAIN, SPARE
from blocks.actions import Action, Form, Target
from blocks.forms.goal import KINDS
from bot.lib import clock
from bot.messages import views
from sandbox.model import Message, View
from tests.world import ANA, CHANNEL, CLEO, DEV


def press(
    rig: Rig, action: str, value: str, user: str = ANA, on: Message | View | None = None
) -> Awaitable[None]:
    surface = on or rig.slack.post(CHANNEL, ANA, text="A button")
    block = {"block_id": surface.blocks[0]["block_id"] if surface.blocks else "top"}
    label = {"type": "plain_text", "text": "Go"}
    return rig.slack.operate(
        user, surface, block, {"type": "button", "action_id": action, "value": value, "text": label}
    )


async def click(rig: Rig, action: Action, slug: str = MAIN, **about: object) -> None:
    target = Target.model_validate({"goal": rig.goal(slug)} | about).value
    before = rig.newest("message")
    with rig.timed(f"Click: {action}"):
        await press(rig, action, f"{Action.REMOVE_METRIC} {target}" if action is Action.MENU else target)
    refusal = rig.sql("select view from message where id > :id and via = 'ephemeral'", id=before)
    rig.require(not refusal, f"{action} got {refusal}")
    await rig.rest()


async def window(rig: Rig, name: str, action: str, value: str, user: str = ANA, *, read: bool = True) -> View:
    """Timed until the window is filled."""
    filled = await rig.until_slack_gets(
        press(rig, action, value, user), lambda method, _: method == "views.update"
    )
    rig.record(name, filled, read=read)
    await rig.rest()
    return rig.slack.modals[user][-1]


async def form(rig: Rig, kind: Form, values: Json, user: str = ANA, **about: object) -> None:
    target = Target.model_validate({"goal": rig.goal()} | about).value
    await window(rig, f"Form: {kind}, opened", kind, target, user)
    with rig.timed(f"Form: {kind}, sent"):
        errors = await rig.slack.submit(user, values)
    rig.require(not errors, f"{kind} got {errors}")
    await rig.rest()
    rig.slack.modals.clear()


async def ask(rig: Rig, **more: object) -> int:
    question = f"Publish draft {rig.noise.randrange(10**9)}?"
    await rig.call("POST", "/v1/decisions", {"question": question, "options": ["Publish", "Hold"]} | more)
    await rig.rest()
    return rig.newest("decision")


async def decisions(rig: Rig) -> None:
    card = await ask(rig)
    await click(rig, Action.CHOOSE, id=card)
    rig.sql("update decision set state = 'unknown' where id = :id", id=card)
    await click(rig, Action.RETRY, id=card)
    await click(rig, Action.STOP_CHASING, id=card)
    await form(rig, Form.CHANGE, {"option": "Hold"}, id=await ask(rig))
    await click(rig, Action.REFUSE, id=await ask(rig, quorum=2))
    await form(rig, Form.DRAFT, {"part1": "Egrets."}, id=await ask(rig, draft="Herons stand still. " * 900))


async def alarms_and_readings(rig: Rig) -> None:
    route = f"nightly-{rig.noise.randrange(10**6)}"
    for attempt in "12":
        await rig.call("POST", "/v1/runs", {"id": route + attempt, "status": "failed", "route": route})
    for value in (500, 0):
        await rig.call("POST", "/v1/readings", {"metric": "opens", "value": value})
    await rig.rest()
    for action in (Action.TAKE, Action.LET_GO):
        await click(rig, action, id=rig.sql("select batch from alarm where subject = :route", route=route))
    await words.slash(rig, f"snooze {MAIN}", ANA, "Snoozed")
    await click(rig, Action.SNOOZE, number=1)
    await click(rig, Action.SNOOZE_JOB, name=route, number=1)
    for show in (
        views.Job(goal=rig.goal(), route=route),
        views.RunLog(goal=rig.goal(), run=rig.newest("run")),
    ):
        opened = await window(rig, f"Click: open, {show.show}", Action.OPEN, show.model_dump_json())
        rig.require(route in opened.shown, opened.shown)
        rig.slack.modals.clear()
    # As if Pulse had been down for its report.
    alarm = rig.sql("select id from alarm where subject = :route", route=route)
    lost = "update alarm set facts = json_set(facts, '$.lost_at', :at) where id = :id"
    rig.sql(lost, id=alarm, at=clock.now().isoformat())
    await click(rig, Action.CONFIRM_RUN, id=alarm)
    await click(rig, Action.PAUSE_JOB, name=route)
    await click(rig, Action.RESUME_JOB, name=route)
    await click(rig, Action.FORGET_ROUTE, name=route)
    await click(rig, Action.VOUCH, name="opens")
    await click(rig, Action.UNDO, id=rig.newest("reading"))
    await rig.call("POST", "/v1/readings", {"metric": "opens", "value": 1})
    await rig.rest()
    await click(rig, Action.REJECT, name="opens")
    await rig.call("POST", "/v1/readings", {"metric": "opens", "value": 500})
    await rig.call("POST", "/v1/readings", {"metric": "opens", "value": 0})
    await rig.rest()
    await click(rig, Action.NEW_NORMAL, name="opens")
    await click(rig, Action.UNDO, id=rig.newest("reading"))
    await click(rig, Action.REMOVE_NOTE, id=rig.newest("note"))
    await form(rig, Form.REPORT, {"value": str(rig.noise.randrange(6_300, 6_500))})


async def steering(rig: Rig) -> None:
    number = rig.noise.randrange(10**6)
    for action in (Action.PAUSE, Action.RESUME, Action.TALK, Action.EXPORT_LOG):
        await click(rig, action)
    await click(rig, Action.EXPORT_RESULTS, name=views.Results(goal=rig.goal()).model_dump_json())
    reminder = "insert into reminder (workflow_id, text, set_at, due_at) values (:goal, 'Look', :now, :due)"
    rig.sql(reminder, goal=rig.goal(), due=clock.now() + clock.DAY)
    await click(rig, Action.CANCEL_REMINDER, id=rig.newest("reminder"))
    for closing in (Action.FOCUS_DONE, Action.FOCUS_DROP):
        await form(
            rig, Form.FOCUS, {"title": f"{closing} {number}", "work": "Write to ten", "check": "One signs"}
        )
        await click(rig, closing, id=rig.newest("focus"))
    await form(rig, Form.LINE, {"text": f"Keep drafts under {number} words."})
    await click(rig, Action.FORGET_LINE, id=rig.newest("memoryline"))
    await form(rig, Form.EDIT, {"name": f"Letter {number}"})
    await form(rig, Form.AUTONOMY, {"budget": str(number)})
    await form(rig, Form.METRIC, {"number": "clicks"})
    await click(rig, Action.REMOVE_METRIC, name="clicks")
    await click(rig, Action.UNDO_CHANGE, id=rig.newest("logentry"))
    await click(rig, Action.MENU, name="clicks")
    for name in ("opens", "subscribers"):
        await click(rig, Action.MAKE_PRIMARY, SPARE, name=name)
    await form(rig, Form.NEW, {"name": f"New {number}", "objective": "Grow it", "number": "listeners"}, DEV)
    await rig.slack.command(DEV, CHANNEL, f"archive new-{number}")


async def credentials(rig: Rig) -> None:
    for action in (Action.NEW_TOKEN, Action.BUILDER_TOKEN):
        made = await window(rig, f"Click: {action}", action, Target(goal=rig.goal(SPARE)).value, read=False)
        rig.require("pulse_" in made.shown, made.shown)
        rig.slack.modals.clear()
    rig.sql("update workflow set former_ping_key = 'old' where id = :id", id=rig.goal(SPARE))
    for action in (Action.KEEP_REPORTING, Action.REVOKE, Action.REPLACE_PING, Action.REPLACE_SIGNING):
        await click(rig, action, SPARE)


async def files(rig: Rig) -> None:
    async def drop(slug: str = MAIN) -> int:
        day = clock.now().date() - rig.noise.randrange(200, 5_000) * clock.DAY
        content = f"Date,Up,Down\n{day},5001,5002\n{day + clock.DAY},5003,5004\n"
        await rig.slack.say(ANA, rig.slack.dm(ANA), slug, attach={"stats.csv": content.encode()})
        await rig.rest()
        return rig.newest("import")

    async def about(action: Action, file: int, slug: str = MAIN) -> None:
        version = rig.sql("select version from import where id = :id", id=file)
        asked = rig.sql("select content ->> 'about' from import where id = :id", id=file)
        await click(rig, action, slug, id=file, number=version, name=f"{asked} 0")

    file = await drop()
    for action in (
        Action.IMPORT_ANSWER,
        Action.IMPORT_AGAIN,
        Action.IMPORT_ANSWER,
        Action.IMPORT,
        Action.IMPORT_UNDO,
    ):
        await about(action, file)
    await about(Action.IMPORT_CANCEL, await drop())

    slug = f"leads-{rig.noise.randrange(10**6)}"
    count = {"kind": KINDS["count"], "target": "100", "by": str(clock.now().date() + 90 * clock.DAY)}
    await form(
        rig, Form.NEW, {"name": slug, "objective": "Find leads", "number": "leads", "owner": ANA} | count, DEV
    )
    file = await drop(slug)
    for action in (Action.IMPORT_ANSWER, Action.IMPORT, Action.IMPORT_COUNT_FROM):
        await about(action, file, slug)
    await rig.slack.command(DEV, CHANNEL, f"archive {slug}")


async def pages(rig: Rig) -> None:
    goal = rig.goal()
    of_a_goal = (views.GoalStatus, views.Decisions, views.Log, views.Memory, views.FocusAreas, views.Details)
    for page in (*of_a_goal, views.Jobs, views.Metrics, views.Connect):
        show = page(goal=goal)
        opened = await window(rig, f"Click: open, {show.show}", Action.OPEN, show.model_dump_json())
        rig.require(opened.definition.get("private_metadata"), opened.shown)
        rig.slack.modals.clear()

    await rig.slack.command(CLEO, CHANNEL, "status")
    key = rig.sql("select key from incoming order by id desc")
    waiting = Target(goal=goal, name=key).value
    with rig.timed("Click: pick"):
        await press(rig, Action.PICK, waiting, CLEO)
    rig.require(not rig.sql("select body from incoming where key = :key", key=key), "the pick was refused")
    await rig.rest()


async def home(rig: Rig) -> None:
    async def published(name: str, action: Awaitable[None]) -> None:
        # A page that looks as it did is not sent again.
        rig.sql("update message set drawn = null where lane like 'home:%'")
        rig.record(
            name, await rig.until_slack_gets(action, lambda method, _: method == "views.publish"), read=True
        )
        await rig.rest()

    def turn(user: str, to: views.Home) -> Awaitable[None]:
        return press(rig, Action.TURN, to.model_dump_json(), user, rig.slack.home(user))

    await published("Home: opened by an owner", rig.slack.open_home(ANA))
    await published("Home: turn, to a goal", turn(ANA, views.Home(goal=rig.goal())))
    await published("Home: turn, to their goals", turn(ANA, views.Home()))
    await published("Home: opened by a member, with every goal", rig.slack.open_home(CLEO))
    await published("Home: turn, to the last page of every goal", turn(CLEO, views.Home(page=rig.size.goals)))
    await published("Home: turn, to the first page of every goal", turn(CLEO, views.Home()))


PARTS = (decisions, alarms_and_readings, steering, credentials, files, pages, home)
