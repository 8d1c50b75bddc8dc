"""Keeps a restore from giving back access, by carrying over what the replaced store had taken away."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, delete, func, select

from bot.actions import absences, workflow_edits
from bot.admin import purge
from bot.decisions import cards
from bot.lib import clock, phrases
from bot.messages import people
from bot.policy import holds
from bot.spec import WorkflowSpec
from bot.workflows import former_credentials, log, stand_ins, tokens
from bot.workflows.queries import spec_of
from pulse.errors import Refusal
from storage.tables import Absence, Author, Digest, LogEntry, MemoryLine, Token, Workflow
from storage.tables.alarms import Pause
from storage.tables.messages import Mailbox
from storage.tables.revocations import Revocation

# A goal's id, and when it was made.
Identity = tuple[int, datetime]
TIGHT = ("ask", "recommend")


@dataclass(frozen=True)
class Access:
    """Who and what a store lets in. It is not `whole` where damage has made a table unreadable."""

    goals: dict[Identity, Workflow]
    revocations: dict[Identity, Revocation]
    last_logged: dict[int, datetime]
    tokens: dict[int, list[Token]]
    # The decisions whose answers stand.
    standing: set[int] | None
    mailboxes: list[Mailbox]
    digests: dict[str, Digest] | None
    # The absences that are under way.
    absences: list[Absence] | None
    whole: bool

    @classmethod
    def of(cls, read: Callable[[Any], list[Any] | None]) -> "Access":
        parts = goals, revocations, logged, lasting, standing, mailboxes, digests, absences = [
            read(select(Workflow)),
            read(select(Revocation)),
            read(select(LogEntry.workflow_id, func.max(LogEntry.at)).group_by(col(LogEntry.workflow_id))),
            read(select(Token).where(col(Token.run).is_(None))),
            read(select(MemoryLine.standing_decision_id).distinct()),
            read(select(Mailbox)),
            read(select(Digest)),
            read(stand_ins.UNDER_WAY),
        ]
        by_goal = defaultdict(list)
        for token in lasting or ():
            by_goal[token.workflow_id].append(token)
        return cls(
            {_identity(each): each for each in goals or ()},
            {(each.goal_id, each.goal_created_at): each for each in revocations or ()},
            dict(map(tuple, logged or ())),
            by_goal,
            None if standing is None else set(standing),
            mailboxes or [],
            None if digests is None else {each.channel: each for each in digests},
            absences,
            None not in parts,
        )

    def covers(self, goals: Iterable[Workflow]) -> bool:
        return self.whole and all(_identity(each) in self.goals for each in goals)

    def is_behind(self, other: "Access", goal: Identity) -> bool:
        """Whether this store is the older, as a standby's is, or one filled from the wrong backup."""
        return self.whole and self._last_changes(goal) < other._last_changes(goal)

    def _last_changes(self, goal: Identity) -> tuple[datetime, datetime]:
        id, made = goal
        revoked = self.revocations[goal].at if goal in self.revocations else made
        return revoked, max([self.last_logged.get(id, made), *(t.created_at for t in self.tokens[id])])


def purge_again(tx: Session, replaced: Access) -> list[str]:
    """Erases the goals that were purged after the backup. Gives a line for each."""
    purged = {goal: each for goal, each in replaced.revocations.items() if each.purged}
    with_their_ids = select(Workflow).where(col(Workflow.id).in_([id for id, _ in purged]))
    revived = [each for each in tx.exec(with_their_ids) if _identity(each) in purged]
    lines = [f"{each.slug}: purged" for each in revived]
    for workflow in revived:
        purge.erase(tx, workflow)
    for revocation in purged.values():
        tx.merge(Revocation(**revocation.model_dump()))
    return lines


