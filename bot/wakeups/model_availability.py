"""Whether there is a model to ask. Where there is none, code carries on alone."""

from datetime import datetime

from sqlmodel import Session, col, delete, select

from bot.config.settings import Settings
from bot.lib import clock
from bot.messages import outbox
from bot.messages.views import Say
from bot.wakeups.meter import cap_reached, caps_are_set, today
from bot.wakeups.model_calls import Down, Refused
from bot.workflows.queries import spec_of
from storage import leases
from storage.queries import first
from storage.signals import signal
from storage.tables import Conversation, ModelState, Turn, Wakeup, Workflow

TURNS = "turns"
NO_KEY = (
    "With ANTHROPIC_API_KEY set, I could talk this through, check the goal daily and recommend what to do."
)
# A conversation in which a person waits is dated this far back, which puts it ahead of all scheduled work.
HEAD_START = 365 * clock.DAY


def arrive(tx: Session, settings: Settings) -> None:
    """At start-up. A turn that another replica is taking stays its own; any other was cut off."""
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
    elsewhere = {int(key) for key in tx.exec(leases.keys_taken(TURNS))}
    due = select(Conversation).where(col(Conversation.due_at).is_not(None))
    for conversation in tx.exec(due.where(col(Conversation.id).not_in(elsewhere))).all():
        conversation.leased_until, conversation.failures = None, 0
        make_due(tx, conversation)


def take_back(tx: Session, conversation_id: int) -> None:
    """From a replica that will not finish its turn, so that the next goes on from where it stood."""
    conversation = tx.get(Conversation, conversation_id)
    if conversation and conversation.leased_until:
        conversation.leased_until = None
        make_due(tx, conversation)


def make_due(tx: Session, conversation: Conversation) -> None:
    """While a turn holds the lease there is nothing to do: its end looks for what is waiting."""
    if conversation.leased_until is None:
        conversation.due_at = _place_in_line(tx, conversation)
        signal(tx, TURNS)


def person_waits(tx: Session, conversation: Conversation) -> bool:
    unanswered = select(Wakeup.id).outerjoin(Turn).where(col(Turn.ended_at).is_(None))
    theirs = unanswered.where(Wakeup.conversation_id == conversation.id, col(Wakeup.person).is_not(None))
    return first(tx, theirs) is not None


def went_down(tx: Session, trouble: Down) -> None:
    """Admins hear of each cause that will not pass by itself, once."""
    if not (state := model_state(tx)):
        return
    state.down_since = state.down_since or clock.now()
    if trouble.needs_an_admin and state.mend != str(trouble):
        state.mend = str(trouble)
        outbox.tell_admins(tx, Say(text=f"{trouble} Until then I go by rules alone."))


def was_refused(tx: Session, refusal: Refused) -> None:
    """Admins hear once a day that a turn was lost to a request which no retry mends."""
    if (state := model_state(tx)) and state.refused_on != today():
        state.refused_on = today()
        outbox.tell_admins(
            tx, Say(text=f"{refusal} I gave that turn up. If this goes on, check PULSE_MODEL.")
        )


def answered(tx: Session) -> None:
    """If the model was down, every conversation that waited for it goes on now."""
    if not (state := model_state(tx)) or not state.down_since:
        return
    state.down_since = state.mend = None
    resting = select(Conversation).where(col(Conversation.due_at).is_not(None), Conversation.failures > 0)
    for conversation in tx.exec(resting).all():
        make_due(tx, conversation)


def model_state(tx: Session) -> ModelState | None:
    return first(tx, select(ModelState))


def why_no_model(tx: Session, workflow: Workflow) -> str | None:
    if not (state := model_state(tx)):
        return NO_KEY
    if workflow.archived_at:
        return "This goal is archived."
    if not spec_of(workflow).model:
        return "This goal is kept from the model, by `model: off` in its workflow.yml."
    return cap_reached(tx, workflow, state)


def has_model(tx: Session, workflow: Workflow) -> bool:
    """Though it may be down, in which case a turn waits for it."""
    return why_no_model(tx, workflow) is None


def is_thinking(tx: Session, workflow: Workflow) -> bool:
    state = model_state(tx)
    return state is not None and state.down_since is None and has_model(tx, workflow)


def _place_in_line(tx: Session, conversation: Conversation) -> datetime:
    return clock.now() - HEAD_START if person_waits(tx, conversation) else clock.now()
