"""Learnings and knowledge. A step has one entry in each, which is rewritten in place."""

import re
from typing import Any

from sqlmodel import Session, select

from bot.lib import clock, phrases
from bot.spec import StepSpec
from bot.spec.bodies import cleaned
from bot.workflows import log
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed, Refusal
from storage.queries import first
from storage.tables import Learning, Store, Workflow

LONGEST_ENTRY = 4_000
LONGEST_SUMMARY = 150
# One variable of a process's environment must stay well under the system's limit.
MOST_HANDED_OVER = 24_000

_DATED = re.compile(r"^(?:[-*•]\s+)?(?:\W*\d{4}-\d\d-\d\d[\]):*]*\s*(?:[-–—]\s)?)?")


def writable(step: StepSpec) -> list[Store]:
    """The stores that a step may write. An explicit setting wins over what the step declares."""
    access = step.knowledge_access or ("write" if step.knowledge else "read")
    may_write = {Store.LEARNINGS: step.learn and not step.lock_learnings, Store.KNOWLEDGE: access == "write"}
    return [store for store, allowed in may_write.items() if allowed]


def readable(tx: Session, workflow: Workflow, reader: str | None) -> list[Learning]:
    """The entries that a step may read, its own first. Those of a step that left the plan are unseen."""
    steps = spec_of(workflow).steps
    kept_from_knowledge = reader in steps and steps[reader].knowledge_access == "off"
    stored = tx.exec(select(Learning).where(Learning.workflow_id == workflow.id))
    seen = [
        each
        for each in stored
        if each.step in steps and not (kept_from_knowledge and each.store is Store.KNOWLEDGE)
    ]
    return sorted(seen, key=lambda each: (each.step != reader, each.store is Store.KNOWLEDGE, each.step))


def index_line(entry: Learning) -> str:
    return f"{entry.store} of {entry.step}: {entry.summary}"


def in_full(entry: Learning) -> str:
    return f"{entry.step}: {entry.summary}\n{entry.text}"


def handed_to(tx: Session, workflow: Workflow, step: str) -> str:
    """Its own learnings, and all the knowledge that it may read, as Markdown."""
    parts = [
        f"## {entry.store.capitalize()} of {in_full(entry)}"
        for entry in readable(tx, workflow, step)
        if entry.step == step or entry.store is Store.KNOWLEDGE
    ]
    return phrases.trimmed("\n\n".join(parts), MOST_HANDED_OVER)


def write(
    tx: Session, workflow: Workflow, step: str, store: Store, summary: str | None, text: str | None
) -> None:
    """Writes a step's entry. A `text` of None leaves its text as it is, and a blank one deletes it."""
    if store not in writable(spec_of(workflow).steps.get(step, StepSpec())):
        raise NotAllowed(f"This step may not write {store}.")
    its = select(Learning).where(Learning.workflow_id == workflow.id, Learning.store == store)
    entry = first(tx, its.where(Learning.step == step))
    if text is None:
        if entry and (line := cleaned(summary or "")):
            entry.summary = phrases.one_line(line, LONGEST_SUMMARY)
        return
    text = without_repeats(cleaned(text))
    if len(text) > LONGEST_ENTRY:
        mend = "merge repeats, and drop narrative and whatever will be wrong in a month"
        raise Refusal(f"That is {len(text):,} characters, and an entry holds {LONGEST_ENTRY:,}; {mend}.")
    if not text:
        if entry:
            tx.delete(entry)
        return
    # The old summary may say the very thing that the new text corrects.
    line = cleaned(summary or "") or (entry.summary if entry and entry.text == text else text)
    line = phrases.one_line(line, LONGEST_SUMMARY)
    fields: dict[str, Any] = {"summary": line, "text": text, "updated_at": clock.now()}
    if entry:
        entry.sqlmodel_update(fields)
    else:
        tx.add(Learning(workflow_id=workflow.id, store=store, step=step, **fields))


def without_repeats(text: str) -> str:
    """Drops each sentence that says what an earlier line did, under another date or bullet."""
    kept, seen, in_code = [], set(), False
    for line in text.splitlines():
        in_code ^= line.startswith("```")
        gist = " ".join(_DATED.sub("", line).casefold().split()).rstrip(".")
        is_a_sentence = len(gist.split()) >= 3 and not (in_code or line.startswith((" ", "\t")))
        if not (is_a_sentence and gist in seen):
            kept.append(line.rstrip())
        seen.add(gist)
    return "\n".join(kept).strip()


def report_locks(tx: Session, workflow: Workflow) -> None:
    """Tells once of each lock that gives no reason. It may be a slip, and is the operator's to clear."""
    unexplained = [name for name, step in spec_of(workflow).steps.items() if step.lock_learnings is True]
    for name in unexplained:
        if name not in workflow.locks_told:
            mend = "If that is meant, write the reason in place of true."
            log.tell_daily(
                tx, workflow, f"The step {name} learns nothing: lock_learnings gives no reason. {mend}"
            )
    workflow.locks_told = unexplained
