"""One drawing of a message: for whom it is, and on what it depends."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlmodel import Session

from blocks.cards import ALONE, card
from blocks.enclosures import Enclosures, SharedFile
from blocks.text import Json
from bot.actions.refresh import up_to_date
from bot.config.settings import Settings
from bot.decisions import approvers, drafts, unmasked
from bot.decisions.models import chosen_action, is_requester
from bot.messages import outbox, uploads
from bot.spec.actions import StartRun
from bot.workflows import access, attachments
from bot.workflows.access import Role
from storage.tables import Decision, DecisionState, Person, Workflow

SETTLED = (DecisionState.APPLIED, DecisionState.WITHDRAWN, DecisionState.EXPIRED)


@dataclass
class Screen:
    tx: Session
    settings: Settings
    # None is whoever reads a channel.
    viewer: Person | None
    topics: set[str] = field(default_factory=set)

    @property
    def viewer_id(self) -> str | None:
        return self.viewer.id if self.viewer else None

    @property
    def may_create(self) -> bool:
        return self.viewer is not None and access.may_create(self.viewer, self.settings)

    def offers(self, workflow: Workflow, needed: Role) -> bool:
        """Whether to draw what only this role may use. In a channel, anyone may be reading."""
        return self.viewer is None or access.role(self.viewer, workflow) >= needed

    def follow(self, kind: str, id: int | str) -> None:
        """Has the message drawn again whenever this changes."""
        self.topics.add(outbox.topic(kind, id))

    def goal(self, workflow_id: int, needed: Role = Role.MEMBER, doing: str = "see that") -> Workflow:
        workflow = self.tx.get_one(Workflow, workflow_id)
        access.require(self.viewer, workflow, needed, doing)
        return up_to_date(self.tx, workflow)

    def steered_goal(self, workflow_id: int, doing: str) -> Workflow:
        """A goal that the viewer must steer. For a channel, it need only be open to every member."""
        return self.goal(workflow_id, Role.COLLABORATOR if self.viewer else Role.MEMBER, doing)

    def visible(self, workflow_ids: Sequence[int]) -> list[Workflow]:
        """Those of the goals that the viewer may see, as they stand now."""
        workflows = (self.tx.get_one(Workflow, each) for each in workflow_ids)
        return [
            up_to_date(self.tx, each) for each in workflows if access.role(self.viewer, each) > Role.NOBODY
        ]

    def decisions(self, workflow: Workflow, decision_ids: Sequence[int]) -> list[Decision]:
        decisions = [self.tx.get_one(Decision, each) for each in decision_ids]
        return self.live([each for each in decisions if each.workflow_id == workflow.id])

    def live(self, decisions: Sequence[Decision]) -> list[Decision]:
        """Follows the decisions, and gives them as the viewer may read them."""
        for decision in decisions:
            if _may_change(decision):
                self.follow("decision", decision.id)
                self.follow("access", decision.workflow_id)
        return [self._as_read(decision) for decision in decisions]

    def card(self, workflow: Workflow, decision: Decision, room: int) -> list[Json]:
        """Draws a decision that `live` has given."""
        is_shown = room == ALONE and access.role(self.viewer, workflow) >= Role.COLLABORATOR
        return card(
            decision,
            room,
            for_requester=is_requester(workflow, decision, self.viewer_id),
            enclosed=self.enclosures(decision) if is_shown and not decision.closed_at else None,
            seats=len(approvers.seats(workflow, decision)),
        )

    def enclosures(self, decision: Decision) -> Enclosures:
        files = attachments.of_decision(self.tx, decision)
        for file in files:
            self.follow("attachment", file.id)
        shared = [SharedFile(file, uploads.of_attachment(self.tx, file, self.viewer_id)) for file in files]
        return Enclosures(drafts.present(self.tx, decision), shared)

    def _as_read(self, decision: Decision) -> Decision:
        """Masks a decision's links and typed answer, except in private for those who steer the goal."""
        role = access.role(self.viewer, self.tx.get_one(Workflow, decision.workflow_id))
        return unmasked.whole(decision) if role >= Role.COLLABORATOR else unmasked.public(decision)


def _may_change(decision: Decision) -> bool:
    """A callback that was taken, or a run that succeeded, may yet be reported as failed."""
    provisional = decision.provisional or isinstance(chosen_action(decision), StartRun)
    return provisional or decision.state not in SETTLED