def carry_over(tx: Session, replaced: Access) -> list[str]:
    """Takes away again what the replaced store had. Gives a line for each goal, mailbox and digest."""
    restored = Access.of(lambda query: list(tx.exec(query)))
    in_both = [goal for goal in restored.goals if goal in replaced.goals]
    newer = [goal for goal in in_both if not replaced.is_behind(restored, goal)]
    ended = set() if replaced.standing is None else (restored.standing or set()) - replaced.standing
    standing: defaultdict[int, list[MemoryLine]] = defaultdict(list)
    for line in tx.exec(select(MemoryLine).where(col(MemoryLine.standing_decision_id).in_(ended))):
        standing[line.workflow_id].append(line)
    lines = []
    for goal in newer:
        workflow, later = restored.goals[goal], replaced.goals[goal]
        changes = [
            *_credentials(tx, workflow, later, restored.tokens[workflow.id], replaced.tokens[workflow.id]),
            *(_settings(tx, workflow, spec_of(later)) if later.spec != workflow.spec else ()),
            *_stops(tx, workflow, later),
            *_standing_answers(tx, standing[workflow.id]),
        ]
        if goal in replaced.revocations:
            tx.merge(Revocation(**replaced.revocations[goal].model_dump()))
        if changes:
            lines.append(f"{workflow.slug}: {'; '.join(changes)}")
            log.tell_daily(
                tx, workflow, f"From before the restore, I kept: {'; '.join(changes)}.", quiet=True
            )
    lines += _mailboxes(tx, replaced.mailboxes)
    if newer and newer == in_both and replaced.digests is not None:
        lines += _digests(tx, replaced.digests)
    if newer and newer == in_both and replaced.absences is not None:
        lines += _absences(tx, replaced.absences)
    return lines


def _credentials(
    tx: Session, workflow: Workflow, later: Workflow, own_tokens: list[Token], its_tokens: list[Token]
) -> Iterator[str]:
    """Keeps the later credentials. Revoking tokens always replaces the signing secret, which shows it."""
    had = {each.hash for each in own_tokens}
    if later.signing_secret != workflow.signing_secret:
        if revoked := had - {each.hash for each in its_tokens}:
            tokens.delete_all(tx, workflow)
            had = set()
            yield f"{phrases.counted(len(revoked), 'token')} revoked"
        workflow.signing_secret = later.signing_secret
        yield "signing secret replaced"
    if later.ping_key != workflow.ping_key:
        workflow.ping_key = later.ping_key
        yield "ping URL replaced" if later.ping_key else "ping URL revoked"
    if workflow.keeps_reporting and not later.keeps_reporting:
        yield "former owner’s credentials ended"
    former_credentials.forget(tx, workflow)
    workflow.former_ping_key, workflow.former_tokens = later.former_ping_key, later.former_tokens
    workflow.keeps_reporting = later.keeps_reporting
    if later.keeps_reporting:
        tx.exec(delete(Token).where(col(Token.hash).in_(later.former_tokens or ())))
    missing = (each for each in its_tokens if each.former or each.hash not in had)
    tx.add_all(Token(**each.model_dump(exclude={"id"})) for each in missing)


def _stops(tx: Session, workflow: Workflow, later: Workflow) -> Iterator[str]:
    """Keeps a later pause, hold or archiving. A pause or archiving that has ended does not come back."""
    if (bool(later.paused_at), later.paused_until) != (bool(workflow.paused_at), workflow.paused_until):
        if workflow.paused_at:
            tx.add(Pause(workflow_id=workflow.id, began_at=workflow.paused_at, ended_at=clock.now()))
        workflow.paused_at, workflow.paused_until = later.paused_at, later.paused_until
        cards.send_held_cards(tx, workflow)
        yield "paused" if later.paused_at else "resumed"
    if workflow.archived_at and not later.archived_at:
        workflow_edits.restore(tx, workflow, None)
        yield "back from the archive"
    if later.held_at and not workflow.held_at:
        workflow.held_at = later.held_at
        holds.ask_to_lift(tx, workflow, "It was on hold before I was restored from a backup.", Author.RULE)
        yield "on hold"
    if later.archived_at and not workflow.archived_at:
        workflow_edits.shelve(tx, workflow)
        yield "archived"


