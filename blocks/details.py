"""The modal behind a goal's page. It shows the top of each list, so it fits however long they are."""

from blocks.actions import Action
from blocks.kit import Drawn, actions, context, header, link, pager, section, sections
from blocks.text import Json, ago, brief, dotted, literal, with_people
from bot.lib import phrases
from bot.messages import views
from bot.messages.views import Listing
from bot.reports.activity import Event
from bot.reports.details import Details
from storage.tables import Workflow

AT_THE_TOP = 6
A_PAGE = 15
TITLES = {
    Listing.FINDINGS: "Findings",
    Listing.PLAN_REVIEW: "Workflow Review",
    Listing.CONCERNS: "Concerns",
    Listing.LEARNED: "Learned",
    Listing.SHARED: "Shared with other goals",
    Listing.ACTIVITY: "Activity",
}


def lines_needed(view: views.Details) -> int:
    """How many lines of a list to load: one more than is shown, to tell whether it goes on."""
    return ((view.page + 1) * A_PAGE if view.only else AT_THE_TOP) + 1


def overview(workflow: Workflow, found: Details) -> Drawn:
    goal = workflow.id
    kept = actions(
        link("Memory", views.Memory(goal=goal, from_details=True), Action.TURN),
        link("Whole log", views.Log(goal=goal, from_details=True), Action.TURN),
    )
    blocks = [section(f"*{literal(workflow.name)}*"), *kept]
    if review := list(filter(None, [brief(found.review, 500), brief(workflow.narrative, 600)])):
        blocks += [header("Last review"), *sections(review)]
    for listing, lines in _lines(found).items():
        if lines:
            blocks += [header(TITLES[listing]), *sections(lines[:AT_THE_TOP])]
        if len(lines) > AT_THE_TOP:
            blocks += actions(link("See all", views.Details(goal=goal, only=listing), Action.TURN))
    return Drawn("Details", [*blocks, header("Spend this month"), section(found.spend)])


def one_list(view: views.Details, listing: Listing, found: Details) -> Drawn:
    lines = _lines(found)[listing][view.page * A_PAGE :]
    page = sections(lines[:A_PAGE]) or [context("There is nothing more.")]
    turns = pager(view, view.page, more=len(lines) > A_PAGE)
    return Drawn("Details", [*way_back(view.goal), header(TITLES[listing]), *page, *turns])


def way_back(goal: int) -> list[Json]:
    return actions(link("← Details", views.Details(goal=goal), Action.TURN))


def _lines(found: Details) -> dict[Listing, list[str]]:
    return {
        Listing.FINDINGS: [
            f"• *{brief(each.source)}*, {ago(each.at)}: {brief(each.text, 700)}" for each in found.findings
        ],
        Listing.PLAN_REVIEW: [brief(line, 500) for line in found.plan_review],
        Listing.CONCERNS: [
            f"• {brief(each.summary)} ({each.severity}, {each.state}, {phrases.counted(each.count, 'time')})"
            for each in found.concerns
        ],
        Listing.LEARNED: [
            f"• *{brief(each.step)}* ({each.store}): {brief(each.summary)}" for each in found.learned
        ],
        Listing.SHARED: [brief(line, 500) for line in found.shared],
        Listing.ACTIVITY: [_event_line(each) for each in found.activity],
    }


def _event_line(event: Event) -> str:
    facts = [
        event.who and with_people(event.who, [event.person] if event.person else []),
        event.why and f"Reason: {brief(event.why, 200)}",
        *(brief(each, 300) for each in event.afterwards),
    ]
    under = f"\n> {':warning: ' * event.troubled}{dotted(*facts)}" if any(facts) else ""
    return f"{brief(event.what)}, {ago(event.at)}{under}"
