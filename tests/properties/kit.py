"""What the property tests share."""

from contextlib import ExitStack, contextmanager

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import RuleBasedStateMachine

from bot.workflows.queries import named
from pulse.errors import Refusal
from tests.world import START

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
)


@contextmanager
def undone(database):
    """A transaction that leaves the store as it was, for the next example."""
    with database.transaction() as tx:
        savepoint = tx.begin_nested()
        yield tx, named(tx, "substack")
        savepoint.rollback()


class OnAStore(RuleBasedStateMachine):
    def __init__(self, database, frozen):
        super().__init__()
        self.frozen, self._open = frozen, ExitStack()
        frozen.move_to(START)
        self.tx, self.goal = self._open.enter_context(undone(database))

    def teardown(self):
        self._open.close()

    def takes(self, use_case, *arguments, **more):
        """As the writer runs it: a refusal undoes all of it."""
        try:
            with self.tx.begin_nested():
                use_case(self.tx, self.goal, *arguments, **more)
        except Refusal:
            return False
        return True


def read_or_refused(parse, *arguments):
    """What it gives, or None once its refusal is seen to be one short line."""
    try:
        return parse(*arguments)
    except Refusal as refusal:
        sentence = str(refusal)
    assert len(sentence.splitlines()) == 1 and len(sentence) < 1_000, sentence
    assert sentence.endswith((".", "?")), sentence
    return None
