"""Erases a goal. Its own rows go by their foreign keys; this also finds those that only mention it."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Table
from sqlmodel import Session, col, delete, select, update

from bot.actions import workflow_edits
from bot.messages import outbox
from bot.reports import digest
from bot.runs import launches
from bot.spec import WorkflowSpec
from bot.workflows import tokens
from bot.workflows.applied import Agreement
from bot.workflows.queries import spec_of
from pulse.errors import Conflict
from storage.copy_rows import all_tables
from storage.tables import Author, Decision, Incoming, Subscription, Thread, Workflow

# Lists of goals' ids: as columns, where an empty one would mean every goal; and within a stored view.
LISTING_COLUMNS = ("workflow_ids", "goal_ids")
LISTING_KEYS = ("goals", "folded", "members")
ITS_FILES = (
    *("backups/{slug}", "locks/{id}"),
    *("dashboards/{slug}.html", "dashboards/.{slug}.html.draft"),
    *("private-dashboards/{slug}.html", "private-dashboards/.{slug}.html.draft"),
)


def purge(tx: Session, workflow: Workflow) -> None:
    if launches.is_busy(tx, workflow):
        mend = f"end it with `/pulse stop {workflow.slug}`, and try again"
        raise Conflict(f"{workflow.name} has a run under way; {mend}.")
    digest.before_purge(tx, workflow)
    erase(tx, workflow)


def erase(tx: Session, workflow: Workflow) -> None:
    """Erases the goal even in mid-run, as for a copy of the store, where a run only seems under way."""
    tokens.note_revocation(tx, workflow, purged=True)
    traces = _Traces(tx, workflow)
    _leave_shared_goals(tx, workflow)
    _forget_typed_words(tx, workflow, traces)
    # Home is drawn again without it.
    outbox.changed(tx, "goal", workflow.id)
    for table in all_tables():
        for column in table.columns:
            if column.name == "view":
                _prune(tx, table, column, traces.cut_from_view)
            elif column.name in LISTING_COLUMNS:
                _prune(tx, table, column, traces.cut_from_list)
    topics = [outbox.topic(kind, workflow.id) for kind in ("goal", "credentials")]
    for topic in (*topics, *(outbox.topic("decision", id) for id in traces.decisions)):
        tx.exec(delete(Subscription).where(col(Subscription.topic) == topic))
    tx.exec(delete(Workflow).where(col(Workflow.id) == workflow.id))


def files_of(slug: str, goal_id: int | None, home: Path) -> list[Path]:
    """The goal's files, only where Pulse itself writes: the operator's may be in the data folder too."""
    places = (home / each.format(slug=slug, id=goal_id) for each in ITS_FILES)
    return [path for path in places if os.path.lexists(path)]


class _Traces:
    def __init__(self, tx: Session, workflow: Workflow) -> None:
        self.goal = workflow.id
        self.decisions = set(tx.exec(select(Decision.id).where(Decision.workflow_id == workflow.id)))
        names = f"{re.escape(workflow.name)}|{re.escape(workflow.slug)}(-pulse)?"
        self._name = re.compile(rf"(?<![\w-])({names})(?![\w-])")

    def named_in(self, text: str) -> bool:
        return self._name.search(text) is not None

    def cut_from_list(self, ids: list[int]) -> list[int]:
        return [id for id in ids if id != self.goal]

    def cut_from_view(self, stored: str) -> str | None:
        left = self._cut(view := json.loads(stored))
        if left == view:
            return stored
        return json.dumps(left) if left else None

    def _cut(self, view: dict[str, Any]) -> dict[str, Any] | None:
        """The view without the goal. None if nothing is left to show."""
        if view["show"] == "home":
            return view | {"goal": None, "page": 0} if view["goal"] == self.goal else view
        if self.goal in (view.get("goal"), view.get("handed")) or (
            not view.get("goal") and self.named_in(view.get("text") or "")
        ):
            return None
        left = view | {key: self.cut_from_list(view[key]) for key in LISTING_KEYS if key in view}
        if isinstance(view.get("news"), list):
            left["news"] = [news for news in view["news"] if news["goal"] != self.goal]
        if left == view:
            return view
        if "decisions" in view:
            left["decisions"] = [id for id in view["decisions"] if id not in self.decisions]
        return left if any(left.get(key) for key in (*LISTING_KEYS, "news")) else None


def _prune(tx: Session, table: Table, column: Column[Any], without_goal: Callable[[Any], Any]) -> None:
    """Takes the goal out of a column in every row, and deletes a row that is left with nothing."""
    connection, keys = tx.connection(), list(table.primary_key)
    filled = table.select().with_only_columns(column, *keys).where(column.is_not(None))
    for stored, *its_keys in connection.execute(filled).all():
        if (left := without_goal(stored)) != stored:
            change = table.update().values({column: left}) if left else table.delete()
            connection.execute(change.where(*(key == its for key, its in zip(keys, its_keys, strict=True))))


def _leave_shared_goals(tx: Session, workflow: Workflow) -> None:
    def without_it(spec: WorkflowSpec) -> WorkflowSpec:
        return spec.model_copy(update={"members": [slug for slug in spec.members if slug != workflow.slug]})

    def agreed(stored: str) -> str:
        agreement = Agreement.model_validate_json(stored)
        return Agreement(spec=without_it(agreement.spec), soul=agreement.soul).model_dump_json()

    for shared in tx.exec(select(Workflow)).all():
        if workflow.slug in spec_of(shared).members:
            workflow_edits.revise(tx, shared, without_it(spec_of(shared)), Author.OPERATOR, None)
            shared.applied = shared.applied and agreed(shared.applied)
            shared.exported = {folder: agreed(stored) for folder, stored in shared.exported.items()}


def _forget_typed_words(tx: Session, workflow: Workflow, traces: _Traces) -> None:
    """Blanks the typed messages about the goal. Their keys stay, or a catch-up would bring them back."""
    its_threads = select(Thread.ts).where(Thread.workflow_id == workflow.id)
    kept = tx.exec(select(Incoming).where(col(Incoming.body).is_not(None))).all()
    naming = [each.id for each in kept if traces.named_in(json.loads(each.body or "")["text"])]
    about_it = col(Incoming.id).in_(naming) | col(Incoming.thread_ts).in_(its_threads)
    tx.exec(update(Incoming).where(about_it).values(body=None, waiting_in=None))