def _standing_answers(tx: Session, ended: list[MemoryLine]) -> Iterator[str]:
    for line in ended:
        tx.delete(line)
    if ended:
        yield f"{phrases.counted(len(ended), 'standing answer')} ended"


def _settings(tx: Session, workflow: Workflow, later: WorkflowSpec) -> Iterator[str]:
    """Keeps the later owner, and of each other setting the tighter of the two."""
    spec = spec_of(workflow)
    levels = {name: level for name, level in later.autonomy if level in TIGHT}
    budgets = [each.budget for each in (spec, later) if each.budget.monthly_usd is not None]
    budget = min(budgets, key=lambda each: each.monthly_usd or 0, default=spec.budget)
    staying = [each for each in (*spec.collaborators, spec.owner) if each in later.collaborators]
    members = [each for each in spec.members if each in later.members]
    tightened = {
        "owner": (later.owner, "transferred"),
        "collaborators": (staying, "collaborators changed"),
        "private": (spec.private or later.private, "private"),
        "model": (spec.model and later.model, "kept from the model"),
        "autonomy": (spec.autonomy.model_copy(update=levels), "autonomy tightened"),
        "budget": (budget, "budget lowered"),
        "members": (members, "members removed"),
        "readable": ([each for each in spec.readable if each in later.readable], "less is readable"),
        "alerts": (later.alerts, "where its alarms go"),
    }
    changed = {name: value for name, (value, _) in tightened.items() if value != getattr(spec, name)}
    if "owner" in changed:
        # Set apart from the rest, since handing the goal over again would revoke the new owner's credentials.
        handed_over = spec.model_copy(update={"owner": later.owner})
        workflow.sqlmodel_update(workflow_edits.columns_for(tx, handed_over))
        workflow_edits.seat(tx, workflow)
        workflow_edits.brief(tx, workflow)
    if changed:
        workflow_edits.revise(tx, workflow, spec.model_copy(update=changed), Author.OPERATOR, None)
    yield from (tightened[name][1] for name in changed)


def _mailboxes(tx: Session, mailboxes: list[Mailbox]) -> Iterator[str]:
    for later in mailboxes:
        mailbox = tx.get(Mailbox, later.user_id)
        if mailbox and mailbox.secret == later.secret and mailbox.edition < later.edition:
            mailbox.sqlmodel_update(later.model_dump())
            name = people.person(tx, later.user_id).name or later.user_id
            yield f"{name}: email {'address changed' if later.address else 'turned off'}"


def _digests(tx: Session, digests: dict[str, Digest]) -> Iterator[str]:
    goals = set(tx.exec(select(Workflow.id)))
    for digest in tx.exec(select(Digest)).all():
        later = digests.get(digest.channel)
        if later and (not later.workflow_ids or set(later.workflow_ids) >= set(digest.workflow_ids or goals)):
            continue
        if left := [id for id in digest.workflow_ids or goals if later and id in later.workflow_ids]:
            digest.workflow_ids = left
        else:
            tx.delete(digest)
        yield f"the digest for {digest.channel}: {'narrowed' if left else 'ended'}"


def _absences(tx: Session, later: list[Absence]) -> Iterator[str]:
    """Ends the absences that have ended since, and keeps the later terms of the others."""
    terms = {each.user_id: each for each in later}
    for absence in tx.exec(stand_ins.UNDER_WAY).all():
        if absence.user_id not in terms:
            absences.come_back(tx, absence.user_id)
            yield f"{people.name_of(tx, absence.user_id)}: back"
    for each in later:
        with suppress(Refusal):
            who, until = people.person(tx, each.user_id), each.until or clock.now()
            absences.go_away(tx, who, each.stand_in, until, spending=each.spending, private=each.private)


def _identity(workflow: Workflow) -> Identity:
    return workflow.id, workflow.created_at
