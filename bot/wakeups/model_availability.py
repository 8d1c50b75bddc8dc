"""Whether there is a model to ask. Where there is none, code carries on alone."""

from sqlmodel import Session, col, delete, select, update

from bot.config.settings import Settings
from bot.lib import clock
from bot.messages import outbox
from bot.messages.views import Say
from bot.wakeups.meter import cap_reached, caps_are_set, today
from bot.wakeups.model_calls import Down, Refused
from bot.workflows.queries import spec_of
from storage.queries import first
from storage.tables import Conversation, ModelState, Turn, Wakeup, Workflow

NO_KEY = (
    "With ANTHROPIC_API_KEY set, I could talk this through, check the goal daily and recommend what to do."
)
_STATE = select(ModelState)


def arrive(tx: Session, settings: Settings) -> None:
    """Records at start-up which model there is, and ends any wait for it, as its settings may be mended."""
    before = model_state(tx)
    tx.exec(delete(ModelState))
    if settings.anthropic_api_key:
        daily, monthly = settings.pulse_goal_daily_usd, settings.pulse_monthly_usd
        state = ModelState(
            name=settings.pulse_model,
            price=settings.pulse_model_price,
            goal_daily_usd=daily,
            monthly_usd=monthly,
        )
        tx.add(state)
        caps_are_set(tx, before, state)
    unfinished = update(Conversation).where(col(Conversation.due_at).is_not(None))
    tx.exec(unfinished.values(due_at=clock.now(), failures=0))


def make_due(tx: Session, conversation: Conversation) -> None:
    """Puts a conversation in the queue of turns. One that is due already keeps its place."""
    unanswered = select(Wakeup.id).outerjoin(Turn).where(col(Turn.ended_at).is_(None))
    from_people = unanswered.where(Wakeup.conversation_id == conversation.id, col(Wakeup.person).is_not(None))
    conversation.priority = int(first(tx, from_people) is not None)
    conversation.due_at = min(conversation.due_at or clock.now(), clock.now())


def went_down(tx: Session, trouble: Down) -> None:
    """Records an outage. Admins hear once of each cause that will not pass by itself."""
    if not (state := model_state(tx)):
        return
    state.down_since = state.down_since or clock.now()
    if trouble.needs_an_admin and state.mend != str(trouble):
        state.mend = str(trouble)
        outbox.tell_admins(tx, Say(text=f"{trouble} Until then I go by rules alone."))


def was_refused(tx: Session, refusal: Refused) -> None:
    """Tells the admins, once a day, that a turn was lost to a request which no retry mends."""
    if (state := model_state(tx)) and state.refused_on != today():
        state.refused_on = today()
        warning = f"{refusal} I gave that turn up. If this goes on, check PULSE_MODEL."
        outbox.tell_admins(tx, Say(text=warning))


def answered(tx: Session) -> None:
    """Records that the model is up. Every conversation that waited for it goes on now."""
    if not (state := model_state(tx)) or not state.down_since:
        return
    state.down_since = state.mend = None
    resting = select(Conversation).where(col(Conversation.due_at).is_not(None), Conversation.failures > 0)
    for conversation in tx.exec(resting).all():
        make_due(tx, conversation)


def model_state(tx: Session) -> ModelState | None:
    return tx.exec(_STATE).first()


def why_no_model(tx: Session, workflow: Workflow) -> str | None:
    if not (state := model_state(tx)):
        return NO_KEY
    if workflow.archived_at:
        return "This goal is archived."
    if not spec_of(workflow).model:
        return "This goal is kept from the model, by `model: off` in its workflow.yml."
    return cap_reached(tx, workflow, state)


def has_model(tx: Session, workflow: Workflow) -> bool:
    """Whether the goal may use a model. That may be down, in which case a turn waits for it."""
    return why_no_model(tx, workflow) is None


def is_thinking(tx: Session, workflow: Workflow) -> bool:
    state = model_state(tx)
    return state is not None and state.down_since is None and has_model(tx, workflow)
