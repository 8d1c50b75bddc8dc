"""How past targets ended: for one goal, or the latest of each."""

from collections.abc import Sequence

from blocks.actions import Action, Target
from blocks.kit import Drawn, button, context, link, pager, section
from blocks.text import Json, brief, literal
from bot.lib import clock, phrases
from bot.messages.views import Results
from bot.metrics.status.past_targets import Outcome
from bot.reports import results
from bot.reports.results import Told
from storage.tables import Workflow

ICONS = {
    Outcome.MET: ":white_check_mark:",
    Outcome.MISSED: ":x:",
    Outcome.CHANGED: ":heavy_minus_sign:",
    Outcome.UNKNOWN: ":white_circle:",
}
MOST_DECIDED = 3
RESULTS_A_GOAL = 3


def of_one(view: Results, goal: Workflow, told: Sequence[Told], *, more: bool, exported: bool) -> Drawn:
    rows = [section(_row(goal, each, MOST_DECIDED)) for each in told]
    return _page(view, f"Results of {goal.name}", rows, more=more, exported=exported)


def of_many(
    view: Results, goals: Sequence[tuple[Workflow, Sequence[Told]]], *, more: bool, exported: bool
) -> Drawn:
    rows = []
    for goal, told in goals:
        lines = [f"*{literal(goal.name)}*", *(_row(goal, each, 1) for each in told[:RESULTS_A_GOAL])]
        every = link(f"All {len(told)}", view.model_copy(update={"goal": goal.id, "page": 0}))
        rows.append(section("\n".join(lines), every if len(told) > RESULTS_A_GOAL else None))
    return _page(view, "Results", rows, more=more, exported=exported)


def _page(view: Results, title: str, rows: list[Json], *, more: bool, exported: bool) -> Drawn:
    within = (
        f"from {phrases.full_day(view.first)} to {phrases.full_day(view.last)}"
        if view.first and view.last
        else ""
    )
    if not rows:
        none = f"No target ended {within}." if within else "No target has ended yet."
        return Drawn("Results", [section(f"*{literal(title)}*\n{none} `status` shows the present one.")])
    whole = Target(goal=view.goal, name=view.model_dump_json(exclude={"page"}, exclude_none=True))
    top = section(
        f"*{literal(title)}*{f', {within}' * bool(within)}",
        button("Export as CSV", Action.EXPORT_RESULTS, whole),
    )
    sent = [context("The spreadsheet is on its way to your DM with me.")] * exported
    return Drawn("Results", [top, *sent, *rows, *pager(view, view.page, more=more)])


def _row(goal: Workflow, told: Told, most_decided: int) -> str:
    result, today = told.result, clock.today(goal.timezone)
    of = f" ({literal(result.name.replace('_', ' '))})" * results.is_supporting(goal, result)
    head = f"{ICONS[result.outcome]} *{results.period(result, today)}{of}: {results.verdict(result)}.*"
    said = literal(f"{results.account(result, today)} {results.remark(result)}".rstrip())
    decided = [f"> {brief(each, 160)}" for each in told.decided[-most_decided:]]
    if earlier := len(told.decided) - len(decided):
        decided.insert(0, f"> {phrases.counted(earlier, 'earlier decision')}, in the CSV")
    return "\n".join([f"{head} {said}", *decided])
