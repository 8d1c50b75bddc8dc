"""A digest, daily or weekly, for a channel or by email: one row a goal, those that need someone first."""

import calendar
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from typing import NamedTuple

from sqlmodel import Session, col, select

from bot.actions.refresh import up_to_date
from bot.decisions.cards import open_decisions
from bot.lib import clock, phrases
from bot.messages import mailboxes, outbox
from bot.messages.outbox import Address
from bot.messages.views import DigestPage, Say
from bot.metrics.status.assessment import assessment_of, dissent
from bot.metrics.status.sentence import label
from bot.policy import shared_goals
from bot.workflows.queries import by_urgency, seen_by, spec_of
from pulse.errors import PERSON, NotFound, Refusal
from storage.queries import first, insert
from storage.tables import Digest, Person, Status, Via, Workflow

USUAL_TIME = time(9)
MONDAY = 0
FOLDED_PAST = 20
ROWS_A_PAGE = 20
ROWS_A_WEEKLY_PAGE = 12
CARDS_A_PAGE = 7
CARDS_A_GOAL = 3
# Slack has an unpublished limit, of about 11,000 characters, on all the blocks of a message.
FOLDED_A_PAGE = 100


class Rhythm(NamedTuple):
    is_weekly: bool
    weekday: int | None = None


def in_channel(tx: Session, channel: str) -> Digest | None:
    return first(tx, select(Digest).where(Digest.channel == channel))


def schedule(
    tx: Session,
    channel: str,
    at: time | None,
    goals: Sequence[Workflow] | None,
    by: Person,
    rhythm: Rhythm | None = None,
) -> Digest:
    """Sets a digest. None leaves its time, goals or rhythm as they are, and an empty list means every goal.

    With the person's own id for a channel, it goes to them by email.
    """
    if private := next((goal for goal in goals or () if goal.private), None):
        raise Refusal(f"{private.name} is private, so it appears in no digest; leave it out.")
    digest = in_channel(tx, channel) or Digest(
        channel=channel,
        by_email=channel == by.id,
        at=USUAL_TIME,
        timezone=by.timezone,
        workflow_ids=[],
        due_at=clock.now(),
    )
    if at is not None:
        digest.at, digest.timezone = at, by.timezone
    if goals is not None:
        digest.workflow_ids, digest.told_empty = [goal.id for goal in goals], False
    if rhythm is not None:
        stated = (each for each in (rhythm.weekday, digest.weekday, MONDAY) if each is not None)
        digest.weekday = next(stated) if rhythm.is_weekly else None
    plan_next(digest)
    return insert(tx, digest)


def plan_next(digest: Digest) -> None:
    digest.due_at = clock.next_daily(digest.at, digest.timezone, digest.sent_on, digest.weekday)


def times(digest: Digest) -> str:
    day = "day" if digest.weekday is None else calendar.day_name[digest.weekday]
    return f"{day} at {digest.at:%H:%M} ({digest.timezone})"


def next_review(tx: Session, goal: Workflow) -> datetime | None:
    """When a weekly review next shows the goal."""
    weekly = tx.exec(select(Digest).where(col(Digest.weekday).is_not(None))).all() if not goal.private else ()

    def shows(digest: Digest) -> bool:
        named = (tx.get_one(Workflow, each) for each in digest.workflow_ids)
        return not digest.workflow_ids or any(
            each is goal or goal.slug in spec_of(each).members for each in named
        )

    return min((each.due_at for each in weekly if shows(each)), default=None)


def scope(tx: Session, digest: Digest) -> str:
    """Which goals it covers, in words that a channel may read."""
    goals = [tx.get_one(Workflow, each) for each in digest.workflow_ids]
    names = [
        goal.name + " (archived, so left out)" * bool(goal.archived_at) for goal in goals if not goal.private
    ]
    if private := len(goals) - len(names):
        names.append(f"{phrases.counted(private, 'private goal')} (left out)")
    return phrases.listed(names) or "every goal that is not private"


def why_empty(digest: Digest | None) -> str:
    """Says why a digest has no goal to show, and how to mend that."""
    if digest is None or not digest.workflow_ids:
        mend = "`/pulse new` makes one, and `/pulse unarchive` brings one back"
        return f"A digest leaves out private and archived goals, and there is no other; {mend}."
    return f"The digest’s goals are all archived or private. {_how_to_choose(digest)}"


def cancel(tx: Session, channel: str) -> None:
    if not (digest := in_channel(tx, channel)):
        raise NotFound("This channel has no digest; `digest here` starts one.")
    tx.delete(digest)


def send_due(tx: Session, digest_id: int) -> None:
    digest = tx.get(Digest, digest_id)
    if digest and digest.due_at <= clock.now():
        digest.sent_on = clock.today(digest.timezone)
        plan_next(digest)
        if not send(tx, digest.channel, by_email=digest.by_email) and not digest.told_empty:
            digest.told_empty = True
            _tell_of_stop(tx, digest, why_empty(digest))


def before_purge(tx: Session, workflow: Workflow) -> None:
    """Tells of each digest that ends with this goal, without naming the goal."""
    for digest in tx.exec(select(Digest)).all():
        if digest.workflow_ids == [workflow.id]:
            _tell_of_stop(tx, digest, f"Its only goal has been erased. {_how_to_choose(digest)}")


