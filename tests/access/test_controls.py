"""The table's rows for buttons, forms and pages."""

import json
from typing import get_args

import pytest

from blocks.actions import Action, Form, Target
from blocks.kit import modal
from bot.actions.gate import Actor, attempt
from bot.messages import views
from bot.messages.outbox import Address
from bot.policy.proposals import new_soul
from bot.workflows.queries import by_id
from handlers.slack import offers
from tests.access.stage import (
    ABE,
    ASH,
    DRAFT,
    FOCUS,
    NAME,
    NOTE,
    NUMBER,
    OLA,
    OTHER_LINE,
    OWNERS_LINE,
    QUESTION,
    REMINDER,
    RUN_LOG,
    SLUG,
    Try,
)
from tests.access.table import entry_point, entry_points, section
from tests.history.kit import drop, export
from tests.world import ANA, BEN, CHANNEL, CLEO, DEV, PULSE, SOUL

pytestmark = pytest.mark.sqlite


def test_every_button_form_and_page_has_a_row():
    assert entry_points("Buttons") == set(Action)
    assert entry_points("Forms") == set(Form)
    assert entry_points("Pages") == {each.model_fields["show"].default for each in get_args(views.View)}


def control(action, value):
    return {
        "type": "button",
        "action_id": action,
        "value": value,
        "text": {"type": "plain_text", "text": "Go"},
    }


async def press(stage, user, action, value, surface=None):
    """With no surface, on a message that everyone in the channel has before them."""
    surface = surface or stage.slack.post(CHANNEL, ANA, text="A button")
    block_id = surface.blocks[0].get("block_id", "top") if surface.blocks else "top"
    await stage.slack.operate(user, surface, {"block_id": block_id}, control(action, value))
    await stage.world.settle()


def on_screen(stage, user, definition):
    stage.slack.modals[user] = [stage.slack.new_view(user, definition)]
    return stage.slack.modal(user)


async def owners_card(stage):
    return await asked(stage, "Buy the advert?", [{"label": "Buy", "effect": "irreversible"}, "Skip"])


async def asked(stage, *question, **more):
    return stage.id_of("decision", "key", (await stage.letter.ask(*question, **more))["id"])


