"""The Home tab: the viewer's goals, and a page for each."""

from collections.abc import Sequence

from blocks import status
from blocks.actions import Action, Form, Target
from blocks.alarms import pause_button
from blocks.kit import DIVIDER, Drawn, actions, button, context, header, link, pager, section
from blocks.text import Json, literal, mention
from bot.access import Role
from bot.phrases import trimmed
from bot.shows import Connect, Details, FocusAreas, Home, Log, Memory
from bot.soul import parse_soul
from storage.tables import Workflow

START = """\
*I hold your workflows’ goals.* Every day I ask: is it measured, is it moving, is the work running?
1. Say what the goal is and which number shows it.
2. Paste one line into cron, or type the number in yourself.
3. Hear from me when something goes quiet or needs your decision, and hardly otherwise."""


def start(*, may_create: bool) -> Drawn:
    ask = [context("Ask an admin to make your first goal with `/pulse new`.")]
    return Drawn(
        "Home", [header("Welcome to Pulse"), section(START), *(_new_goal("primary") if may_create else ask)]
    )


def overview(
    show: Home, goals: Sequence[tuple[Workflow, list[Json]]], *, own: bool, more: bool, may_create: bool
) -> Drawn:
    """Each goal comes with the cards to draw under it."""
    blocks = [header("Your goals" if own else "Goals in this workspace")]
    for goal, cards in goals:
        blocks += [section(status.row(goal), link("Open", Home(goal=goal.id), Action.TURN)), *cards, DIVIDER]
    return Drawn("Home", [*blocks, *pager(show, show.page, more=more), *_new_goal() * may_create])


def goal_page(
    workflow: Workflow,
    role: Role,
    state: list[Json],
    needs: list[Json],
    focus: list[Json],
    done: list[Json],
    *,
    has_model: bool,
) -> Drawn:
    goal = Target(goal=workflow.id)
    objective = workflow.soul and literal(trimmed(parse_soul(workflow.soul).objective, 400))
    about = context(objective, f"Owner: {mention(workflow.owner)}", ":lock: Private" * workflow.private)
    blocks = [*actions(link("← All goals", Home(), Action.TURN)), header(workflow.name), about, *state]
    if role < Role.COLLABORATOR:
        return Drawn("Home", blocks)
    if needs:
        blocks += [DIVIDER, header("Needs you" if workflow.open_decisions else "Just decided"), *needs]
    if focus:
        blocks += [DIVIDER, header("Focus"), *focus]
    opening = "how are we doing?" if has_model else "status"
    talk = f"*Talk to Pulse:* write `{workflow.slug} {opening}` in the Messages tab, or after a mention."
    owners = [
        button("Edit", Form.EDIT, goal),
        button("Autonomy", Form.AUTONOMY, goal),
        link("Focus", FocusAreas(goal=workflow.id)),
        link("Connect", Connect(goal=workflow.id)),
        None if workflow.paused_at else pause_button(workflow),
    ]
    details = (
        link("Details", Details(goal=workflow.id)),
        link("Whole log", Log(goal=workflow.id)),
        link("Memory", Memory(goal=workflow.id)),
    )
    blocks += [DIVIDER, header("What was done"), *done, DIVIDER]
    return Drawn("Home", [*blocks, *actions(*details, *owners * (role is Role.OWNER)), context(talk)])


def _new_goal(style: str = "") -> list[Json]:
    return actions(button("New goal", Form.NEW, Target(), style=style))
