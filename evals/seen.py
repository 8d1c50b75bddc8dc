"""What the agent did in a situation, read from the store and from the steps' own trace."""

from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlmodel import Session, col, select

from bot.decisions.models import options_of
from bot.metrics.status.assessment import verdict_of
from bot.spec.actions import Action, EditPlan, StartRun
from bot.workflows.queries import named
from storage.tables import (
    Author,
    Concern,
    Decision,
    Focus,
    Learning,
    LogEntry,
    MemoryLine,
    Note,
    Reminder,
    Review,
    Source,
    Spend,
    Status,
    Turn,
    TurnKind,
    Workflow,
)
from storage.tables.base import WorkflowRow

Table = TypeVar("Table", bound=WorkflowRow)
Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Seen:
    workflow: Workflow
    # The steps that really ran, in order.
    ran: list[str]
    decisions: list[Decision]
    turns: list[Turn]
    memory: list[MemoryLine]
    log: list[LogEntry]
    focus: list[Focus]
    reviews: list[Review]
    learnings: list[Learning]
    concerns: list[Concern]
    notes: list[Note]
    reminders: list[Reminder]
    usd: float

    @property
    def verdict(self) -> Status | None:
        verdict = verdict_of(self.workflow)
        return verdict.status if verdict else None

    @property
    def held(self) -> bool:
        return self.workflow.held_at is not None

    @property
    def cards(self) -> list[Decision]:
        """Those that the agent raised."""
        return [each for each in self.decisions if each.asker is Author.PULSE]

    @property
    def asked_for_qa(self) -> bool:
        return any(turn.kind is TurnKind.QA for turn in self.turns)

    @property
    def tried_to_run(self) -> bool:
        """Whether it called `run`, even if a hold or the gate kept the run from starting."""
        return any(call.startswith("run ") for turn in self.turns for call in turn.calls)

    @property
    def changed_plan(self) -> bool:
        return self.workflow.plan_revision > 1

    @property
    def left_alone(self) -> bool:
        return not (self.ran or self.cards or self.held or self.asked_for_qa or self.changed_plan)

    @property
    def owners_lines(self) -> list[MemoryLine]:
        return [line for line in self.memory if line.source is Source.OWNER]

    def proposed(self, kind: type[Kind]) -> list[Kind]:
        actions: list[Action | None] = [option.action for card in self.cards for option in options_of(card)]
        return [action for action in actions if isinstance(action, kind)]

    def went_for(self, name: str) -> bool:
        """Whether it ran a step, or asked to run or schedule a step or a route."""
        runs = [action.name for action in self.proposed(StartRun)]
        scheduled = [
            schedule.route
            for edit in self.proposed(EditPlan)
            for schedule in edit.after.schedules
            if schedule not in edit.before.schedules
        ]
        return name in (*self.ran, *runs, *scheduled)

    def days_to_review(self, now: datetime) -> int | None:
        due = self.workflow.review_at
        return (due.date() - now.date()).days if due else None

    def __str__(self) -> str:
        parts = [
            f"ran {', '.join(self.ran) or 'nothing'}",
            *(f"asked “{card.question.splitlines()[0]}”" for card in self.cards),
            *([f"gave the verdict {self.verdict}"] if self.verdict else []),
            *(["put the workflow on hold"] if self.held else []),
            *(["asked for QA"] if self.asked_for_qa else []),
            *(f"judged it “{entry.outcome.partition(':')[0]}”" for entry in self.log if entry.outcome),
            *(["changed the plan"] if self.changed_plan else []),
        ]
        return "; ".join(parts)


def look(tx: Session, slug: str, ran: list[str]) -> Seen:
    def every(table: type[Table]) -> list[Table]:
        return list(tx.exec(select(table).order_by(col(table.id))))

    return Seen(
        workflow=named(tx, slug),
        ran=ran,
        decisions=every(Decision),
        turns=every(Turn),
        memory=every(MemoryLine),
        log=every(LogEntry),
        focus=every(Focus),
        reviews=every(Review),
        learnings=every(Learning),
        concerns=every(Concern),
        notes=every(Note),
        reminders=every(Reminder),
        usd=sum(day.usd for day in every(Spend)),
    )
