"""A collaborator's forms: another answer to a card, an edited draft, a reading and a line of memory."""

from blocks import enclosures
from blocks.actions import Form, Target
from blocks.cards import described, grounds
from blocks.enclosures import Enclosures
from blocks.forms.goal import focus_inputs
from blocks.forms.inputs import choice, day, field, form, text, tick
from blocks.kit import context, rich
from blocks.text import LONGEST_TEXT, Json, spans
from bot.decisions import drafts
from bot.decisions.models import OWN, agreements_of, options_of, recommendation_of
from bot.lib.phrases import in_parts, one_line
from bot.memory.focus import extension_in
from bot.memory.memory import TITLES
from bot.metrics import notes
from bot.spec import Kind
from bot.workflows.queries import spec_of
from storage.tables import Decision, MemoryLine, Section, Workflow

REFUSE, OWN_WORDS = "refuse", "words"
LONGEST_OPTION = 60
IN_THEIR_DM = "under the card in your DM with me"
COMMENT_GOES = "It is kept as a note on that day. A weekly review shows its channel the latest note."
# Words and reason together must fit in a line of memory that its form can hold whole.
LONGEST_WORDS, LONGEST_REASON = 1_500, 1_000


def change(decision: Decision, target: Target, enclosed: Enclosures, *, offers_always: bool) -> Json:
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
    blocks += enclosures.draft_blocks(enclosed.draft) if enclosed.draft else []
    blocks += enclosures.file_blocks(enclosed.files, IN_THEIR_DM)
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


def edit_draft(decision: Decision, target: Target, text_now: str, enclosed: Enclosures) -> Json:
    options, advice, parts = options_of(decision), recommendation_of(decision), drafts.in_parts(text_now)
    blocks = _whole(decision.question, bold=len(decision.question) <= 300)
    if len(parts) > 1:
        blocks.append(
            context(f"A box holds {LONGEST_TEXT:,} characters, so it is in parts, which I join again.")
        )
    for place, part in enumerate(parts, 1):
        label = f"Draft, part {place} of {len(parts)}" if len(parts) > 1 else "Draft"
        blocks.append(field(f"part{place}", label, text(part.strip(), lines=True), optional=len(parts) > 1))
    blocks += enclosures.file_blocks(enclosed.files, IN_THEIR_DM)
    labels = {str(place): described(each) for place, each in enumerate(options)}
    usual = [each.label for each in options].index(advice.option) if advice and advice.option else 0
    blocks.append(field("option", "Your answer, for this version", choice(labels, str(usual))))
    if agreements_of(decision):
        blocks.append(context("If you change the text, those who have agreed are asked again."))
    return form(Form.DRAFT, target, "Edit the draft", "Save and answer", blocks)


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
        field("comment", "Comment", text(longest=notes.LONGEST), optional=True, hint=COMMENT_GOES),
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
