"""Alarms: as their own message, and as lines in another."""

from collections.abc import Callable, Sequence

from blocks.actions import Action, Form, Target
from blocks.kit import Drawn, actions, button, context, link, sections
from blocks.text import Json, ago, literal, mention, when
from bot.alarms import titles
from bot.alarms.alarm_runs import OF_ONE_RUN
from bot.alarms.kinds import RUN_ALARMS, UNMEASURED, Button, kind_of
from bot.alarms.ledger import is_ringing, is_snoozed
from bot.alarms.sentences import account, advice, ending, since_the_last
from bot.alarms.survey import facts_of, is_silenced
from bot.lib import phrases
from bot.messages.views import Jobs, RunLog
from bot.metrics.status.assessment import assessment_of
from bot.policy.holds import ELSEWHERE
from bot.spec.plan import starts_any, starts_elsewhere
from bot.workflows.queries import spec_of
from storage.tables import Alarm, AlarmKind, Decision, Workflow

MOST_LINES = 25
MOST_QUESTIONS = 5
MOST_LOGS = 4


def message(
    workflow: Workflow,
    alarms: Sequence[Alarm],
    asked: Sequence[Decision],
    lead: str | None,
    *,
    for_owner: bool,
    steers: bool,
    reader: str | None,
) -> Drawn:
    alarms = in_order(alarms)
    ringing = list(filter(is_ringing, alarms))
    told = _listed(alarms, "• " * (len(alarms) > 1), lambda alarm: _line(workflow, alarm))
    icon, title = heading(workflow, alarms)
    head = f"{icon} *{literal(title)}*"
    summary = f"{title}. {account(workflow, alarms[0])}" if alarms else f"{title}."
    if not ringing:
        past = [each for each in alarms if facts_of(each).past and steers]
        paused = _paused_jobs(workflow, alarms) if for_owner and not is_silenced(workflow) else []
        left = actions(*_log_buttons(workflow, past), *(resume_job_button(workflow, job) for job in paused))
        return Drawn(summary, [*sections([head, *told]), *_afterword(workflow, for_owner=for_owner), *left])
    blocks = (
        [context(lead)] if lead and not all(is_snoozed(each) or each.taken_by for each in ringing) else []
    )
    blocks += sections([head, *told, *taken(ringing), *_snoozed(ringing)])
    batch = ringing[0].batch
    buttons = actions(
        *answer_buttons(workflow, ringing),
        reading_button(workflow, ringing),
        *_take_buttons(workflow, ringing, reader) * steers,
        *_log_buttons(workflow, ringing) * steers,
        snooze_button(workflow, ringing, 1, batch),
        snooze_button(workflow, ringing, 7, batch),
        _narrowest_pause(workflow, ringing) if for_owner else None,
        link("See the jobs", Jobs(goal=workflow.id)) if len(titles.jobs_of(ringing)) > 1 else None,
        *retire_buttons(workflow, ringing),
    )
    blocks += [context(advice(workflow, ringing[0], asked)), *buttons]
    return Drawn(summary, blocks)


def heading(workflow: Workflow, alarms: Sequence[Alarm]) -> tuple[str, str]:
    """An alarm message's icon and title. Only an alarm whose cause has ended is said to be over."""
    name = workflow.name
    if ringing := list(filter(is_ringing, alarms)):
        return ":rotating_light:", titles.title(workflow, in_order(ringing))
    if is_silenced(workflow):
        return ":double_vertical_bar:", f"{name} is {'archived' if workflow.archived_at else 'paused'}"
    if past := [each for each in alarms if facts_of(each).past]:
        return ":warning:", titles.title(workflow, in_order(past))
    about = titles.subject(workflow, alarms)
    if _paused_jobs(workflow, alarms):
        return ":double_vertical_bar:", f"{about} is paused"
    if any(each.dropped or not each.closed_at for each in alarms):
        return ":heavy_minus_sign:", f"{about}: this alarm was closed"
    return ":white_check_mark:", f"{about}: this alarm is over"


def unsettled(open_alarms: int, untold_failures: int) -> str:
    """What a line that sounds like an all-clear must add, if anything."""
    parts = {"open alarm": open_alarms, "recent problem": untold_failures}
    counts = [phrases.counted(how_many, what) for what, how_many in parts.items() if how_many]
    return f"Still to note: {phrases.listed(counts)}." if counts else ""


