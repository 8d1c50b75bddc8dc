"""A decision's card, drawn by code from the stored decision. Every copy of it is this one."""

from blocks import enclosures
from blocks.actions import Action, Form, Target
from blocks.enclosures import Enclosures
from blocks.kit import actions, button, context, link, rich
from blocks.text import Json, ago, brief, mention, spans, when
from bot.decisions.models import (
    BY_DEFAULT,
    BY_PULSE,
    LONGEST_QUESTION,
    OWN,
    Answer,
    Option,
    Recommendation,
    agreements_of,
    answer_of,
    chosen_action,
    has_enclosures,
    is_joint,
    is_pulses_to_apply,
    is_remembered,
    may_retry,
    most_needed,
    options_of,
    recommendation_of,
    takes_only_options,
)
from bot.decisions.unmasked import whole
from bot.lib.phrases import listed, trimmed
from bot.memory.focus import extension_in
from bot.messages.views import DraftText
from bot.spec.plan_diff import WARNINGS
from storage.tables import Author, Decision, DecisionState

ALONE, IN_A_LIST, IN_A_NOTE = 2_500, 300, 200
MOST_BUTTONS = 5
# Slack cuts a longer label off on a phone, and two options could then look alike.
LONGEST_ON_A_BUTTON = 40
RECOMMENDERS = {
    Author.WORKFLOW: "The workflow recommends",
    Author.BUILDER: "The Builder recommends",
    Author.RULE: "A rule suggests",
    Author.PULSE: "I recommend",
    Author.PERSON: "A collaborator asks",
}
NOT_A_PERSON = {
    BY_PULSE: "Answered by me, as you allow",
    BY_DEFAULT: "Taken by default, with no answer in time",
}


def card(
    decision: Decision,
    room: int = ALONE,
    *,
    for_requester: bool = False,
    enclosed: Enclosures | None = None,
    seats: int | None = None,
) -> list[Json]:
    """Draws a decision, already masked for its reader. Its requester gets no button to approve it.

    A copy that does not show all that is `enclosed` has no button that approves it unseen.
    """
    is_open = decision.state is DecisionState.OPEN
    words = question(decision, room if is_open else IN_A_LIST)
    if not is_open:
        return [
            rich(words + _answer_spans(answer_of(decision), room)),
            context(*_fate(decision)),
            *actions(None if for_requester else _mend(decision), draft_button(decision)),
        ]
    cut = len(decision.question) > room or len(decision.blocks or "") > IN_A_NOTE
    if recommended := recommendation_of(decision):
        words += _advice(decision, recommended, room)
        asides = (recommended.evidence, recommended.askers_why)
        cut = cut or len(recommended.why or "") > room or any(len(each or "") > IN_A_LIST for each in asides)
    shown, unseen = [], has_enclosures(decision) and enclosed is None
    if enclosed and enclosed.draft:
        left = enclosures.ROOM_ON_A_CARD - sum(len(each.get("text", "")) for each in words)
        unseen = len(enclosed.draft.text) > left
        shown = enclosures.draft_blocks(enclosed.draft, enclosures.OPENING if unseen else None)
    shown += enclosures.file_blocks(enclosed.files, "in this card’s thread") if enclosed else []
    target = Target(goal=decision.workflow_id, id=decision.id)
    if for_requester and decision.asked_because:
        declining = (each for each in options_of(decision) if not (each.action or decision.owner_only))
        buttons = [_choose(decision, each.label, "Take it back") for each in declining]
    else:
        buttons = (
            [button("Read and answer", Form.CHANGE, target, style="primary")]
            if unseen
            else _answers(decision)
        )
        buttons += [button("Edit", Form.DRAFT, target)] * bool(decision.draft_version)
        buttons += [button("Refuse", Action.REFUSE, target, style="danger")] * is_joint(decision)
    if cut and not unseen:
        buttons.append(button("Read it all", Form.CHANGE, target))
    has = _enclosed(decision) if enclosed is None else None
    return [
        rich(words),
        *shown,
        context(*_agreed(decision, seats), has, *_waiting(decision)),
        *actions(*buttons),
    ]


