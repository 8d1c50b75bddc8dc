"""A goal's jobs: the list, and a job's own page with its runs."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from blocks import alarms
from blocks.actions import Action, Target
from blocks.kit import DIVIDER, Drawn, actions, button, context, link, menu, pager, section, sections
from blocks.text import Json, ago, brief, dotted, literal, when
from bot.alarms.failure_checks import error_of
from bot.alarms.ledger import is_snoozed
from bot.lib import clock, phrases
from bot.messages import views
from bot.reports.jobs import Job, JobState, RunResult, next_due
from bot.spec.source_steps import is_source, metric_of
from bot.workflows.access import Role
from bot.workflows.queries import spec_of
from storage.tables import Run, RunStatus, Workflow

# With their menus, more would pass Slack's unpublished limit of about 11,000 characters on a message.
JOBS_A_PAGE = 8
RUNS_A_PAGE = 10
STATES = {
    JobState.FAILING: (":red_circle:", "failing"),
    JobState.STUCK: (":red_circle:", "stuck"),
    JobState.QUIET: (":red_circle:", "gone quiet"),
    JobState.UNUSUAL: (":large_yellow_circle:", "unusual"),
    JobState.FAILED: (":large_yellow_circle:", "failed last time"),
    JobState.PAUSED: (":double_vertical_bar:", "paused"),
    JobState.NEW: (":white_circle:", "with no result yet"),
    JobState.WORKING: (":large_green_circle:", "working"),
}
NO_JOBS = "A job is listed once it has a schedule, or has reported a run. `connect` shows its owner how."
MARKS = "Last runs, oldest first: ✓ succeeded, ✗ failed, ! unusual, – stopped, … not ended"


def job_list(
    view: views.Jobs, workflow: Workflow, every: Sequence[Job], page: Sequence[Job], role: Role
) -> Drawn:
    if not every:
        return Drawn("Jobs", [section(f"*{literal(workflow.name)} has no jobs yet.* {NO_JOBS}")])
    skipped = view.page * JOBS_A_PAGE
    place = f"{skipped + 1} to {skipped + len(page)} of {len(every)}, the troubled first"
    blocks = [
        section(
            f"*{literal(workflow.name)} has {phrases.counted(len(every), 'job')}:* {tally(workflow, every)}"
        ),
        *(row(workflow, job, role, view.page) for job in page),
        *_footnote(page, place * (len(every) > len(page))),
    ]
    return Drawn("Jobs", blocks + pager(view, view.page, more=skipped + len(page) < len(every)))


def on_a_goals_page(workflow: Workflow, every: Sequence[Job], page: Sequence[Job], role: Role) -> list[Json]:
    rest = link(f"All {len(every):,} jobs", views.Jobs(goal=workflow.id)) if len(every) > len(page) else None
    counts = [context(tally(workflow, every))] * (len(every) > 1)
    return [*counts, *(row(workflow, job, role) for job in page), *_footnote(page), *actions(rest)]


def tally(workflow: Workflow, jobs: Sequence[Job]) -> str:
    counts = Counter(_state(workflow, job)[1] for job in jobs)
    return dotted(*(f"{how_many:,} {state}" for state, how_many in counts.items()))


def row(workflow: Workflow, job: Job, role: Role, listed_on: int = 0) -> Json:
    opens = views.Job(goal=workflow.id, route=job.route, listed_on=listed_on)
    if role < Role.COLLABORATOR:
        return section(_summary(workflow, job), link("Open", opens))
    pages: dict[str, views.View] = {"Open": opens}
    if job.last:
        pages["Read the log"] = views.RunLog(goal=workflow.id, run=job.last.id)
    choices = {}
    if not all(map(is_snoozed, job.alarms)):
        choices["Snooze a day"] = Action.SNOOZE_JOB
    if role >= Role.STAND_IN and not is_source(job.route):
        choices |= {"Resume": Action.RESUME_JOB} if job.paused_at else {"Pause": Action.PAUSE_JOB}
    more = menu(choices, Target(goal=workflow.id, name=job.route, number=1), pages)
    return section(_summary(workflow, job), more)


def job_page(view: views.Job, workflow: Workflow, job: Job, runs: Sequence[Run], role: Role) -> Drawn:
    """Draws a job. `runs` has one more than a page, if there are more."""
    back = link("← All jobs", views.Jobs(goal=workflow.id, page=view.listed_on))
    blocks = [
        *actions(back),
        *sections([_summary(workflow, job), *alarms.lines(workflow, job.alarms)]),
        context(literal(workflow.name), literal(_expected(workflow, job))),
        *actions(*_controls(workflow, job, role)),
        *[DIVIDER] * bool(runs),
        *(_run_row(run, role) for run in runs[:RUNS_A_PAGE]),
    ]
    return Drawn("Job", blocks + pager(view, view.page, more=len(runs) > RUNS_A_PAGE))


def name_of(route: str) -> str:
    return f"Source of {metric_of(route)}" if is_source(route) else route or "Unnamed runs"


def result(run: RunResult) -> str:
    """How a run went, when, and how long it took."""
    if run.status is RunStatus.STARTED:
        return f"started {ago(run.started_at)}, and has not ended"
    if run.ended_at is None:
        return f"started {ago(run.started_at)}, and never reported its end"
    went = "was stopped" if run.stopped else f"{'was ' * (run.status is RunStatus.INTERRUPTED)}{run.status}"
    return dotted(f"{went} {ago(run.ended_at)}", f"took {_length(run.took)}" if run.took else None)


def _summary(workflow: Workflow, job: Job) -> str:
    icon, state = _state(workflow, job)
    if job.paused_at:
        state += f" {ago(job.paused_at)}"
    snoozes = [each.snoozed_until for each in job.alarms if each.snoozed_until and is_snoozed(each)]
    top = dotted(
        f"{icon} *{literal(name_of(job.route))}*",
        state.removeprefix("with "),
        f":zzz: snoozed until {when(min(snoozes))}" if snoozes else None,
        f"running since {when(job.running_since)}" if job.running_since else None,
        _due(workflow, job),
    )
    if not job.recent:
        return top
    marks = "".join(map(_mark, reversed(job.recent)))
    return f"{top}\n{dotted(f'`{marks}`', job.last and result(job.last))}"


def _state(workflow: Workflow, job: Job) -> tuple[str, str]:
    """A paused goal's jobs are not judged, so none is said to be working."""
    if workflow.paused_at and not job.paused_at:
        return STATES[JobState.PAUSED][0], "paused with the goal"
    return STATES[job.state]