async def test_who_may_press_each_button(stage):
    world, letter, of = stage.world, stage.letter, stage.id_of
    card, owners = of("decision", "key", "open"), await owners_card(stage)
    await stage.other.ask(id="theirs")
    spending = await asked(stage, "Pay?", [{"label": "Pay", "effect": "spend"}, "Skip"])
    named, joint = await asked(stage, approvers=[ABE]), await asked(stage, approvers=[OLA, ABE], quorum=2)

    def propose(tx):
        goal = by_id(tx, stage.id)
        return attempt(tx, goal, new_soul(goal, SOUL), Actor(), "It is clearer.").id

    soul = await world.pulse.services.database.write(propose)
    await letter.history([500, 0], "opens")
    await drop(world, export([10, 20], ending_ago=5), text=SLUG, user=OLA)
    await drop(world, "Date,Up,Down\n2026-12-01,1,2\n2026-12-02,3,4\n", "unclear.csv", SLUG, user=OLA)
    ready, unclear = of("import", "state", "ready"), of("import", "state", "asking")
    about = stage.sql('select content ->> "about" from import where id = ?', unclear)

    def to(**target):
        return Target(goal=stage.id, **target).value

    def owner(action, value):
        return lambda: press(stage, OLA, action, value)

    def in_doubt(decision):
        async def first():
            await owner("choose", to(id=decision))()
            stage.sql("update decision set state = 'unknown' where id = ?", decision)

        return first

    alarm = of("alarm", "subject", "nightly")

    async def report_lost():
        facts = json.dumps({"lost_at": world.now.isoformat()})
        stage.sql("update alarm set facts = ? where id = ?", facts, alarm)

    async def handed_over():
        stage.sql("update workflow set former_ping_key = 'old' where id = ?", stage.id)

    async def counted_too_late():
        await owner("import", to(id=ready, number=1))()
        count = {"metrics": {"subscribers": {"kind": "count", "target": 9000, "by": "2027-03-31"}}}
        stage.sql("update workflow set spec = json_patch(spec, ?) where id = ?", json.dumps(count), stage.id)

    await owner("remove_metric", to(name="shares"))()
    change = of("logentry", "revision is not null and workflow_id", stage.id)
    await world.command(f"run {SLUG} publish", user=ASH)
    requested = stage.sql("select max(id) from decision")
    answered, focus = "'state': 'answered'", to(id=of("focus", "title", FOCUS))
    tries = {
        "choose": Try(to(id=card), answered),
        "choose, on a card that is the owner's alone": Try(to(id=owners), answered),
        "choose, on another goal's card": Try(to(id=of("decision", "key", "theirs")), answered),
        "choose, on a card that spends": Try(to(id=spending), answered),
        "choose, on a new soul": Try(to(id=soul), "Changed the soul"),
        "choose, on a card that names its approvers": Try(to(id=named), answered),
        "choose, towards a quorum": Try(to(id=joint), "Agreed (1 of 2)"),
        "choose, on the asker's own request": Try(to(id=requested), "('launch', "),
        "refuse": Try(to(id=card), answered),
        "refuse, on a card that names its approvers": Try(to(id=named), answered),
        "take": Try(to(id=alarm), "Took on the alarm"),
        "let_go": Try(to(id=alarm), "Let go of", lambda: press(stage, BEN, "take", to(id=alarm))),
        "export_results": Try(to(name=views.Results(goal=stage.id).model_dump_json()), "('upload', "),
        "keep_reporting": Try(to(), "Let the old credentials", handed_over),
        "retry": Try(to(id=card), "Offered the answer", in_doubt(card)),
        "retry, on a card that is the owner's alone": Try(to(id=owners), "Offered the", in_doubt(owners)),
        "stop_chasing": Try(to(id=card), "Stopped waiting", owner("choose", to(id=card))),
        "snooze": Try(to(number=1), "Snoozed"),
        "talk": Try(to(), "Reply in this thread"),
        "vouch": Try(to(name="opens"), "said that it is real"),
        "reject": Try(to(name="opens"), "Left out"),
        "new_normal": Try(to(name="opens"), "said that this is the new normal"),
        "remove_note": Try(to(id=of("note", "text", NOTE)), "('note', "),
        "cancel_reminder": Try(to(id=stage.reminder()), "('reminder', "),
        "cancel_reminder, the owner's": Try(to(id=stage.reminder(OLA)), "('reminder', "),
        "confirm_run": Try(to(id=alarm), "Confirmed a run", report_lost),
        "undo": Try(to(id=of("reading", "value", 4321)), "'state': 'retracted'"),
        "undo, of another goal's reading": Try(to(id=of("reading", "value", 77)), "'state': 'retracted'"),
        "undo_change": Try(to(id=change), "To undo an earlier change"),
        "import": Try(to(id=ready, number=1), "Imported stats.csv"),
        "import_answer": Try(to(id=unclear, number=1, name=f"{about} 0"), "'version': 2"),
        "import_again": Try(to(id=ready, number=1), "'version': 2"),
        "import_cancel": Try(to(id=ready), "'state': 'cancelled'"),
        "import_undo": Try(to(id=ready), "'state': 'undone'", owner("import", to(id=ready, number=1))),
        "import_count_from": Try(to(id=ready), "2026-12-29", counted_too_late),
        "export_log": Try(to(), "('upload', "),
        "forget_line": Try(to(id=of("memoryline", "text", OTHER_LINE)), "Removed from memory"),
        "forget_line, the owner's": Try(to(id=of("memoryline", "text", OWNERS_LINE)), "Removed from memory"),
        "focus_done": Try(focus, "'state': 'done'"),
        "focus_drop": Try(focus, "'state': 'dropped'"),
        "forget_route": Try(to(name="nightly"), "Stopped expecting"),
        "pause": Try(to(), "Paused the goal"),
        "resume": Try(to(), "Resumed the goal", owner("pause", to())),
        "snooze_job": Try(to(name="nightly", number=1), "Snoozed 1 alarm of nightly"),
        "pause_job": Try(to(name="nightly"), "Paused the job"),
        "resume_job": Try(to(name="nightly"), "Resumed the job", owner("pause_job", to(name="nightly"))),
        "make_primary": Try(to(name="opens"), "Changed the metrics"),
        "remove_metric": Try(to(name="opens"), "Changed the metrics"),
        "new_token": Try(to(), "PULSE_TOKEN=pulse_"),
        "builder_token": Try(to(), "PULSE_TOKEN=pulse_"),
        "replace_ping": Try(to(), "Made a new ping URL"),
        "replace_signing": Try(to(), "Replaced the signing secret"),
        "revoke": Try(to(), "Revoked the ping URL"),
        "menu, to remove a metric": Try(f"remove_metric {to(name='opens')}", "Changed the metrics"),
        "open, the log": Try(views.Log(goal=stage.id).model_dump_json(), "What was decided for"),
    }
    for row, each in tries.items():
        each.what = (entry_point(row), each.what)

    def ask(user=ANA):
        return stage.say(f"{PULSE} status", user, channel=CHANNEL)

    def pick(user):
        return press(stage, user, "pick", to(name=f"{CHANNEL}:{world.said.ts}"))

    async def ask_and_pick(user):
        await ask(user)
        await pick(user)

    async def turn(user):
        await press(stage, user, "turn", views.Decisions(goal=stage.id, page=1).model_dump_json(), listed)

    async def forge(user):
        await press(stage, user, "turn", views.Help(unknown="Wire the money").model_dump_json(), listed)

    def prepare(tx):
        offers.prepare(tx, world.settings, by_id(tx, stage.id), "report 4400", Address.of(OLA), None)

    await world.pulse.services.database.write(prepare)
    await world.settle()
    offer = to(name=stage.sql("select key from incoming where key like 'offer:%'"))
    # It stands for a list that was posted before its goal was made private.
    [listed] = await stage.say(f"{PULSE} help", channel=CHANNEL)
    page = views.Decisions(goal=stage.id).model_dump_json()
    stage.sql("update message set view = ? where ts = ?", page, listed.ts)
    tries |= {
        "pick, for one's own question": Try(ask_and_pick, NUMBER),
        "pick, for someone else's": Try(pick, NUMBER, ask),
        "pick, a command prepared for the owner": Try(("pick", offer), "'value': 4400.0"),
        "turn, a channel's list of decisions": Try(turn, QUESTION),
        "turn, a channel's message into another": Try(forge, "Wire the money"),
    }
    await stage.go_through(
        section("Buttons", private=stage.private),
        tries,
        lambda user, what: what(user) if callable(what) else press(stage, user, *what),
    )
    stage.check()


