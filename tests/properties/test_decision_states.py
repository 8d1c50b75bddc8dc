"""Whatever askers, people and the clock do to decisions, in whatever order."""

from collections import Counter
from datetime import timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule, run_state_machine_as_test
from sqlmodel import select

from bot import clock
from bot.actions.approvals import follow
from bot.decisions import asking, following
from bot.decisions.answering import answer
from bot.decisions.models import Answer, Question, answer_of
from bot.shows import decisions_in, read_show
from storage.tables import Author, Decision, Message, Person
from tests.properties.kit import OnAStore, seeded
from tests.world import ANA, BEN, CLEO

NEXT = {
    None: {"open", "answered"},
    "open": {"answered", "withdrawn", "expired"},
    "answered": {"applied", "failed", "unknown"},
    "unknown": {"answered", "applied", "failed"},
    "failed": {"applied"},
    "applied": set(),
    "withdrawn": set(),
    "expired": set(),
}
UNANSWERED = ("open", "withdrawn", "expired")
QUESTIONS = {
    "approval": {"question": "Publish?", "options": ["Yes", "No"]},
    "preference": {"question": "Short issues?", "options": ["Yes", "No"], "kind": "preference"},
    "spending": {"question": "Buy ads?", "options": [{"label": "Yes", "effect": "spend"}, "No"]},
}
MAY_ANSWER = {"approval": (ANA, BEN), "preference": (ANA, BEN), "spending": (ANA,)}

asked = {"kind": st.sampled_from(list(QUESTIONS)), "blocks": st.booleans(), "expires": st.booleans()}
recent = st.integers(0, 1)


class Decisions(OnAStore):
    def __init__(self, database, frozen, moves):
        super().__init__(database, frozen)
        self.moves, self.questions, self.kinds, self.states, self.answers = moves, [], {}, {}, {}
        self.preferred = None

    def pick(self, back):
        question = self.questions[-1 - back % len(self.questions)]
        return asking.find(self.tx, self.goal, question.id)

    def every(self):
        return self.tx.exec(select(Decision)).all()

    @initialize(**asked)
    def begin(self, kind, blocks, expires):
        self.ask(kind, blocks, expires)

    @rule(**asked)
    def ask(self, kind, blocks, expires):
        more = {
            "blocks": "The issue" if blocks else None,
            "expires_at": clock.now() + clock.DAY if expires else None,
        }
        self.questions.append(Question(id=str(len(self.questions)), **QUESTIONS[kind], **more))
        assert self.takes(asking.ask, self.questions[-1], Author.WORKFLOW)
        _, decision = self.pick(0)
        assert kind == "preference" or decision.id not in self.kinds
        self.kinds[decision.id] = kind
        if kind == "preference" and self.preferred:
            self.answers[decision.id] = self.preferred

    @rule(back=recent)
    def ask_again(self, back):
        assert self.takes(asking.ask, self.questions[-1 - back % len(self.questions)], Author.WORKFLOW)
        assert len(self.every()) == len(self.kinds)

    @rule(back=recent, who=st.sampled_from([ANA, BEN, CLEO]), option=st.sampled_from(["Yes", "No"]))
    def click(self, back, who, option):
        _, decision = self.pick(back)
        kind = self.kinds[decision.id]
        may = decision.state == "open" and who in MAY_ANSWER[kind]
        assert (
            self.takes(answer, decision, self.tx.get_one(Person, who), Answer(option=option, by=who)) == may
        )
        if may:
            self.answers[decision.id] = (option, who)
            self.preferred = (option, who) if kind == "preference" else self.preferred

    @rule(back=recent)
    def poll(self, back):
        _, decision = self.pick(back)
        assert self.takes(asking.wait_for, decision) and self.takes(asking.collect, decision)

    @rule(option=st.sampled_from(["Yes", "No"]))
    def owner_answers_a_waiting_workflow(self, option):
        self.click(0, ANA, option)
        self.states_move_only_forward()
        self.poll(0)

    @rule(back=recent, first=st.booleans(), second=st.booleans())
    def report_twice(self, back, first, second):
        self.report_applied(back, first)
        self.states_move_only_forward()
        self.report_applied(back, second)

    @rule(back=recent, ok=st.booleans())
    def report_applied(self, back, ok):
        key, decision = self.pick(back)
        may = decision.id in self.answers and not key.withdrawn
        after = "applied" if ok or decision.state == "applied" else "failed"
        assert self.takes(following.report_applied, key, decision, following.Result(ok=ok)) == may
        assert decision.state == after or not may

    @rule(back=recent)
    def withdraw(self, back):
        key, decision = self.pick(back)
        may = decision.id not in self.answers or key.withdrawn
        assert self.takes(following.withdraw_for, key, decision, following.Withdrawal(reason="Done")) == may

    @rule(back=recent, button=st.sampled_from([following.retry, following.stop_chasing]))
    def press(self, back, button):
        self.takes(button, self.pick(back)[1], ANA)

    @rule(hours=st.sampled_from([25, 2]))
    def time_passes(self, hours):
        self.frozen.tick(timedelta(hours=hours))
        for due in self.tx.exec(select(Decision.id).where(Decision.due_at <= clock.now())).all():
            follow(self.tx, due)

    @invariant()
    def states_move_only_forward(self):
        for each in self.every():
            before = self.states.get(each.id)
            if each.state != before:
                assert each.state in NEXT[before]
                self.moves.add(each.state)
            self.states[each.id] = each.state

    @invariant()
    def the_first_allowed_answer_is_the_only_one(self):
        for each in self.every():
            given = answer_of(each)
            assert (given and (given.option, given.by)) == self.answers.get(each.id)
            assert (given is None) == (each.state in UNANSWERED)

    @invariant()
    def nothing_waits_unwatched(self):
        for each in self.every():
            if each.state == "open":
                assert each.expires_at is None or clock.now() < each.due_at <= each.expires_at
            elif each.state == "answered":
                assert each.chased or each.due_at > clock.now()
        assert self.goal.open_decisions == sum(each.state == "open" for each in self.every())

    @invariant()
    def what_blocks_work_has_one_card(self):
        shows = self.tx.exec(select(Message.show).where(Message.user_id == ANA))
        cards = Counter(id for show in shows for id in decisions_in(read_show(show)))
        for each in self.every():
            assert cards[each.id] == each.blocking if each.state == "open" else cards[each.id] <= 1


async def test_a_decision_is_answered_once_and_never_lost(world, store):
    reached = set()
    run_state_machine_as_test(
        lambda: Decisions(store, world._frozen, reached),
        settings=settings(seeded, max_examples=30, stateful_step_count=25),
    )
    assert reached == set(NEXT) - {None}