def _answers(decision: Decision) -> list[Json]:
    options, recommended = options_of(decision), recommendation_of(decision)
    target = Target(goal=decision.workflow_id, id=decision.id)
    if recommended and recommended.option:
        # The button names the option that it stood beside, since advice can change after it is drawn.
        accept = _choose(decision, recommended.option, "Accept", style="primary")
        return [accept, button("Change", Form.CHANGE, target)]
    room = MOST_BUTTONS - is_joint(decision) - bool(decision.draft_version)
    if len(options) > room or any(len(described(each)) > LONGEST_ON_A_BUTTON for each in options):
        label = f"Choose from {len(options)}" if len(options) > 1 else "Answer"
        return [button(label, Form.CHANGE, target, style="primary")]
    buttons = [_choose(decision, each.label, described(each)) for each in options]
    if not takes_only_options(decision):
        buttons.append(
            button("Change it" if extension_in(decision) else "Something else", Form.CHANGE, target)
        )
    return buttons


def draft_button(decision: Decision) -> Json | None:
    view = DraftText(goal=decision.workflow_id, decision=decision.id)
    return link("Read the draft", view) if decision.draft_version else None


def _enclosed(decision: Decision) -> str | None:
    parts = ["a draft"] * bool(decision.draft_version) + ["files"] * decision.has_attachments
    return f":paperclip: It has {listed(parts)}" if parts else None


def _agreed(decision: Decision, seats: int | None) -> list[str]:
    """How many must agree, and who has."""
    if not is_joint(decision):
        named = [] if decision.owner_only else list(map(mention, decision.approvers or ()))
        return [f"For {listed(named, 'or')} to answer"] * bool(named)
    so_far, needed = agreements_of(decision), most_needed(decision)
    among = f" of {listed(list(map(mention, decision.approvers)))}" if decision.approvers else " people"
    lines = [f":busts_in_silhouette: Takes {needed}{among}{', the owner among them' * decision.owner_only}"]
    if so_far:
        who = listed([mention(each.person) for each in so_far])
        lines.append(f"*{who} {'have' if so_far[1:] else 'has'} agreed to “{brief(so_far[0].option, 80)}”*")
    if seats is not None and seats < needed:
        lines.append(f":warning: Only {seats} can answer it, so the goal needs more collaborators")
    return lines


def in_full(decision: Decision) -> list[Json]:
    """An open card with nothing cut, masked or to press, for the page of the one who answers it."""
    decision = whole(decision)
    advice = recommendation_of(decision)
    words = question(decision, LONGEST_QUESTION)
    words += _advice(decision, advice, LONGEST_QUESTION, LONGEST_QUESTION) if advice else []
    return [rich(words), context(*_agreed(decision, None), *_waiting(decision, ALONE))]


def _choose(decision: Decision, option: str, label: str, style: str = "") -> Json:
    place = [each["label"] for each in decision.options].index(option)
    target = Target(
        goal=decision.workflow_id,
        id=decision.id,
        number=place,
        name=str(decision.draft_version or "") or None,
    )
    return button(label, Action.CHOOSE, target, style=style)


def _advice(decision: Decision, advice: Recommendation, room: int, room_aside: int = IN_A_LIST) -> list[Json]:
    chosen = next((option for option in options_of(decision) if option.label == advice.option), None)
    if chosen is None:
        words = spans("\nI don’t know your preference.")
    else:
        words = spans(f"\n{RECOMMENDERS[advice.author]}: ") + spans(described(chosen), bold=True)
        words += spans(f" ({advice.confidence} confidence)" if advice.confidence else "")
    return words + spans("".join(f"\n{line}" for line in grounds(decision, advice, room, room_aside)))


def grounds(decision: Decision, advice: Recommendation, room: int, room_aside: int) -> list[str]:
    """The reason, the evidence, and what the asker itself had recommended."""
    lines = [trimmed(advice.why, room)] if advice.why else []
    if advice.evidence:
        lines.append(f"Evidence: {trimmed(advice.evidence, room_aside)}")
    if advice.askers:
        stance = "agrees" if advice.askers == advice.option else f"itself recommends “{advice.askers}”"
        why = f": {trimmed(advice.askers_why, room_aside)}" if advice.askers_why else "."
        lines.append(f"The {_asker(decision)} {stance}{why}")
    return lines


def question(decision: Decision, room: int) -> list[Json]:
    title, newline, rest = trimmed(decision.question, room).partition("\n")
    return spans(title, bold=len(title) <= IN_A_LIST) + spans(newline + rest)