async def test_who_may_open_and_who_may_send_each_form(stage):
    of, table = stage.id_of, section("Forms", private=stage.private)
    card, owners = of("decision", "key", "open"), await owners_card(stage)
    line = of("memoryline", "text", OWNERS_LINE)
    drafted, named = await asked(stage, draft=DRAFT), await asked(stage, draft=DRAFT, approvers=[ABE])
    goal = {"name": "Podcast", "objective": "Grow it", "number": "listeners"}
    area = {"title": "Find a sponsor", "work": "Write to ten", "check": "One signs"}
    always = {"option": "Publish", "always": ["Always answer this way"]}
    # What it is about, what shows that it opened, what is entered, and what is then stored.
    forms = {
        "new_goal": (None, "Which number shows it?", goal, "Podcast"),
        "edit_goal": (None, "Daily check", {"name": "Swift"}, "Changed the name"),
        "edit_metric": (None, "Which number?", {"number": "clicks"}, "Changed the metrics"),
        "autonomy": (None, "Starting a run", {"budget": "40"}, "Changed the budget"),
        "focus": (None, "What matters now?", area, "'title': 'Find a sponsor'"),
        "change": (card, QUESTION, {"option": "Hold"}, "'state': 'answered'"),
        "change, on a card that is the owner's alone": (owners, "Buy the", {"option": "Skip"}, "'answered'"),
        "change, for always": (card, "Always answer this way", always, "'state': 'answered'"),
        "draft": (drafted, DRAFT, {"part1": "Egrets are grey."}, "Edited the draft"),
        "draft, on a card that names its approvers": (named, DRAFT, {"part1": "Grey."}, "Edited the draft"),
        "report": (None, "For which day?", {"value": "4400"}, "'value': 4400.0"),
        "memory_line": (None, "What should I remember?", {"text": "Be brief."}, "'text': 'Be brief.'"),
        "memory_line, the owner's": (line, "What should I", {"text": "Owls are fine."}, "Reworded"),
    }
    opening, sending = {}, {}
    for row, (about, opened, values, stored) in forms.items():
        button = (entry_point(row), Target(goal=stage.id, id=about).value)
        opener = DEV if row == "new_goal" else ABE if about == named else OLA
        await press(stage, opener, *button)
        opening[row] = Try(button, opened)
        sending[row] = Try((stage.slack.modals[opener].pop().definition, values), stored)

    async def send(user, form):
        definition, values = form
        view = on_screen(stage, user, definition)
        errors = await stage.world.submit(values, user=user)
        # What they had before them already is no disclosure.
        if errors:
            stage.slack.modals[user].remove(view)
        return errors

    await stage.go_through(table, opening, lambda user, button: press(stage, user, *button), "opened")
    await stage.go_through(table, sending, send, "sent")
    stage.check()


