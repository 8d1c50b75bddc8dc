"""Recovers from a clock that ran ahead and was put right.

A clock that leaps ahead looks like downtime, and whatever is stored meanwhile is dated in the future.
Left so, it would put off every alarm, message and scheduled run until that future came.
"""

from datetime import datetime, timedelta

from sqlalchemy import Column, bindparam
from sqlmodel import Session, col, delete, func, select, update
from sqlmodel.sql.sqltypes import UTCDateTime

from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.views import Say
from bot.policy import schedules
from bot.reports import digest
from bot.wakeups import agent_queue
from bot.workflows import uptime
from bot.workflows.queries import active, look_again, spec_of
from storage.copy_rows import lasting_tables
from storage.queries import first, for_each, rows
from storage.tables import Digest, Launch, LaunchState, Outage, Person, Reading, Workflow

# Times that a person or a workflow chose, by a clock of their own.
CHOSEN = {
    "decision.expires_at",
    "decision.default_at",
    "workflow.paused_until",
    "reading.at",
    "absence.until",
}


def come_back(tx: Session) -> None:
    """Accounts for any time in which this server did not run, or in which its clock was changed."""
    _follow_the_clock(tx)
    uptime.come_back(tx)


def sign(tx: Session) -> None:
    """Notes that Pulse is running."""
    _follow_the_clock(tx)
    uptime.sign_running(tx)


def _follow_the_clock(tx: Session) -> None:
    if not (behind := uptime.clock_is_behind_by(tx)):
        return
    if _had_leapt_ahead(tx, clock.now() + behind):
        _move_back(tx, behind)
        _plan_afresh(tx)
        news = (
            f"This machine’s clock was {phrases.span(behind)} ahead, and has been put right. "
            "Disregard any downtime or passed date that I reported meanwhile. "
            "Questions may have expired, pauses ended and scheduled runs started early."
        )
        uptime.tell_everyone(tx, news, news)
    elif uptime.is_news_that_the_clock_is_behind(tx):
        warning = (
            f"This machine’s clock is {phrases.span(behind)} behind what I have on record, so alarms, daily "
            "messages and scheduled runs will be that late. Correct the clock."
        )
        outbox.tell_admins(tx, Say(text=warning))


def _had_leapt_ahead(tx: Session, last_sign: datetime) -> bool:
    """Whether the clock lately leapt over the present. If not, it may be now that it is wrong."""
    now = clock.now()
    over_now = Outage.began_at <= now + clock.SKEW, Outage.ended_at > now, ~col(Outage.deaf)
    landed = first(tx, select(Outage.ended_at).where(*over_now).order_by(col(Outage.ended_at)))
    # A store that was made under the wrong clock has no outage to show for it.
    landed = landed or tx.exec(select(func.min(Workflow.created_at))).one() or last_sign
    return now < landed and last_sign - landed <= uptime.PROVEN_AFTER


def _move_back(tx: Session, by: timedelta) -> None:
    """Moves every time that lies in the future. It walks the tables, so a new column needs nothing here."""
    now = clock.now()
    tx.exec(delete(Launch).where(col(Launch.state) == LaunchState.SKIPPED, col(Launch.at) > now))
    for workflow in tx.exec(select(Workflow).where(col(Workflow.paused_at) > now)).all():
        workflow.paused_until = workflow.paused_until and workflow.paused_until - by
    _redate_readings(tx, by)
    for table in lasting_tables():
        for column in table.columns:
            if isinstance(column.type, UTCDateTime) and str(column) not in CHOSEN:
                _move_column(tx, column, by)
    tx.expire_all()
    for outage in tx.exec(select(Outage)).all():
        if outage.ended_at - outage.began_at < uptime.SHORTEST_OUTAGE:
            tx.delete(outage)


def _move_column(tx: Session, column: Column[datetime], by: timedelta) -> None:
    keys = {f"key_{each.name}": each for each in column.table.primary_key}
    ahead = rows(
        tx, column.table.select().with_only_columns(column, *keys.values()).where(column > clock.now())
    )
    moving = column.table.update().where(*(each == bindparam(name) for name, each in keys.items()))
    for_each(tx, moving, [dict(zip(keys, row, strict=True)) | {column.name: at - by} for at, *row in ahead])


def _redate_readings(tx: Session, by: timedelta) -> None:
    """Moves back the readings that gave no time of their own, and so were given Pulse's."""
    ahead = Reading.received_at > clock.now(), Reading.at > clock.now() + clock.SKEW
    for reading, workflow in tx.exec(select(Reading, Workflow).join(Workflow).where(*ahead)).all():
        reading.at -= by
        reading.day = clock.day_of(reading.at, workflow.timezone)


def _plan_afresh(tx: Session) -> None:
    """Plans daily and scheduled work again. It is due by the calendar, so it cannot simply be moved."""
    for workflow in tx.exec(active()).all():
        yesterday = clock.today(workflow.timezone) - clock.DAY
        workflow.checked_on = workflow.checked_on and min(workflow.checked_on, yesterday)
        workflow.agent_checked_on = workflow.next_run_at = workflow.verdict = None
        workflow.daily_due_at = clock.next_daily(spec_of(workflow).check_at, workflow.timezone, None)
        agent_queue.plan_check(workflow)
        schedules.plan_ahead(workflow)
        look_again(tx, workflow)
    for each in tx.exec(select(Digest)).all():
        each.sent_on = None
        digest.plan_next(each)
    tx.exec(update(Person).values(joined_daily_on=None))
