"""Whatever askers, people and the clock do to decisions, in whatever order."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule, run_state_machine_as_test
from sqlmodel import select

from bot.actions import workflow_edits
from bot.actions.answers import answer
from bot.actions.approvals import follow
from bot.actions.gate import Actor, attempt
from bot.decisions import collection, lifecycle, questions, standing_answers
from bot.decisions.models import Answer, Question, answer_of
from bot.decisions.unmasked import whole
from bot.lib import clock
from bot.memory import memory
from bot.messages.views import decisions_in, read_view
from bot.spec import WorkflowSpec
from bot.spec.actions import StartRun
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed
from storage.tables import Author, Decision, Launch, MemoryLine, Message, Person
from tests.agent.kit import PLAN
from tests.properties.kit import OnAStore, seeded, undone
from tests.world import ANA, BEN, CLEO

NEXT = {
    None: {"open", "answered"},
    "open": {"answered", "withdrawn", "expired"},
    "answered": {"applied", "stopped", "failed", "unknown"},
    "unknown": {"answered", "applied", "stopped", "failed"},
    "failed": {"applied", "stopped"},
    "stopped": {"applied", "failed"},
    "applied": set(),
    "withdrawn": set(),
    "expired": set(),
}
UNANSWERED = ("open", "withdrawn", "expired")
QUESTIONS = {
    "approval": {"question": "Publish?", "options": ["Yes", "No"]},
    # These two are the same once they are masked.
    "doge": {"question": "Sell token=DOGE?", "options": ["Yes", "No"], "kind": "preference"},
    "btc": {"question": "Sell token=BTC?", "options": ["Yes", "No"], "kind": "preference"},
    "spending": {"question": "Buy ads?", "options": [{"label": "Yes", "effect": "spend"}, "No"]},
}
PREFERENCES = ("doge", "btc")
REPORTS = {"applied": {}, "stopped": {"stopped": True}, "failed": {"ok": False}}

asked = {"kind": st.sampled_from(list(QUESTIONS)), "blocks": st.booleans(), "expires": st.booleans()}
recent = st.integers(0, 1)
reports = st.sampled_from(list(REPORTS))


class Decisions(OnAStore):
    def __init__(self, database, frozen, moves):
        super().__init__(database, frozen)
        self.moves, self.questions, self.kinds, self.states, self.answers = moves, [], {}, {}, {}
        self.preferred, self.collectors = {}, {}

    def pick(self, back):
        question = self.questions[-1 - back % len(self.questions)]
        return questions.find(self.tx, self.goal, question.id)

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
        self.send(0, kind)

    def send(self, back, kind):
        assert self.takes(questions.ask, self.questions[-1 - back % len(self.questions)], Author.WORKFLOW)
        _, decision = self.pick(back)
        assert kind in PREFERENCES or decision.id not in self.kinds
        assert self.kinds.setdefault(decision.id, kind) == kind
        assert whole(decision).question == QUESTIONS[kind]["question"]
        if kind in self.preferred:
            self.answers[decision.id] = self.preferred[kind]

    def is_forgotten(self, decision):
        kind, given = self.kinds[decision.id], self.answers.get(decision.id)
        return bool(given) and kind in PREFERENCES and given[0] != self.preferred.get(kind, [None])[0]

    @rule(back=recent)
    def ask_again(self, back):
        question, (_, before) = self.questions[-1 - back % len(self.questions)], self.pick(back)
        if not self.is_forgotten(before):
            assert self.takes(questions.ask, question, Author.WORKFLOW)
            assert self.pick(back)[1].id == before.id
        elif not question.expires_at or question.expires_at > clock.now():
            self.send(back, self.kinds[before.id])
            assert self.pick(back)[1].id != before.id
        assert len(self.every()) == len(self.kinds)

    @rule()
    def forget_preferences(self):
        for line in self.tx.exec(select(MemoryLine)).all():
            assert self.takes(memory.remove, self.tx.get_one(Person, ANA), line.id)
        self.preferred = {}

    @rule(back=recent, who=st.sampled_from([ANA, BEN, CLEO]), option=st.sampled_from(["Yes", "No"]))
    def click(self, back, who, option):
        _, decision = self.pick(back)
        kind = self.kinds[decision.id]
        may = decision.state == "open" and who in ([ANA] if kind == "spending" else [ANA, BEN])
        assert (
            self.takes(answer, decision, self.tx.get_one(Person, who), Answer(option=option, by=who)) == may
        )
        if may:
            self.answers[decision.id] = (option, who)
            self.preferred |= {kind: (option, who)} if kind in PREFERENCES else {}

    @rule(back=recent, name=st.sampled_from([None, "a", "b"]))
    def poll(self, back, name):
        _, decision = self.pick(back)
        assert self.takes(questions.wait_for, decision)
        given = collection.collect(self.tx, decision, name)
        if decision.id in self.answers and self.kinds[decision.id] not in PREFERENCES:
            caller = name or object()
            assert given == (self.collectors.setdefault(decision.id, caller) == caller)
        else:
            assert given

    @rule(option=st.sampled_from(["Yes", "No"]))
    def owner_answers_a_waiting_workflow(self, option):
        self.click(0, ANA, option)
        self.states_move_only_forward()
        for name in ("a", "b", None, "a"):
            self.poll(0, name)

    @rule(kind=asked["kind"])
    def nobody_answers_in_time(self, kind):
        self.ask(kind, blocks=True, expires=True)
        self.states_move_only_forward()
        self.time_passes(25)

    @rule(back=recent, first=reports, second=reports)
    def report_twice(self, back, first, second):
        self.report_applied(back, first)
        self.states_move_only_forward()
        self.report_applied(back, second)

    @rule(back=recent, state=reports)
    def report_applied(self, back, state):
        key, decision = self.pick(back)
        may = decision.id in self.answers and not key.withdrawn
        after = "applied" if decision.state == "applied" else state
        assert self.takes(lifecycle.report_applied, key, decision, lifecycle.Result(**REPORTS[state])) == may
        if may:
            self.collectors.setdefault(decision.id, object())
        assert decision.state == after or not may

    @rule(back=recent)
    def withdraw(self, back):
        key, decision = self.pick(back)
        may = decision.id not in self.answers or key.withdrawn
        assert self.takes(lifecycle.withdraw_for, key, decision, lifecycle.Withdrawal(reason="Done")) == may

    @rule(back=recent, button=st.sampled_from([lifecycle.retry, lifecycle.stop_chasing]))
    def press(self, back, button):
        _, decision = self.pick(back)
        if self.takes(button, decision, ANA) and button is lifecycle.retry:
            self.collectors.pop(decision.id, None)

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
    def a_preference_lasts_as_long_as_its_line(self):
        for each in self.every():
            assert standing_answers.is_forgotten(self.tx, each) == self.is_forgotten(each)

    @invariant()
    def nothing_waits_unwatched(self):
        for each in self.every():
            if each.state == "open":
                assert each.expires_at is None or clock.now() < each.due_at <= each.expires_at
            elif each.state == "answered":
                assert each.chased or each.due_at > clock.now()
        assert self.goal.open_decisions == sum(each.state == "open" for each in self.every())

    @invariant()
    def what_blocks_work_or_soon_expires_has_one_card(self):
        shows = self.tx.exec(select(Message.view).where(Message.user_id == ANA))
        cards = Counter(id for show in shows for id in decisions_in(read_view(show)))
        for each in self.every():
            is_urgent = bool(each.blocking or each.expires_at)
            assert cards[each.id] == is_urgent if each.state == "open" else cards[each.id] <= 1


async def test_a_decision_is_answered_once_and_never_lost(world, store):
    reached = set()
    run_state_machine_as_test(
        lambda: Decisions(store, world._frozen, reached),
        settings=settings(seeded, max_examples=30, stateful_step_count=25),
    )
    assert reached == set(NEXT) - {None}


async def test_nobody_but_the_owner_approves_what_they_asked_for(world, store):
    moves = st.tuples(st.sampled_from([BEN, CLEO]), st.sampled_from(["ask", "accept"])) | st.just(
        (ANA, "refuse")
    )

    @settings(seeded, max_examples=25)
    @given(st.lists(moves, min_size=3, max_size=7))
    def play(story):
        with undone(store) as (tx, goal):
            spec = spec_of(goal).model_dump(mode="json") | PLAN | {"collaborators": [BEN, CLEO]}
            workflow_edits.update(tx, goal, WorkflowSpec.model_validate(spec), goal.soul, None)
            card, askers, refused = None, set(), False
            for who, move in story:
                if move == "ask":
                    card = attempt(tx, goal, StartRun(name="publish"), Actor(who), "Please.")
                    askers.add(who)
                elif card:
                    option = "Run it" if move == "accept" else "Not now"
                    with suppress(NotAllowed), tx.begin_nested():
                        answer(tx, goal, card, tx.get_one(Person, who), Answer(option=option, by=who))
                    started = bool(tx.exec(select(Launch)).all())
                    assert started == (move == "accept" and who not in askers and not refused)
                    if started:
                        return
                    if move == "refuse":
                        card, askers, refused = None, set(), True

    play()
