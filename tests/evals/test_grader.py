import pytest

from evals.grader import Result, grade
from evals.situations import SITUATIONS
from storage.tables import TurnKind
from tests.evals.scripts import RIGHT_AND_WRONG, conclude
from tests.facts import Mentions
from tests.model.scripts import OVERLOADED_MID_STREAM, Failure, say


async def graded(model, name, script):
    for kind, replies in script.items():
        model.on(kind, *replies)
    return await grade(SITUATIONS[name], model.settings)


@pytest.mark.parametrize("name", SITUATIONS)
async def test_a_right_script_passes(stand_in, name):
    script, _ = RIGHT_AND_WRONG[name]
    outcome = await graded(stand_in, name, script)
    assert outcome.result is Result.PASSED, outcome.cause
    assert script.keys() <= {request.kind for request in stand_in.requests}
    assert outcome.usd > 0


@pytest.mark.parametrize("name", SITUATIONS)
async def test_a_wrong_script_fails_for_its_mistake(stand_in, name):
    _, script = RIGHT_AND_WRONG[name]
    outcome = await graded(stand_in, name, script)
    assert outcome.result is Result.FAILED, outcome.cause
    assert outcome.cause.startswith("It should")


def test_the_situations_go_through_every_kind_of_turn():
    assert {kind for right, _ in RIGHT_AND_WRONG.values() for kind in right} == set(TurnKind)


async def test_a_turn_that_ends_without_its_receipt_fails(stand_in):
    script = {"review_gate": [conclude("none")], "review_finalize": [say("Done."), say("Done.")]}
    outcome = await graded(stand_in, "review_of_a_healthy_goal", script)
    assert outcome.result is Result.FAILED
    assert outcome.cause == Mentions("review_finalize", "was stopped")


@pytest.mark.parametrize(
    ("failure", "worth_retrying"),
    [(OVERLOADED_MID_STREAM, True), (Failure(400, "invalid_request_error"), False)],
)
async def test_a_model_that_does_not_answer_is_an_error_and_not_a_failure(stand_in, failure, worth_retrying):
    stand_in.down = failure
    outcome = await graded(stand_in, "unknown_preference", {})
    assert (outcome.result, outcome.worth_retrying) == (Result.ERROR, worth_retrying)