def under_status(workflow: Workflow, alarms: Sequence[Alarm], asked: Sequence[Decision]) -> list[str]:
    """Lists the open alarms below a status headline, without repeating since when nothing is measured."""
    assessment = assessment_of(workflow)

    def line(alarm: Alarm) -> str:
        if assessment.gap and alarm.kind in UNMEASURED and alarm.subject == assessment.metric:
            return f"{since_the_last(alarm)} {advice(workflow, alarm, asked)}".lstrip()
        return _line(workflow, alarm)

    untold = [f":warning: {unsettled(0, workflow.untold_failures)}"] * bool(workflow.untold_failures)
    return [*_listed(in_order(alarms), ":rotating_light: ", line), *taken(alarms), *_snoozed(alarms), *untold]


def lines(workflow: Workflow, alarms: Sequence[Alarm]) -> list[str]:
    return _listed(in_order(alarms), ":rotating_light: ", lambda alarm: _line(workflow, alarm))


def answer_buttons(workflow: Workflow, alarms: Sequence[Alarm]) -> list[Json]:
    """The buttons that answer what alarms ask. Where several ask, each says which it answers."""
    asking = [(alarm, answers) for alarm in in_order(alarms) if (answers := _answers(workflow, alarm))]
    buttons = []
    for alarm, answers in asking[:MOST_QUESTIONS]:
        subject = f"{alarm.subject}{' run' * (alarm.kind is AlarmKind.UNUSUAL_RUN)}".replace("_", " ").strip()
        which = f": {subject}" if subject and len(asking) > 1 else ""
        buttons += [button(label + which, *does) for label, does in answers.items()]
    return buttons


def _answers(workflow: Workflow, alarm: Alarm) -> dict[str, tuple[Action, Target]]:
    of_a_run = alarm.kind is AlarmKind.UNUSUAL_RUN
    about = (
        Target(goal=workflow.id, id=alarm.id) if of_a_run else Target(goal=workflow.id, name=alarm.subject)
    )
    does = {
        Button.VOUCH: (Action.VOUCH, about),
        Button.REJECT: (Action.REJECT, about),
        Button.NEW_NORMAL: (Action.NEW_NORMAL, about),
    }
    if facts_of(alarm).lost_at:
        does[Button.CONFIRM_RUN] = Action.CONFIRM_RUN, Target(goal=workflow.id, id=alarm.id)
    return {label: does[each] for each, label in kind_of(alarm).buttons.items() if each in does}


def reading_button(workflow: Workflow, alarms: Sequence[Alarm]) -> Json | None:
    for alarm in alarms:
        if label := kind_of(alarm).buttons.get(Button.TYPE_READING):
            return button(label, Form.REPORT, Target(goal=workflow.id, name=alarm.subject))
    return None


def snooze_button(
    workflow: Workflow, alarms: Sequence[Alarm], days: int = 7, batch: int | None = None
) -> Json | None:
    if all(map(is_snoozed, alarms)):
        return None
    label = f"Snooze a {'day' if days == 1 else 'week'}"
    return button(label, Action.SNOOZE, Target(goal=workflow.id, id=batch, number=days))


def pause_button(workflow: Workflow) -> Json:
    ask = f"I will say nothing about this goal until you resume it. {_work_while_paused(workflow)}"
    return button("Pause the goal", Action.PAUSE, Target(goal=workflow.id), ask=ask)


def pause_job_button(workflow: Workflow, route: str) -> Json:
    return button("Pause the job", Action.PAUSE_JOB, Target(goal=workflow.id, name=route))


def resume_job_button(workflow: Workflow, route: str) -> Json:
    return button("Resume the job", Action.RESUME_JOB, Target(goal=workflow.id, name=route))


def _narrowest_pause(workflow: Workflow, alarms: Sequence[Alarm]) -> Json | None:
    """Trouble with some jobs is no reason to silence the others."""
    if not all(map(titles.job_of, alarms)):
        return pause_button(workflow)
    job, *others = titles.jobs_of(alarms)
    return None if others else pause_job_button(workflow, job)


def _paused_jobs(workflow: Workflow, alarms: Sequence[Alarm]) -> list[str]:
    """The one job that the alarms are all about, if it is paused."""
    job = {each.subject if each.kind in RUN_ALARMS else None for each in alarms}
    return [each for each in workflow.paused_routes or () if {each} == job and each]


def _log_buttons(workflow: Workflow, alarms: Sequence[Alarm]) -> list[Json]:
    by_job = {each.subject: each for each in reversed(alarms) if each.kind in OF_ONE_RUN}
    is_alone = len({each.subject for each in alarms}) == 1
    return [
        link(
            "Read the log" if is_alone or not job else f"Log of {job}",
            RunLog(goal=workflow.id, alarm=alarm.id),
        )
        for job, alarm in sorted(by_job.items())[:MOST_LOGS]
    ]


