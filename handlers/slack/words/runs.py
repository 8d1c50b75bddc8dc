"""The words about a goal's work: run, stop, hold and review."""

from bot.actions.gate import Actor, attempt
from bot.decisions.models import answer_of, chosen_action
from bot.execution import broken_plans
from bot.execution.connectors import remote_steps
from bot.lib import phrases
from bot.messages import views
from bot.messages.views import View
from bot.policy import holds
from bot.runs import launches, remote_waits
from bot.spec import Effect
from bot.spec.actions import StartRun
from bot.spec.plan import can_start, known_name, own_schedules, starts_any, starts_elsewhere, steps_of
from bot.spec.source_steps import source_routes, sources_of
from bot.wakeups import agent_queue
from bot.workflows import log
from bot.workflows.queries import spec_of
from handlers.slack.words.word import Call
from pulse.errors import Conflict, Refusal
from storage.tables import Workflow


def run(call: Call) -> View:
    goal = _started_here(call.goal)
    name = known_name(spec_of(goal), call.argument) if call.argument else _only_safe_choice(goal)
    if broken := broken_plans.refusing(call.tx, goal, name):
        # Raising it would undo the fix that has gone to the Builder.
        return call.say(f"I have not started {name}. {broken}")
    why = None if call.who.id == goal.owner else f"{call.who.name or 'A collaborator'} asked for it."
    result = attempt(call.tx, goal, StartRun(name=name), Actor(call.who.id, address=call.later), why)
    if isinstance(result, str):
        return call.say(f"{result} I will say how it went.")
    if standing := answer_of(result):
        so = "so I am starting it" if chosen_action(result) else "so I have not started it"
        # The reply may be in a channel, where the owner's own words do not belong.
        return call.say(f"The owner’s standing answer to that is “{standing.option or 'No'}”, {so}.")
    if call.who.id == goal.owner or not result.asked_because:
        return views.Cards(goal=goal.id, decisions=[result.id])
    whose = "the owner’s" if result.owner_only else "someone else’s"
    lead = f"That needs {whose} approval first. I will tell you the answer."
    return views.Cards(goal=goal.id, decisions=[result.id], lead=lead)


def stop(call: Call) -> View:
    goal = call.goal
    stopped = launches.stop(call.tx, goal, f"{call.who.name or 'Someone'} stopped it")
    remote_step = remote_waits.under_way(call.tx, goal)
    if remote_step and not stopped:
        remote_steps.give_up(call.tx, remote_step, "it was stopped")
        log.record(call.tx, goal, f"Stopped waiting for the step {remote_step.step}", person=call.who.id)
        return call.say(
            f"I have stopped waiting for {remote_step.step}. It may still be running where it is."
        )
    if not stopped:
        idle = f"I am running nothing for {_started_here(goal).name}."
        raise Conflict(f"{idle} To keep the next run from starting, say `hold`.")
    log.record(call.tx, goal, "Stopped its runs", person=call.who.id)
    said = f"I am stopping {goal.name}’s run, and no further step will start."
    if remote_step:
        said = f"No further step of {goal.name} will start. {remote_waits.cannot_stop(remote_step)}"
    if own_schedules(spec_of(goal)):
        said += " Its schedule goes on; `hold` stops that too."
    return call.say(said)


def hold(call: Call) -> View:
    goal = _started_here(call.goal)
    under_way = "I am stopping the one under way." if launches.is_busy(call.tx, goal) else None
    if remote_step := remote_waits.under_way(call.tx, goal):
        under_way = remote_waits.cannot_stop(remote_step)
    holds.hold(call.tx, goal, call.who.id)
    lifted = "you say" if call.who.id == goal.owner else "its owner says"
    said = [
        f"{goal.name} is on hold: I start no runs until {lifted} `resume`.",
        under_way,
        "Checks and alarms go on.",
        holds.ELSEWHERE if starts_elsewhere(spec_of(goal)) else None,
    ]
    return call.say(" ".join(filter(None, said)))


def review(call: Call) -> View:
    agent_queue.start_review(call.tx, call.goal, call.later)
    return call.say(f"I have begun a full review of {call.goal.name}, and will say what it finds.")


def names_to_run(goal: Workflow) -> list[str]:
    spec = spec_of(goal)
    return [*spec.routes, *spec.steps, *source_routes(spec), *sources_of(spec)]


def _started_here(goal: Workflow) -> Workflow:
    if not starts_any(spec_of(goal)):
        raise Refusal(f"I only watch {goal.name}, so I cannot start or stop it; do that where it runs.")
    return goal


def _only_safe_choice(goal: Workflow) -> str:
    """What to run when no name is given: the only choice, if other people would see nothing of it."""
    spec = spec_of(goal)
    names = [name for name in spec.routes or spec.steps if can_start(spec, name)]
    names = names or source_routes(spec) or list(spec.steps)
    if len(names) == 1 and all(step.effect is Effect.RUN for _, step in steps_of(spec, names[0])):
        return names[0]
    choices = [f"`run {goal.slug} {name}`" for name in names[:10]]
    raise Refusal(f"Say what to run: {phrases.listed(choices, 'or')}.")
