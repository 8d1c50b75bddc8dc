"""The daily digest, for a channel or by email: one row a goal, those that need someone first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import time

from sqlmodel import Session, col, select

from bot import clock, outbox, phrases
from bot.decisions.cards import open_decisions
from bot.errors import NotFound, Refusal
from bot.goals.lookup import by_urgency, seen_by
from bot.mail import mailboxes
from bot.outbox import Address
from bot.shows import DigestPage
from bot.status.sentence import label
from bot.status.standing import dissent
from bot.watch import up_to_date
from storage.queries import first, insert
from storage.tables import Digest, Person, Status, Via, Workflow

USUAL_TIME = time(9)
FOLDED_PAST = 20
ROWS_A_PAGE = 20
CARDS_A_PAGE = 7
CARDS_A_GOAL = 3
# Slack has an unpublished limit, of about 11,000 characters, on all the blocks of a message.
FOLDED_A_PAGE = 100


def in_channel(tx: Session, channel: str) -> Digest | None:
    return first(tx, select(Digest).where(Digest.channel == channel))


def schedule(tx: Session, channel: str, at: time | None, goals: Sequence[Workflow], by: Person) -> Digest:
    """With the person's own id for a channel, it goes to them by email."""
    if private := next((goal for goal in goals if goal.private), None):
        raise Refusal(f"{private.name} is private, so it appears in no digest; leave it out.")
    before = in_channel(tx, channel)
    at, sent_on = at or (before.at if before else USUAL_TIME), before.sent_on if before else None
    digest = Digest(
        channel=channel,
        by_email=channel == by.id,
        at=at,
        timezone=by.timezone,
        workflow_ids=[goal.id for goal in goals],
        sent_on=sent_on,
        due_at=clock.next_daily(at, by.timezone, sent_on),
    )
    return before.sqlmodel_update(digest.model_dump(exclude={"id"})) if before else insert(tx, digest)


def cancel(tx: Session, channel: str) -> None:
    if not (digest := in_channel(tx, channel)):
        raise NotFound("This channel has no digest; `digest here` starts one.")
    tx.delete(digest)


def send_due(tx: Session, digest_id: int) -> None:
    digest = tx.get(Digest, digest_id)
    if digest and digest.due_at <= clock.now():
        digest.sent_on = clock.today(digest.timezone)
        digest.due_at = clock.next_daily(digest.at, digest.timezone, digest.sent_on)
        send(tx, digest.channel, by_email=digest.by_email)


def send(tx: Session, channel: str, *, by_email: bool = False) -> bool:
    """False if there is no goal to show."""
    digest = in_channel(tx, channel)
    named = [col(Workflow.id).in_(digest.workflow_ids)] if digest and digest.workflow_ids else []
    behind = (col(Workflow.watch_at) <= clock.now()) | (col(Workflow.judge_at) <= clock.now())
    for goal in tx.exec(seen_by(None).where(*named, behind)).all():
        up_to_date(tx, goal)
    goals = tx.exec(by_urgency(seen_by(None).where(*named))).all()
    if not goals:
        return False
    pages = list(_pages(tx, goals))
    if by_email:
        mailboxes.send(tx, channel, _joined(pages))
    else:
        for page in pages:
            outbox.post(tx, page, Address(Via.CHANNEL, channel=channel))
    return True


def is_quiet(goal: Workflow) -> bool:
    well = goal.status is Status.ON_TRACK or label(goal) == "being watched"
    return well and not (
        goal.open_alarms or goal.open_decisions or goal.paused_at or goal.held_at or dissent(goal)
    )


def tally(goals: Sequence[Workflow]) -> str:
    waiting = sum(goal.open_decisions for goal in goals if not goal.paused_at)
    parts = [f"{how_many} {status}" for status, how_many in Counter(map(label, goals)).items()]
    return " · ".join([f"{phrases.counted(waiting, 'decision')} waiting"] * bool(waiting) + parts)


def _pages(tx: Session, goals: Sequence[Workflow]) -> Iterator[DigestPage]:
    folding = len(goals) > FOLDED_PAST
    page = DigestPage(at=clock.now(), goals=[], decisions=[], tally=tally(goals))
    for goal in sorted(goals, key=lambda goal: folding and is_quiet(goal)):
        asked = open_decisions(tx, goal)[:CARDS_A_GOAL] if goal.open_decisions and not goal.paused_at else []
        folded = folding and is_quiet(goal)
        crowded = len(page.goals) >= ROWS_A_PAGE or len(page.decisions) + len(asked) > CARDS_A_PAGE
        if len(page.folded) >= FOLDED_A_PAGE or (crowded and not folded):
            yield page
            page = DigestPage(at=page.at, goals=[], decisions=[])
        (page.folded if folded else page.goals).append(goal.id)
        page.decisions += [decision.id for decision in asked]
    yield page


def _joined(pages: Sequence[DigestPage]) -> DigestPage:
    return DigestPage(
        at=pages[0].at,
        tally=pages[0].tally,
        goals=[goal for page in pages for goal in page.goals],
        decisions=[decision for page in pages for decision in page.decisions],
        folded=[goal for page in pages for goal in page.folded],
    )
