"""Brings the store into line with the operator's settings for the team, as the server starts."""

from collections import defaultdict

from sqlmodel import Session, col, select

from bot.actions.inquiry_rounds import NEEDS
from bot.alarms.destinations import defaults_in
from bot.config.settings import Settings
from bot.decisions import cards
from bot.decisions.models import OWN, Option, is_joint, options_of
from bot.policy.permissions import BY_EFFECT, needs_of, quorum_of
from bot.workflows.queries import look_at_alarms
from bot.workflows.team import team_settings
from storage.queries import first
from storage.tables import Decision, DecisionState, Inquiry, TeamSettings, Workflow


def arrive(tx: Session, settings: Settings) -> None:
    destinations = defaultdict(list)
    for via, address in defaults_in(settings):
        destinations[via.value].append(address)
    quorums = {effect.value: people for effect, people in settings.pulse_quorum.items() if people > 1}
    before = team_settings(tx).model_dump()
    tx.merge(TeamSettings(quorums=quorums, destinations=destinations))
    tx.flush()
    if destinations != before["destinations"]:
        for workflow in tx.exec(select(Workflow).where(col(Workflow.open_alarms) > 0)):
            look_at_alarms(tx, workflow)
    if quorums != before["quorums"]:
        for decision in tx.exec(select(Decision).where(Decision.state == DecisionState.OPEN)).all():
            _follow_quorums(tx, tx.get_one(Workflow, decision.workflow_id), decision)


def _follow_quorums(tx: Session, workflow: Workflow, decision: Decision) -> None:
    was_joint, options = is_joint(decision), options_of(decision)
    decision.options = [
        each.model_copy(update={"quorum": _quorum(tx, workflow, decision, each)}).model_dump(mode="json")
        for each in options
    ]
    if is_joint(decision) and not was_joint:
        decision.may_stand, decision.default_at, decision.carded = False, None, False
        cards.send_card(tx, workflow, decision)


def _quorum(tx: Session, workflow: Workflow, decision: Decision, option: Option) -> int:
    if inquiry := first(tx, select(Inquiry).where(Inquiry.decision_id == decision.id)):
        goes_ahead = option == options_of(decision)[0]
        return quorum_of(tx, {NEEDS[level] for level in inquiry.levels if goes_ahead})
    if decision.asker in OWN:
        return quorum_of(tx, needs_of(tx, workflow, option.action) if option.action else set())
    return quorum_of(tx, {BY_EFFECT[option.effect]})