async def test_who_may_open_or_turn_to_each_page(stage):
    of, goal = stage.id_of, stage.id
    card = of("decision", "key", "open")
    await drop(stage.world, export([10, 20], ending_ago=5), text=SLUG, user=OLA)
    await stage.other.run(route="theirs", log="Wrote the blog")
    drafted = await asked(stage, draft=DRAFT)
    theirs = of("decision", "key", (await stage.other.ask(draft="Blog post."))["id"])
    await stage.world.command(f"away 1d <@{CLEO}>")
    stage.reminder()
    absence = stage.sql("select id from absence")
    news = views.GoalNews(goal=goal, notes=[], decisions=[card])
    tries = {
        "help": Try(views.Help(listing="Any member"), "Any member"),
        "list": Try(views.GoalList(), NAME),
        "status": Try(views.GoalStatus(goal=goal), NUMBER),
        "home": Try(views.Home(goal=goal), NUMBER),
        "home, what needs you": Try(views.Home(goal=goal), QUESTION),
        "decisions": Try(views.Decisions(goal=goal), QUESTION),
        "log": Try(views.Log(goal=goal), "What was decided for"),
        "memory": Try(views.Memory(goal=goal), OWNERS_LINE),
        "focus": Try(views.FocusAreas(goal=goal), FOCUS),
        "details": Try(views.Details(goal=goal), "Spend this month"),
        "jobs": Try(views.Jobs(goal=goal), "nightly"),
        "job": Try(views.Job(goal=goal, route="nightly"), "nightly"),
        "run_log": Try(views.RunLog(goal=goal, run=of("run", "route", "nightly")), RUN_LOG),
        "run_log, of an alarm": Try(
            views.RunLog(goal=goal, alarm=of("alarm", "subject", "nightly")), RUN_LOG
        ),
        "run_log, of another goal's run": Try(
            views.RunLog(goal=goal, run=of("run", "route", "theirs")), "Wrote the"
        ),
        "metrics": Try(views.Metrics(goal=goal), "Add a metric"),
        "connect": Try(views.Connect(goal=goal), stage.letter.ping_url),
        "usage": Try(views.Usage(), "No model is in use"),
        "say": Try(views.Say(text="Pulse never said this."), "never said this"),
        "picker": Try(views.Picker(asker=OLA, waiting=""), "Which goal"),
        "form": Try(views.FormButton(form="edit", goal=goal), "Daily check"),
        "cards": Try(views.Cards(goal=goal, decisions=[card]), QUESTION),
        "alarms": Try(views.Alarms(goal=goal, batch=of("alarm", "workflow_id", goal)), "nightly"),
        "roundup": Try(views.Roundup(key="any"), "Alarms for"),
        "echo": Try(views.Echo(goal=goal, reading=of("reading", "value", 4321)), NUMBER),
        "reminders": Try(views.Reminders(goal=goal), REMINDER),
        "offer": Try(views.Offer(goal=goal, command="Forged.", person=OLA), "Forged."),
        "notes": Try(views.Notes(goal=goal), NOTE),
        "draft": Try(views.DraftText(goal=goal, decision=drafted), DRAFT),
        "draft, of another goal": Try(views.DraftText(goal=goal, decision=theirs), "Blog post."),
        "results": Try(views.Results(goal=goal), f"Results of {NAME}"),
        "ends": Try(views.AlarmEnds(goals=[goal], alarms=[of("alarm", "workflow_id", goal)]), NAME),
        "away": Try(views.Away(absence=absence), "stand"),
        "return": Try(views.Return(absence=absence, goals=[goal]), "Welcome back"),
        "handover": Try(views.Handover(handed=goal, text="Forged.", people=[]), "Forged."),
        "request": Try(views.NumberRequest(goal=goal, at=stage.world.now), NAME),
        "note": Try(views.NoteEcho(goal=goal, note=of("note", "text", NOTE)), NOTE),
        "why": Try(views.Why(goal=goal, metric="subscribers"), NUMBER),
        "chart": Try(views.MetricChart(goal=goal, metric="subscribers"), NUMBER),
        "file": Try(views.DroppedFile(goal=goal, id=of("import", "workflow_id", goal)), "stats.csv"),
        "daily": Try(views.Daily(news=[news]), QUESTION),
        "weekly": Try(views.Weekly(goals=[goal]), NAME),
        "digest": Try(views.DigestPage(at=stage.world.now, goals=[goal], decisions=[card]), QUESTION),
    }
    table = section("Pages", private=stage.private)

    def turn(user, show):
        return press(stage, user, "turn", show.model_dump_json(), on_screen(stage, user, modal("Pulse", [])))

    await stage.go_through(table, tries, turn, "turned to")
    await stage.go_through(
        table, tries, lambda user, show: press(stage, user, "open", show.model_dump_json()), "opened"
    )
    stage.check()