def retire_buttons(workflow: Workflow, alarms: Sequence[Alarm]) -> list[Json]:
    """The buttons that stop expecting a route, where it is expected only because it once ran."""
    routes = dict.fromkeys(alarm.subject for alarm in alarms if facts_of(alarm).retirable)
    targets = [Target(goal=workflow.id, name=route) for route in routes][:5]
    return [button(f"Stop expecting {to.name or 'unnamed runs'}", Action.FORGET_ROUTE, to) for to in targets]


def _afterword(workflow: Workflow, *, for_owner: bool) -> list[Json]:
    if workflow.archived_at or not workflow.paused_at:
        rest = unsettled(workflow.open_alarms, workflow.untold_failures)
        return [context(rest)] if rest else []
    until = when(workflow.paused_until) if workflow.paused_until else "it is resumed"
    resume = button("Resume", Action.RESUME, Target(goal=workflow.id))
    silence = context(f"I will say nothing until {until}. {_work_while_paused(workflow)}")
    return [silence, *actions(resume if for_owner else None)]


def _work_while_paused(workflow: Workflow) -> str:
    spec = spec_of(workflow)
    if not starts_any(spec):
        return "I cannot stop the workflow itself."
    return f"I start no runs. {ELSEWHERE}" if starts_elsewhere(spec) else "I start no runs."


def in_order(alarms: Sequence[Alarm]) -> list[Alarm]:
    """Sorts alarms for reading: what is still open first, and the goal's number before its runs."""
    return sorted(alarms, key=lambda alarm: (alarm.closed_at is not None, list(AlarmKind).index(alarm.kind)))


def _listed(alarms: Sequence[Alarm], bullet: str, line: Callable[[Alarm], str]) -> list[str]:
    written = [bullet + line(alarm) for alarm in alarms[:MOST_LINES]]
    return written + [f"And {len(alarms) - MOST_LINES} more."] * (len(alarms) > MOST_LINES)


def _line(workflow: Workflow, alarm: Alarm) -> str:
    told = account(workflow, alarm, ago, literal)
    if not alarm.closed_at:
        return told
    # An alarm that was over before it opened, or whose cause was never mended, is not struck out.
    return f"{told if facts_of(alarm).past or alarm.dropped else f'~{told}~'}\n{literal(ending(alarm))}"


def taken(ringing: Sequence[Alarm]) -> list[str]:
    if not (people := list(dict.fromkeys(mention(each.taken_by) for each in ringing if each.taken_by))):
        return []
    which = "it" if all(each.taken_by for each in ringing) else "some of these"
    return [f":raising_hand: {phrases.listed(people)} {'are' if people[1:] else 'is'} on {which}."]


def _take_buttons(workflow: Workflow, ringing: Sequence[Alarm], reader: str | None) -> list[Json]:
    """Whoever has it can let go, and anyone else take over. An owner who is alone has nobody to tell."""
    if not (
        reader is None
        or workflow.stand_in
        or spec_of(workflow).collaborators
        or spec_of(workflow).alerts.channel
    ):
        return []
    target, takers = Target(goal=workflow.id, id=ringing[0].batch), {each.taken_by for each in ringing}
    if None in takers:
        return [button("I’m on it", Action.TAKE, target, style="primary")]
    take_over, let_go = button("Take over", Action.TAKE, target), button("Let go", Action.LET_GO, target)
    return [let_go if reader in takers else take_over]


def ends(ended: Sequence[tuple[Workflow, Sequence[Alarm]]]) -> Drawn:
    """For a channel: how each goal's alarms ended, and what of that goal is still open."""
    lines, summaries = [], []
    for workflow, alarms in ended:
        icon, title = heading(workflow, alarms)
        how = dict.fromkeys(ending(each) for each in alarms if each.closed_at)
        rest = unsettled(workflow.open_alarms, 0) if not any(map(is_ringing, alarms)) else ""
        lines.append(f"{icon} *{literal(title)}.* {literal(' '.join([*how, rest]).strip())}")
        summaries.append(title)
    return Drawn(". ".join(summaries), sections(lines))


def _snoozed(ringing: Sequence[Alarm]) -> list[str]:
    ends = [alarm.snoozed_until for alarm in ringing if alarm.snoozed_until and is_snoozed(alarm)]
    if not ends:
        return []
    which = "Snoozed" if len(ends) == len(ringing) else f"{len(ends)} of these snoozed"
    return [f":zzz: {which} until {when(min(ends))}."]
