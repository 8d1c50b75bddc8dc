"""The forms that a collaborator may use: another answer to a card, a typed reading and a line of memory."""

from blocks.actions import Form, Target
from blocks.cards import described, grounds
from blocks.forms.goal import focus_inputs
from blocks.forms.inputs import choice, day, field, form, text, tick
from blocks.kit import context, rich
from blocks.text import LONGEST_TEXT, Json, spans
from bot.decisions.models import OWN, options_of, recommendation_of
from bot.lib.phrases import in_parts, one_line
from bot.memory.focus import extension_in
from bot.memory.memory import TITLES
from bot.spec import Kind
from bot.workflows.queries import spec_of
from storage.tables import Decision, MemoryLine, Section, Workflow

REFUSE, OWN_WORDS = "refuse", "words"
LONGEST_OPTION = 60
# Words and reason together must fit in a line of memory that its form can hold whole.
LONGEST_WORDS, LONGEST_REASON = 1_500, 1_000


def change(decision: Decision, target: Target, *, offers_always: bool) -> Json:
    if area := extension_in(decision):
        filled = [*_whole(decision.question), *focus_inputs(area)]
        return form(Form.FOCUS, target, "Change the focus", "Save", filled)
    options, recommended = options_of(decision), recommendation_of(decision)
    labels = [described(option) for option in options]
    blocks = _whole(decision.question, bold=len(decision.question) <= 300)
    if recommended:
        advice = (
            f"Recommended: {recommended.option}" if recommended.option else "I don’t know your preference."
        )
        blocks += _whole("\n".join([advice, *grounds(decision, recommended, LONGEST_TEXT, LONGEST_TEXT)]))
    if decision.blocks:
        blocks += _whole(f"Blocks {decision.blocks}")
    # Slack would cut a long option short, so it is given in full here and chosen by its number.
    if max(map(len, labels)) > LONGEST_OPTION:
        labels = [f"{place}. {label}" for place, label in enumerate(labels, 1)]
        blocks += _whole("\n".join(labels))
    answers = {str(place): label for place, label in enumerate(labels)}
    answers |= {REFUSE: "No, none of these", OWN_WORDS: "In my own words"}
    told = "I remember it." if decision.asker in OWN else "The workflow is told, and I remember it."
    blocks += [
        field("option", "Your answer", choice(answers), optional=True),
        field("text", "Your own words", text(longest=LONGEST_WORDS, lines=True), optional=True),
        field("reason", "Why?", text(longest=LONGEST_REASON), optional=True, hint=told),
    ]
    if offers_always:
        always = tick("Always answer this way")
        blocks.append(field("always", "Next time", always, optional=True, hint=_reach(decision)))
    return form(Form.CHANGE, target, "Your answer", "Answer", blocks)


def report(workflow: Workflow, target: Target) -> Json:
    spec = spec_of(workflow)
    names = {name: name for name in spec.metrics}
    which = field("metric", "Which number?", choice(names, target.name or spec.primary, menu=True))
    label = "Reading" if len(names) > 1 else f"Reading of {spec.primary}"
    counts = any(metric.kind is Kind.COUNT for metric in spec.metrics.values())
    hint = (
        f"With a date, this replaces that day’s figure. Left empty: now{', and an amount is added' * counts}."
    )
    blocks = [
        field("value", label, text(longest=40)),
        field("at", "For which day?", day(), optional=True, hint=hint),
    ]
    return form(Form.REPORT, target, workflow.name, "Record", [which] * (len(names) > 1) + blocks)


def memory_line(line: MemoryLine | None, target: Target) -> Json:
    parts: dict[str, str] = {part: title for part, title in TITLES.items() if part is not Section.WAITING}
    blocks = [
        field("text", "What should I remember?", text(line.text if line else "", lines=True)),
        field("section", "Under", choice(parts, line.section if line else Section.PREFERENCES)),
    ]
    if line and line.standing_decision_id:
        blocks.append(context("Once you reword a standing answer, its question comes to you again."))
    return form(Form.LINE, target, "Memory", "Save", blocks)


def _reach(decision: Decision) -> str:
    """Says what "always" would cover: this question, or every one on the subject that its asker named."""
    covered = (
        "this very question"
        if decision.question == decision.subject or decision.asker in OWN
        else f"every question on “{one_line(decision.subject, 150)}”"
    )
    return f"For {covered} with these options. Remove it from memory to be asked again."


def _whole(words: str, *, bold: bool = False) -> list[Json]:
    return [rich(spans(piece, bold=bold)) for piece in in_parts(words, LONGEST_TEXT)]
