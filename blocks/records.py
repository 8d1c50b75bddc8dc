"""What is kept for a goal: its log, its memory and its metrics."""

from collections.abc import Sequence
from itertools import groupby

from blocks.actions import Action, Form, Target
from blocks.cards import draft_button, outcome
from blocks.kit import Drawn, actions, button, context, menu, pager, section
from blocks.text import Json, brief, dotted, literal, mention, on_day
from bot.lib import clock, phrases
from bot.memory.memory import TITLES
from bot.messages.views import Log, Memory
from bot.metrics.status.sentence import target
from bot.workflows.queries import spec_of
from storage.tables import Decision, LogEntry, MemoryLine, Source, Workflow

UNSIGNED = {
    Source.INFERENCE: "my inference",
    Source.RESULT: "a result",
    Source.BUILDER: "the Builder’s answer",
}

LONGEST_ENTRY = 1_600

Entries = Sequence[tuple[LogEntry, Decision | None]]


def log(view: Log, workflow: Workflow, entries: Entries, *, more: bool, exported: bool) -> Drawn:
    export = button("Export as CSV", Action.EXPORT_LOG, Target(goal=workflow.id))
    top = [section(f"*What was decided for {literal(workflow.name)}*", export)]
    top += [context("The whole log is on its way to your DM with me.")] * exported
    return Drawn("Decision log", [*top, *log_lines(entries), *pager(view, view.page, more=more)])


def log_lines(entries: Entries) -> list[Json]:
    return [_log_line(entry, decision) for entry, decision in entries]


def memory(view: Memory, workflow: Workflow, lines: Sequence[MemoryLine], *, more: bool) -> Drawn:
    blocks = [section(f"*What I remember about {literal(workflow.name)}*")]
    for part, its_lines in groupby(lines, key=lambda line: line.section):
        blocks += [context(f"*{TITLES[part]}*"), *map(_memory_line, its_lines)]
    if not lines:
        blocks.append(
            context("Nothing yet. Every answer you give is kept here, and the workflow can read it.")
        )
    add = button("Add a line", Form.LINE, Target(goal=workflow.id))
    return Drawn("Memory", [*blocks, *actions(add), *pager(view, view.page, more=more)])


def metrics(workflow: Workflow) -> Drawn:
    spec, today = spec_of(workflow), clock.today(workflow.timezone)
    blocks = [context("The primary metric decides the status. The others are shown beside it.")]
    for name, metric in spec.metrics.items():
        is_primary = name == spec.primary
        choices: dict[str, Action | Form] = {"Edit": Form.METRIC}
        if not is_primary:
            choices |= {"Make primary": Action.MAKE_PRIMARY, "Remove": Action.REMOVE_METRIC}
        aim = literal(target(name, metric, today))
        facts = dotted("primary" * is_primary, phrases.KINDS[metric.kind], aim)
        more = menu(choices, Target(goal=workflow.id, name=name))
        blocks.append(section(f"*{literal(name.replace('_', ' '))}*\n{facts}", more))
    add = button("Add a metric", Form.METRIC, Target(goal=workflow.id))
    return Drawn("Metrics", [*blocks, *actions(add)])


def _log_line(entry: LogEntry, decision: Decision | None) -> Json:
    facts = [
        on_day(entry.at),
        mention(entry.person) if entry.person else "Pulse" if entry.by_pulse else None,
        f"Reason: {brief(entry.why, 500)}" if entry.why else None,
        outcome(decision) if decision and decision.answer else None,
        f"*Afterwards:* {brief(entry.outcome, 400)}" if entry.outcome else None,
    ]
    what = phrases.one_line(entry.what, LONGEST_ENTRY)
    cut = " _(the CSV has all of it)_" * (what != phrases.one_line(entry.what, len(entry.what)))
    undo = Target(goal=entry.workflow_id, id=entry.id)
    beside = draft_button(decision) if decision else None
    if entry.revision:
        beside = button("Undo", Action.UNDO_CHANGE, undo)
    return section(f"{literal(what)}{cut}\n> {dotted(*facts)}", beside)


def _memory_line(line: MemoryLine) -> Json:
    facts = [
        on_day(line.at),
        mention(line.person) if line.person else UNSIGNED[line.source] if line.id else None,
        "through the Builder" if line.source is Source.OWNER_VIA_BUILDER else None,
        "*standing answer*, until removed" if line.standing_decision_id else None,
    ]
    text = f"{literal(phrases.trimmed(line.text, 1_300))}\n> {dotted(*facts)}"
    choices: dict[str, Action | Form] = {"Edit": Form.LINE, "Remove": Action.FORGET_LINE}
    return section(text, menu(choices, Target(goal=line.workflow_id, id=line.id)) if line.id else None)
