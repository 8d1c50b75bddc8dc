"""What Pulse's own use of the model costs, and the caps on that. Days and months are UTC's."""

from dataclasses import dataclass
from datetime import date

from sqlmodel import Session, col, func, select

from bot import clock, outbox
from bot.shows import Say
from storage.queries import first, insert
from storage.tables import ModelState, Spend, Workflow

CACHE_WRITE = 1.25
WARNED_AT = 0.8


@dataclass(frozen=True)
class Price:
    """In dollars a million tokens."""

    input: float
    output: float
    cache_read: float


# Only prices that are known in full are listed. Any other model counts at the dearest.
PRICES = {
    "claude-sonnet-5-6": Price(2, 10, 0.10),
    "claude-sonnet-5-5": Price(2, 10, 0.10),
    "claude-opus-5-6": Price(4, 20, 0.20),
    "claude-opus-5-5": Price(4, 20, 0.20),
    "claude-fable-5-1": Price(10, 50, 1.00),
}
DEAREST = max(PRICES.values(), key=lambda price: price.output)


@dataclass(frozen=True)
class Tokens:
    input: int
    cache_written: int
    cache_read: int
    output: int

    @property
    def total(self) -> int:
        return self.input + self.cache_written + self.cache_read + self.output

    def cost(self, model: str) -> float:
        price = PRICES.get(model, DEAREST)
        sent = (
            self.input + CACHE_WRITE * self.cache_written
        ) * price.input + self.cache_read * price.cache_read
        return (sent + self.output * price.output) / 1e6


def spent(tx: Session, since: date, workflow: Workflow | None = None) -> float:
    one_goal = [Spend.workflow_id == workflow.id] if workflow else []
    return tx.exec(select(func.sum(Spend.usd)).where(Spend.day >= since, *one_goal)).one() or 0


def today() -> date:
    return clock.today("UTC")


def this_month() -> date:
    return today().replace(day=1)


def cap_reached(tx: Session, workflow: Workflow, state: ModelState) -> str | None:
    if spent(tx, this_month()) >= state.monthly_usd:
        return f"I have used this month’s ${state.monthly_usd:g} for the model, so until it ends I go by rules alone."
    if spent(tx, today(), workflow) >= state.goal_daily_usd:
        return f"I have used today’s ${state.goal_daily_usd:g} for the model on {workflow.name}, so until tomorrow I go by rules alone."
    return None


def charge(tx: Session, workflow: Workflow, state: ModelState, tokens: Tokens) -> None:
    """Each threshold is told as it is crossed, and so only once."""
    cost = tokens.cost(state.name)
    row = first(tx, select(Spend).where(Spend.workflow_id == workflow.id, Spend.day == today()))
    row = row or insert(tx, Spend(workflow_id=workflow.id, day=today()))
    row.usd, row.requests = row.usd + cost, row.requests + 1
    month = spent(tx, this_month())

    def crossed(total: float, threshold: float) -> bool:
        return total - cost < threshold <= total

    for total, cap, what, setting in (
        (month, state.monthly_usd, "this month", "PULSE_MONTHLY_USD"),
        (row.usd, state.goal_daily_usd, f"today on {workflow.name}", "PULSE_GOAL_DAILY_USD"),
    ):
        if crossed(total, WARNED_AT * cap):
            outbox.tell_admins(
                tx,
                Say(text=f"The model has cost ${total:.2f} {what}, of the ${cap:g} that {setting} allows."),
            )
    if capped := cap_reached(tx, workflow, state):
        everyone = tx.exec(select(Workflow.owner).where(col(Workflow.archived_at).is_(None)).distinct())
        told = (
            everyone.all()
            if crossed(month, state.monthly_usd)
            else [workflow.owner] * crossed(row.usd, state.goal_daily_usd)
        )
        for owner in told:
            outbox.tell(tx, owner, Say(text=f"{capped} Alarms, cards and commands go on."))
