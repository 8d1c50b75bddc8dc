"""A dropped file's one message, which turns from a question into a preview into a receipt."""

from blocks import status
from blocks.actions import Action, Target
from blocks.kit import Drawn, actions, button, context, given, notice, option, section, select
from blocks.replies import MOST_IN_A_MENU
from blocks.text import Json, escaped, literal, mention
from bot.imports import sentences
from bot.imports.choices import Choice, Question
from bot.imports.extract import Extract
from bot.imports.imports import Receipt
from bot.imports.merge import Tally
from bot.lib import phrases
from bot.workflows.queries import spec_of
from storage.tables import Import, ImportState, Workflow

MOST_BUTTONS = 4
TITLES = {
    Choice.METRIC: "Metric",
    Choice.COLUMN: "Column",
    Choice.SHEET: "Sheet",
    Choice.TABLE: "Table",
    Choice.DATE_COLUMN: "Dates from",
    Choice.DATE_ORDER: "Dates",
    Choice.DECIMAL: "Numbers",
    Choice.SAME_DAY: "Several rows a day",
    Choice.LABELS: "Labels",
}


def reading(offered: Import) -> Drawn:
    return notice(f"Reading {offered.name}…", beside=_cancel(offered))


def under_way(offered: Import) -> Drawn:
    doing = "Importing" if offered.state is ImportState.STORING else "Undoing the import of"
    return notice(f"{doing} {offered.name}…")


def asking(workflow: Workflow, offered: Import, question: Question) -> Drawn:
    lead = f"*A question about {literal(offered.name)}*\n{literal(question.asks)}"
    if len(question.answers) > MOST_BUTTONS:
        answers = [_menu(offered, question)]
    else:
        answers = [button(label, Action.IMPORT_ANSWER, to) for label, to in _answers(offered, question)]
    blocks = [section(lead), *actions(*answers, _cancel(offered))]
    unlisted = "Only the first 100 are listed; remove those that you do not need, and send it again."
    other_metric = ", in which you can choose another metric" * (len(spec_of(workflow).metrics) > 1)
    footer = context(
        f"Nothing is stored until you have seen a preview{other_metric}.",
        unlisted * (len(question.answers) > MOST_IN_A_MENU),
    )
    return Drawn(f"{offered.name}: {question.asks}", [*blocks, footer])


def preview(workflow: Workflow, offered: Import, extract: Extract, tally: Tally) -> Drawn:
    verdict = f"Ready to import into {workflow.name}" if tally.stored else f"Nothing new for {workflow.name}"
    found = f"{offered.name} has {sentences.extent(extract)}."
    blocks = [
        section(f"*{literal(verdict)}*\n{literal(found)}"),
        section("\n".join(f"> {literal(line)}" for line in sentences.sample(workflow, extract))),
        context(literal(" ".join([sentences.source(extract), *sentences.remarks(workflow, extract, tally)]))),
        *(section(TITLES[each.about], _menu(offered, each)) for each in extract.settled),
    ]
    go = button("Import", Action.IMPORT, _target(offered), style="primary") if tally.stored else None
    return Drawn(f"{verdict}: {found}", [*blocks, *actions(go, _cancel(offered))])


def unreadable(offered: Import, why: str) -> Drawn:
    verdict = f"I cannot import {offered.name}"
    again = button("Start over" if offered.choices else "Try again", Action.IMPORT_AGAIN, _target(offered))
    hopeless = offered.state is ImportState.UNREADABLE and not offered.choices
    said = section(f"*{literal(verdict)}*\n{literal(why)}", None if hopeless else again)
    return Drawn(f"{verdict}. {why}", [said])


def stored(workflow: Workflow, offered: Import, receipt: Receipt, *, for_owner: bool) -> Drawn:
    if not receipt.tally.stored:
        return notice(
            f"Nothing new for {workflow.name}: it already has all of {offered.name}, {receipt.extent}."
        )
    said = f"Imported {offered.name} into {workflow.name}"
    details = literal(f"{receipt.extent}. {sentences.effect(receipt.tally)}".strip())
    warning = "Its readings stop counting, and any that it replaced count again."
    undo = button("Undo", Action.IMPORT_UNDO, _target(offered), ask=warning)
    whole = sentences.whole_chart(workflow, receipt.metric, receipt.first_day)
    blocks = [
        section(f"*{literal(said)}*\n{details}", undo),
        *_outside_target(workflow, offered, receipt, for_owner=for_owner),
        section(status.headline(workflow)),
        *([context(escaped(whole))] if whole else []),
        _by(offered, "Imported"),
    ]
    return Drawn(f"{said}: {receipt.extent}.", blocks)


def _outside_target(workflow: Workflow, offered: Import, receipt: Receipt, *, for_owner: bool) -> list[Json]:
    if not (said := sentences.outside_target(workflow, receipt.metric, receipt.first_day)):
        return []
    if not for_owner:
        return [section(f"{said} {mention(workflow.owner)} can move that date with `edit {workflow.slug}`.")]
    label = f"Count from {phrases.full_day(receipt.first_day)}"
    return [section(said, button(label, Action.IMPORT_COUNT_FROM, _target(offered)))]


def closed(offered: Import) -> Drawn:
    if offered.state is ImportState.UNDONE:
        said = f"The import of {offered.name} is undone, and its readings no longer count."
        return notice(said, _by(offered, "Undone"))
    return notice(f"Nothing was imported from {offered.name}.", _by(offered, "Cancelled"))


def _by(offered: Import, did: str) -> Json:
    return context(f"{did} by {mention(offered.closed_by) if offered.closed_by else 'the operator'}")


def _target(offered: Import, name: str | None = None) -> Target:
    return Target(goal=offered.workflow_id, id=offered.id, number=offered.version, name=name)


def _cancel(offered: Import) -> Json:
    return button("Cancel", Action.IMPORT_CANCEL, _target(offered))


def _answers(offered: Import, question: Question) -> list[tuple[str, Target]]:
    """An answer is known by its place, since a column's name can be longer than a value may be."""
    labels = enumerate(question.answers.values())
    return [(label, _target(offered, f"{question.about} {place}")) for place, label in labels]


def _menu(offered: Import, question: Question) -> Json:
    options = [option(label, to.value) for label, to in _answers(offered, question)][:MOST_IN_A_MENU]
    chosen = dict(zip(question.answers, options, strict=False)).get(question.chosen or "")
    return select(Action.IMPORT_ANSWER, "Choose", options) | given(initial_option=chosen)
