"""What Pulse's own use of the model costs, and the caps on that. Days and months are UTC's."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlmodel import Session, col, func, select

from bot.config.prices import DEAREST, known_price
from bot.lib import clock, phrases
from bot.lib.numbers import tidy
from bot.messages import outbox
from bot.messages.views import Say
from storage.queries import first, insert
from storage.tables import ModelState, Spend, Workflow

CACHE_WRITE = 1.25
WARNED_AT = 0.8
_IN_USE = col(Workflow.archived_at).is_(None)


@dataclass(frozen=True)
class Tokens:
    input: int
    cache_written: int
    cache_read: int
    output: int

    @property
    def total(self) -> int:
        return self.input + self.cache_written + self.cache_read + self.output

    def cost(self, model: str, own_price: Sequence[float] | None = None) -> float:
        price = known_price(model, own_price, self.total - self.output) or DEAREST
        fresh = (self.input + CACHE_WRITE * self.cache_written) * price.input
        return (fresh + self.cache_read * price.cache_read + self.output * price.output) / 1e6


def spent(tx: Session, since: date, workflow: Workflow | None = None) -> float:
    one_goal = [Spend.workflow_id == workflow.id] if workflow else []
    return tidy(tx.exec(select(func.sum(Spend.usd)).where(Spend.day >= since, *one_goal)).one() or 0)


def today() -> date:
    return clock.today("UTC")


def this_month() -> date:
    return today().replace(day=1)


def cap_reached(tx: Session, workflow: Workflow, state: ModelState) -> str | None:
    return next((cap.used_up for cap in _caps(tx, workflow, state) if cap.is_reached), None)


def charge(tx: Session, workflow: Workflow, state: ModelState, tokens: Tokens) -> None:
    before = _caps(tx, workflow, state)
    row = first(tx, select(Spend).where(Spend.workflow_id == workflow.id, Spend.day == today()))
    row = row or insert(tx, Spend(workflow_id=workflow.id, day=today()))
    row.usd += tokens.cost(state.name, state.price)
    row.requests += 1
    _tell_what_is_crossed(tx, zip(before, _caps(tx, workflow, state), strict=True))


def caps_are_set(tx: Session, before: ModelState | None, state: ModelState) -> None:
    """Tells of the thresholds that new caps cross, since lowering a cap does so just as spending does."""
    monthly, daily = (before.monthly_usd, before.goal_daily_usd) if before else (math.inf, math.inf)
    month = _month(tx, state)
    changes = [(replace(month, limit=monthly), month)]
    dear_today = Spend.day == today(), Spend.usd >= WARNED_AT * state.goal_daily_usd
    for workflow in tx.exec(select(Workflow).join(Spend).where(*dear_today, _IN_USE)).all():
        day = _day(tx, workflow, state)
        changes.append((replace(day, limit=daily), day))
    _tell_what_is_crossed(tx, changes)


@dataclass(frozen=True)
class _Cap:
    setting: str
    period: str
    limit: float
    spent: float
    used_up: str
    # None for the cap that all goals share.
    owner: str | None

    @property
    def is_near(self) -> bool:
        return self.spent >= tidy(WARNED_AT * self.limit)

    @property
    def is_reached(self) -> bool:
        return self.spent >= self.limit


def _tell_what_is_crossed(tx: Session, changes: Iterable[tuple[_Cap, _Cap]]) -> None:
    """Tells of each threshold that lies between a cap before and after. Give the month's cap first."""
    for was, cap in changes:
        if cap.is_near and not was.is_near:
            allowed = f"the {_dollars(cap.limit)} that {cap.setting} allows"
            warning = f"The model has cost ${cap.spent:.2f} {cap.period}, of {allowed}."
            outbox.tell_admins(tx, Say(text=warning))
        if cap.is_reached and not was.is_reached:
            for owner in [cap.owner] if cap.owner else _every_owner(tx):
                outbox.tell(tx, owner, Say(text=f"{cap.used_up} Alarms, cards and commands go on."))
        if cap.is_reached and not cap.owner:
            # With the month's money gone, the day's is no news.
            return


def _caps(tx: Session, workflow: Workflow, state: ModelState) -> tuple[_Cap, _Cap]:
    return _month(tx, state), _day(tx, workflow, state)


def _month(tx: Session, state: ModelState) -> _Cap:
    return _Cap(
        setting="PULSE_MONTHLY_USD",
        period="this month",
        limit=state.monthly_usd,
        spent=spent(tx, this_month()),
        used_up=(
            f"I have used this month’s {_dollars(state.monthly_usd)} for the model, "
            "so I go by rules alone until the month ends."
        ),
        owner=None,
    )


def _day(tx: Session, workflow: Workflow, state: ModelState) -> _Cap:
    return _Cap(
        setting="PULSE_GOAL_DAILY_USD",
        period=f"today on {workflow.name}",
        limit=state.goal_daily_usd,
        spent=spent(tx, today(), workflow),
        used_up=(
            f"I have used today’s {_dollars(state.goal_daily_usd)} for the model on {workflow.name}, "
            "so I go by rules alone until midnight UTC."
        ),
        owner=workflow.on_duty,
    )


def _dollars(limit: float) -> str:
    return phrases.amount(limit, "$")


def _every_owner(tx: Session) -> list[str]:
    return list(tx.exec(select(func.coalesce(Workflow.stand_in, Workflow.owner)).where(_IN_USE).distinct()))
