"""Whether there is a model to ask. Where there is none, code carries on alone."""

from sqlmodel import Session, col, delete, select, update

from bot import clock
from bot.agent.meter import cap_reached
from bot.goals.lookup import spec_of
from bot.settings import Settings
from storage.queries import first
from storage.tables import Conversation, ModelState, Workflow

NO_KEY = (
    "With ANTHROPIC_API_KEY set, I could talk this through, check the goal daily and recommend what to do."
)


def arrive(tx: Session, settings: Settings) -> None:
    """At start-up. No other server has this store, so any lease is a dead one's."""
    tx.exec(delete(ModelState))
    if settings.anthropic_api_key:
        daily, monthly = settings.pulse_goal_daily_usd, settings.pulse_monthly_usd
        tx.add(ModelState(name=settings.pulse_model, goal_daily_usd=daily, monthly_usd=monthly))
    waiting = update(Conversation).where(col(Conversation.due_at).is_not(None))
    tx.exec(waiting.values(leased_until=None, failures=0, due_at=clock.now()))


def model_state(tx: Session) -> ModelState | None:
    return first(tx, select(ModelState))


def why_no_model(tx: Session, workflow: Workflow) -> str | None:
    if not (state := model_state(tx)):
        return NO_KEY
    if not spec_of(workflow).model or workflow.archived_at:
        return "This goal is kept from the model, by `model: off` in its workflow.yml."
    return cap_reached(tx, workflow, state)


def has_model(tx: Session, workflow: Workflow) -> bool:
    """Though it may be down, in which case a turn waits for it."""
    return why_no_model(tx, workflow) is None


def is_thinking(tx: Session, workflow: Workflow) -> bool:
    state = model_state(tx)
    return state is not None and state.down_since is None and has_model(tx, workflow)