def send(tx: Session, channel: str, *, by_email: bool = False) -> bool:
    """Posts or mails the digest now. False if there is no goal to show."""
    digest = in_channel(tx, channel)
    named = [col(Workflow.id).in_(digest.workflow_ids)] if digest and digest.workflow_ids else []
    behind = (col(Workflow.alarms_due_at) <= clock.now()) | (col(Workflow.status_due_at) <= clock.now())
    for goal in tx.exec(seen_by(None).where(*named, behind)).all():
        up_to_date(tx, goal)
    goals = tx.exec(by_urgency(seen_by(None).where(*named))).all()
    if not goals:
        return False
    if digest:
        digest.told_empty = False
    pages = list(_pages(tx, _families(tx, goals), weekly=bool(digest and digest.weekday is not None)))
    if by_email:
        mailboxes.send(tx, channel, _joined(pages))
    else:
        for part, page in enumerate(pages, 1):
            page.part, page.parts = part, len(pages)
            outbox.post(tx, page, Address(Via.CHANNEL, channel=channel))
    return True


def is_quiet(goal: Workflow) -> bool:
    return _is_labelled_well(goal) and not (_trouble(goal) or goal.open_decisions)


def tally(goals: Sequence[Workflow]) -> str:
    waiting = sum(goal.open_decisions for goal in goals if not goal.paused_at)
    states = Counter((_is_labelled_well(goal) and _trouble(goal)) or label(goal) for goal in goals)
    parts = [f"{how_many} {state}" for state, how_many in states.items()]
    return " · ".join([f"{phrases.counted(waiting, 'decision')} waiting"] * bool(waiting) + parts)


def _is_labelled_well(goal: Workflow) -> bool:
    watched = not (goal.paused_at or goal.archived_at)
    if assessment_of(goal).metric is None:
        return watched and not goal.open_alarms
    return watched and goal.status is Status.ON_TRACK


def _trouble(goal: Workflow) -> str | None:
    """What may be wrong with a goal whatever its status."""
    if goal.open_alarms:
        return "with an alarm"
    if goal.untold_failures:
        return "with a recent problem"
    if assessment_of(goal).has_odd_number or dissent(goal):
        return "in doubt"
    if goal.held_at:
        return "on hold"
    return "with a paused job" if goal.paused_routes else None


def _how_to_choose(digest: Digest) -> str:
    word, where = ("email digest", "") if digest.by_email else ("digest here", " in its channel")
    return f"Say `/pulse {word} GOAL…` or `/pulse {word} all`{where}."


def _tell_of_stop(tx: Session, digest: Digest, why: str) -> None:
    if digest.by_email:
        outbox.tell(tx, digest.channel, Say(text=f"Your digest by email has stopped. {why}"))
    else:
        stopped = Say(text=f"The digest in {PERSON} has stopped. {why}", people=[digest.channel])
        outbox.tell_admins(tx, stopped)


def _families(tx: Session, goals: Sequence[Workflow]) -> list[list[Workflow]]:
    """Each goal with its members, by the most urgent among them. A member of several stands under one."""
    # Reading each goal's settings would take longer than all the rest.
    below = {goal.id: shared_goals.all_members(tx, goal) for goal in goals if '"members":["' in goal.spec}
    placed: set[int] = set()
    families = []
    for goal in sorted(goals, key=lambda each: -len(below.get(each.id, ()))):
        if goal.id not in placed:
            families.append(
                [goal, *(up_to_date(tx, each) for each in below.get(goal.id, ()) if each.id not in placed)]
            )
            placed.update(each.id for each in families[-1])
    return sorted(
        families, key=lambda family: (min(each.urgency for each in family), family[0].name, family[0].id)
    )


def _pages(tx: Session, families: Sequence[Sequence[Workflow]], *, weekly: bool) -> Iterator[DigestPage]:
    folding = not weekly and sum(map(len, families)) > FOLDED_PAST
    room = ROWS_A_WEEKLY_PAGE if weekly else ROWS_A_PAGE
    rows = [
        (goal, goal is not family[0], folding and all(map(is_quiet, family)))
        for family in families
        for goal in family
    ]
    page = DigestPage(at=clock.now(), goals=[], decisions=[], weekly=weekly)
    for goal, is_member, folded in sorted(rows, key=lambda row: row[2]):
        asked = open_decisions(tx, goal)[:CARDS_A_GOAL] if goal.open_decisions and not goal.paused_at else []
        crowded = len(page.goals) >= room or len(page.decisions) + len(asked) > CARDS_A_PAGE
        if len(page.folded) >= FOLDED_A_PAGE or (crowded and not folded):
            yield page
            page = DigestPage(at=page.at, goals=[], decisions=[], weekly=weekly)
        (page.folded if folded else page.goals).append(goal.id)
        page.members += [goal.id] * (is_member and not folded)
        page.decisions += [decision.id for decision in asked]
    yield page


def _joined(pages: Sequence[DigestPage]) -> DigestPage:
    return DigestPage(
        at=pages[0].at,
        goals=[goal for page in pages for goal in page.goals],
        decisions=[decision for page in pages for decision in page.decisions],
        folded=[goal for page in pages for goal in page.folded],
        members=[goal for page in pages for goal in page.members],
        weekly=pages[0].weekly,
    )
