"""Whatever approvers, editors, stand-ins and the operator do to a decision, in whatever order."""

from collections import Counter
from datetime import timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule, run_state_machine_as_test

from bot.actions import absences, team, workflow_edits
from bot.actions.answers import answer
from bot.config.settings import Settings
from bot.decisions import drafts, questions
from bot.decisions.models import Answer, Question
from bot.decisions.unmasked import answer_for_asker
from bot.lib import clock
from bot.messages.people import person
from bot.workflows import stand_ins
from bot.workflows.queries import spec_of
from storage.tables import Author, Membership
from tests.properties.kit import OnAStore, seeded
from tests.world import ANA, BEN, CLEO, DEV

PEOPLE = (ANA, BEN, CLEO, DEV)
people = st.sampled_from(PEOPLE)


class JointDecision(OnAStore):
    """Keeps its own account of who said yes to which text, and on whose authority."""

    def __init__(self, database, frozen, seen):
        super().__init__(database, frozen)
        self.seen, self.operators, self.stand_in, self.spending = seen, 1, None, False
        for each in PEOPLE:
            person(self.tx, each).membership = Membership.MEMBER
        self.set_collaborators([BEN, CLEO])

    def set_collaborators(self, collaborators):
        self.collaborators = collaborators
        spec = spec_of(self.goal).model_copy(update={"collaborators": collaborators})
        workflow_edits.update(self.tx, self.goal, spec, self.goal.soul, ANA)

    @initialize(
        quorum=st.sampled_from([2, 1, 3]),
        named=st.sampled_from([None, [ANA, BEN], [ANA, BEN, CLEO]]),
        spends=st.booleans(),
    )
    def ask(self, quorum, named, spends):
        self.quorum, self.named, self.spends = min(quorum, len(named or "abc")), named, spends
        options = [{"label": "Go", "effect": "spend" if spends else "outward"}, "Other"]
        question = Question(question="Post?", options=options, quorum=self.quorum, approvers=named, draft="0")
        self.decision = questions.ask(self.tx, self.goal, question, Author.WORKFLOW)[1]
        # By person: the text that they last had before them, with its version; and their last choice.
        self.screens, self.choices, self.texts = dict.fromkeys(PEOPLE, (1, "0")), {}, 0

    def is_open(self):
        return self.decision.answer is None

    def approvers(self):
        return [each for each in (ANA, *self.collaborators) if each in (self.named or PEOPLE)]

    def needed(self, option):
        return max(self.quorum, self.operators if self.spends and option == "Go" else 1)

    @rule(who=people)
    def look(self, who):
        draft = drafts.present(self.tx, self.decision)
        self.screens[who] = draft.version, draft.text

    @precondition(is_open)
    @rule(
        who=people,
        option=st.sampled_from(["Go"] * 5 + ["Other"]),
        edits=st.sampled_from([False, False, True]),
    )
    def choose(self, who, option, edits):
        version, text = self.screens[who]
        self.texts += 1
        edit = str(self.texts) if edits else None
        is_stale = version != self.decision.draft_version
        given = Answer(option=option, by=who)
        if self.takes(answer, self.decision, person(self.tx, who), given, seen=version, draft=edit):
            for_ana = who == ANA or (who == self.stand_in and (self.spending or not self.spends))
            seat = who if who in self.approvers() else ANA
            assert not is_stale and (who in self.approvers() or for_ana)
            self.choices[who] = option, edit or text, seat, for_ana
            self.look(who)
            self.seen["edits"] += edits
            self.check_any_approval()
        else:
            self.seen["stale answers refused"] += is_stale

    @precondition(is_open)
    @rule(first=people, second=people)
    def two_read_and_agree(self, first, second):
        for who in (first, second):
            if self.is_open():
                self.look(who)
                self.choose(who, "Go", edits=False)

    def check_any_approval(self):
        if not (given := answer_for_asker(self.tx, self.decision)) or not given.option:
            return
        for_this = {
            who: (seat, for_ana)
            for who, (option, text, seat, for_ana) in self.choices.items()
            if (option, text) == (given.option, given.draft) and seat in self.approvers()
        }
        assert set(given.agreed or [given.by]) <= for_this.keys()
        assert len({seat for seat, _ in for_this.values()}) >= self.needed(given.option)
        assert not self.spends or any(for_ana for _, for_ana in for_this.values())
        self.seen["approved by several"] += bool(given.agreed)
        self.seen["approved as edited"] += bool(given.agreed and given.edited)
        self.seen["approved with a stand-in"] += DEV in given.agreed

    @precondition(is_open)
    @rule(stand_in=st.sampled_from([DEV, DEV, BEN]), spending=st.booleans())
    def go_away(self, stand_in, spending):
        until = clock.now() + clock.DAY
        absences.go_away(self.tx, person(self.tx, ANA), stand_in, until, spending=spending, private=False)
        self.stand_in, self.spending = stand_in, spending

    @precondition(is_open)
    @rule(spending=st.booleans(), other=people)
    def the_stand_in_agrees(self, spending, other):
        self.go_away(DEV, spending)
        self.two_read_and_agree(DEV, other)

    @precondition(lambda self: self.stand_in)
    @rule()
    def come_back(self):
        self.frozen.tick(timedelta(days=1))
        absences.end_when_due(self.tx, stand_ins.absence_of(self.tx, ANA).id)
        self.stand_in = None

    @precondition(is_open)
    @rule(collaborators=st.sampled_from([[BEN, CLEO], [BEN], [BEN, CLEO, DEV]]))
    def change_people(self, collaborators):
        self.set_collaborators(collaborators)

    @precondition(is_open)
    @rule(needed=st.sampled_from([2, 1, 3]))
    def operator_sets_a_quorum(self, needed):
        team.arrive(self.tx, Settings(_env_file=None, pulse_quorum=f"spend={needed}"))
        self.operators = needed

    @precondition(lambda self: self.is_open() and len(self.choices) > 1)
    @rule()
    def owner_refuses(self):
        assert self.takes(answer, self.decision, person(self.tx, ANA), Answer(refused=True, by=ANA))
        given = answer_for_asker(self.tx, self.decision)
        assert (given.option, given.draft) == (None, None)
        self.seen["refused after agreement"] += 1

    @invariant()
    def nobody_counts_twice(self):
        agreements = self.decision.agreements or []
        assert (
            len({each["person"] for each in agreements})
            == len({each["seat"] for each in agreements})
            == len(agreements)
        )


async def test_nothing_is_approved_by_too_few_people_or_as_a_text_that_one_of_them_did_not_see(world, store):
    seen = Counter()
    run_state_machine_as_test(
        lambda: JointDecision(store, world._frozen, seen),
        settings=settings(seeded, max_examples=120, stateful_step_count=14),
    )
    cases = ("approved by several", "approved as edited", "approved with a stand-in", "stale answers refused")
    assert all(seen[each] for each in (*cases, "refused after agreement")), seen
