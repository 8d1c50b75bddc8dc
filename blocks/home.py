"""The Home tab: the viewer's goals, and a page for each."""

from collections.abc import Sequence

from blocks import status
from blocks.actions import Action, Form, Target
from blocks.alarms import pause_button
from blocks.kit import DIVIDER, Drawn, actions, button, context, header, link, pager, section
from blocks.text import Json, literal, mention
from bot.lib.phrases import trimmed
from bot.messages.views import Connect, Decisions, Details, FocusAreas, Home, Log, Memory
from bot.spec import WorkflowSpec
from bot.spec.soul import parse_soul
from bot.workflows.access import Role
from bot.workflows.queries import spec_of
from storage.tables import Workflow

GOALS_A_PAGE = 15
START = """\
*I hold your workflows’ goals.* Every day I ask: is it measured, is it moving, is the work running?
1. Say what the goal is and which number shows it.
2. Paste one line into cron, or type the number in yourself. Drop in a spreadsheet for its history.
3. Hear from me when something goes quiet or needs your decision, and hardly otherwise."""


def start(*, may_create: bool) -> Drawn:
    ask = [context("Ask an admin to make your first goal with `/pulse new`.")]
    first_step = new_goal("primary") if may_create else ask
    return Drawn("Home", [header("Welcome to Pulse"), section(START), *first_step])


def overview(
    goals: Sequence[tuple[Workflow, list[Json]]], page: int, total: int, *, own: bool, may_create: bool
) -> Drawn:
    """Draws one page of the viewer's goals, each with the cards that come with it."""
    blocks = [header("Your goals" if own else "Goals in this workspace"), *new_goal() * may_create]
    skipped = page * GOALS_A_PAGE
    if total > GOALS_A_PAGE:
        blocks.append(context(f"{skipped + 1} to {skipped + len(goals)} of {total}, the most urgent first"))
    for goal, cards in goals:
        blocks += [DIVIDER, _row(goal, page), *cards]
    return Drawn("Home", blocks + pager(Home(), page, more=skipped + len(goals) < total))


def is_only_watched(spec: WorkflowSpec) -> bool:
    """Whether it is only jobs that run elsewhere, with no number to move and nothing for Pulse to start."""
    return not (spec.metrics or spec.members or spec.steps or spec.builder)


def heading(workflow: Workflow, view: Home) -> list[Json]:
    has_a_soul = workflow.soul and not is_only_watched(spec_of(workflow))
    objective = has_a_soul and literal(trimmed(parse_soul(workflow.soul).objective, 400))
    about = context(
        f"Owner: {mention(workflow.owner)}", ":lock: Private" * workflow.private, objective or None
    )
    back = link("← All goals", Home(page=view.listed_on), Action.TURN)
    return [*actions(back), header(workflow.name), about]


def part(title: str, blocks: list[Json]) -> list[Json]:
    return [DIVIDER, header(title), *blocks] if blocks else []


def needs(workflow: Workflow, cards: list[Json], *, more: bool) -> list[Json]:
    rest = actions(link("All decisions", Decisions(goal=workflow.id))) * more
    return part("Needs you" if workflow.open_decisions else "Just decided", cards + rest)


def members(goals: Sequence[Workflow], hidden: int, view: Home) -> list[Json]:
    rows = [_row(goal, view.listed_on) for goal in goals]
    return part("Its members", rows + [context(status.unseen(hidden))] * bool(hidden))


def foot(workflow: Workflow, role: Role, *, has_model: bool, remembers: bool) -> list[Json]:
    goal, spec = Target(goal=workflow.id), spec_of(workflow)
    takes = "a command, a reading or a spreadsheet" if spec.metrics else "a command"
    offer = "Ask why, or give me direction" if has_model else f"Give me {takes}"
    talk = section(
        f"{offer}, in a thread that I start in the Messages tab.", button("Talk to Pulse", Action.TALK, goal)
    )
    owners = [
        button("Edit", Form.EDIT, goal),
        None if is_only_watched(spec) else button("Autonomy", Form.AUTONOMY, goal),
        link("Focus", FocusAreas(goal=workflow.id)) if spec.metrics or spec.members else None,
        link("Connect", Connect(goal=workflow.id)),
        None if workflow.paused_at else pause_button(workflow),
    ]
    details = (
        link("Details", Details(goal=workflow.id)),
        link("Whole log", Log(goal=workflow.id)),
        link("Memory", Memory(goal=workflow.id)) if remembers else None,
    )
    return [DIVIDER, talk, DIVIDER, *actions(*details, *owners * (role is Role.OWNER))]


def _row(goal: Workflow, listed_on: int) -> Json:
    opens = link("Open", Home(goal=goal.id, listed_on=listed_on), Action.TURN)
    return section(status.row(goal, in_full=True), opens)


def new_goal(style: str = "") -> list[Json]:
    return actions(button("New goal", Form.NEW, Target(), style=style))