def described(option: Option) -> str:
    return option.label + WARNINGS.get(option.effect, "")


def outcome(decision: Decision) -> str:
    result = brief(decision.outcome, IN_A_LIST)
    after, asker = f": {result}" if result else "", _asker(decision)
    match decision.state:
        # With no prepared action chosen, there was nothing to apply.
        case DecisionState.APPLIED if result and decision.asker in OWN and not chosen_action(decision):
            return result
        case DecisionState.APPLIED if decision.asker not in OWN and not _approves(decision):
            return f"No option was approved. The {asker} says{after or ': it has the answer.'}"
        case DecisionState.STOPPED:
            return f":octagonal_sign: The {asker} stopped{after}"
        case DecisionState.APPLIED:
            return f":white_check_mark: Applied{after}"
        case DecisionState.FAILED:
            return f":x: Failed{after}"
        case DecisionState.UNKNOWN if result:
            return f":warning: Outcome unknown{after}"
        case DecisionState.UNKNOWN:
            return f":warning: Outcome unknown: the {asker} took the answer and never said what came of it"
        case DecisionState.WITHDRAWN:
            return f"Withdrawn{after}"
        case DecisionState.EXPIRED:
            return "Expired with no answer, so nothing was approved"
    if is_pulses_to_apply(decision):
        return ":hourglass_flowing_sand: Started, and not finished yet"
    if decision.asker in OWN:
        return ":hourglass_flowing_sand: Not fixed yet: it waits for whoever maintains the workflow"
    if decision.collected_at:
        return f":hourglass_flowing_sand: The {asker} has the answer, and has not applied it yet"
    if decision.chased:
        return f":warning: Not applied: the {asker} has not picked the answer up. Is it still running?"
    return f":hourglass_flowing_sand: Waiting for the {asker} to pick the answer up"


def _approves(decision: Decision) -> bool:
    answer = answer_of(decision)
    return bool(answer and answer.option)


def _asker(decision: Decision) -> str:
    return "Builder" if decision.asker is Author.BUILDER else "workflow"


def _waiting(decision: Decision, room: int = IN_A_NOTE) -> list[str | None]:
    blocked = brief(decision.blocks or "a waiting workflow", room)
    default = brief(decision.default_option, 100)
    return [
        f":raising_hand: Blocks {blocked}" if decision.blocking else None,
        f"I am asking because it {decision.asked_because}" if decision.asked_because else None,
        f"Asked {ago(decision.created_at)}",
        f"Expires {when(decision.expires_at)}" if decision.expires_at else None,
        f"With no answer by {when(decision.default_at)}, I take “{default}”" if decision.default_at else None,
        "The owner decides" if decision.owner_only and not is_joint(decision) else None,
        "I will remember the answer" if is_remembered(decision) else None,
    ]


def _answer_spans(answer: Answer | None, room: int) -> list[Json]:
    if answer is None:
        return []
    said = f"“{trimmed(answer.text, room)}”" if answer.text else answer.words or "In their own words"
    reason = f"\nReason: {trimmed(answer.reason, room)}" if answer.reason else ""
    return spans(f"\n→ {said}{reason}")


def _fate(decision: Decision) -> list[str]:
    answer = answer_of(decision)
    if answer is None:
        return [outcome(decision)]
    who = NOT_A_PERSON.get(answer.by) or (
        f"From memory, as {mention(answer.by)} answered before"
        if answer.standing
        else f"Answered by {mention(answer.by)}{', by email' * answer.by_email}"
    )
    if answer.agreed:
        who = f"Agreed by {listed(list(map(mention, answer.agreed)))}"
    return [who + ", as edited" * answer.edited, outcome(decision)]


def _mend(decision: Decision) -> Json | None:
    target = Target(goal=decision.workflow_id, id=decision.id)
    if may_retry(decision):
        offered = f"The {_asker(decision)} is offered the answer again"
        again = "I start it again" if is_pulses_to_apply(decision) else offered
        ask = f"{again}. If the work was already done, it may be done twice."
        return button("Retry", Action.RETRY, target, ask=ask)
    if decision.state is DecisionState.ANSWERED and decision.chased:
        ask = "I will stop reminding you. The answer still holds if the workflow comes for it."
        return button("Stop waiting", Action.STOP_CHASING, target, ask=ask)
    return None