def _due(workflow: Workflow, job: Job) -> str | None:
    if not (due := next_due(workflow, job)):
        return None if job.schedules else "no schedule"
    return f"next due {when(due)}" if due > clock.now() else f"due since {when(due)}"


def _expected(workflow: Workflow, job: Job) -> str:
    spec = spec_of(workflow)
    if job.paused_at:
        return "Until it is resumed, I raise no alarm for it and start no scheduled run of it."
    if job.schedules:
        times = phrases.listed(
            [f"{each.in_words()} ({each.zone(workflow.timezone)})" for each in job.schedules]
        )
        return f"{'Fetched' if is_source(job.route) else 'Expected'} {times}."
    if allowed := spec.silence_allowed(job.route):
        return f"Expected at least once in {phrases.exact_span(allowed)}."
    return "I tell of its failures, but would not notice if it stopped."


def _controls(workflow: Workflow, job: Job, role: Role) -> list[Json]:
    buttons = []
    if role >= Role.COLLABORATOR:
        buttons += alarms.answer_buttons(workflow, job.alarms)
    if role >= Role.COLLABORATOR and not all(map(is_snoozed, job.alarms)):
        for label, days in {"Snooze a day": 1, "Snooze a week": 7}.items():
            buttons.append(
                button(label, Action.SNOOZE_JOB, Target(goal=workflow.id, name=job.route, number=days))
            )
    if role >= Role.STAND_IN and not is_source(job.route):
        switch = alarms.resume_job_button if job.paused_at else alarms.pause_job_button
        buttons.append(switch(workflow, job.route))
    return buttons


def _run_row(run: Run, role: Role) -> Json:
    it = RunResult.of(run)
    line = dotted(
        f"`{_mark(it)}` {when(run.started_at)}",
        result(it),
        f"${run.cost_usd:,.2f}" if run.cost_usd else None,
    )
    if role < Role.COLLABORATOR:
        return section(line)
    if it.has_failed and run.ended_at and (error := error_of(run)):
        line += f"\n> {brief(phrases.cause(error, 200))}"
    has_words = run.log or run.error or run.steps or run.warnings
    return section(
        line, link("Read the log", views.RunLog(goal=run.workflow_id, run=run.id)) if has_words else None
    )


def _footnote(jobs: Sequence[Job], place: str = "") -> list[Json]:
    marks = MARKS * any(job.recent for job in jobs)
    return [context(place, marks)] if place or marks else []


def _mark(run: RunResult) -> str:
    if run.status is RunStatus.STARTED:
        return "…"
    if run.status is RunStatus.SUCCEEDED:
        return "!" if run.is_odd else "✓"
    return "–" if run.stopped else "✗"


def _length(took: timedelta) -> str:
    return phrases.span(took) if took >= timedelta(seconds=1) else "under a second"
