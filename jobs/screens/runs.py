"""A goal's jobs, their runs, and a run's log."""

from blocks import jobs, run_log
from blocks.kit import Drawn
from blocks.text import Json
from bot.alarms.alarm_runs import run_of
from bot.messages import views
from bot.reports.jobs import add_recent_runs, jobs_of, runs_of
from bot.workflows.access import Role, role
from bot.workflows.queries import by_id, own_row
from jobs.screens.goals import within
from jobs.screens.screen import Screen
from pulse.errors import NotFound
from storage.tables import Alarm, Run, Workflow


def job_list(screen: Screen, view: views.Jobs) -> Drawn:
    workflow = screen.goal(by_id(screen.tx, view.goal).id)
    every = jobs_of(screen.tx, workflow)
    page = within(view.page, len(every), jobs.JOBS_A_PAGE)
    listed = every[page * jobs.JOBS_A_PAGE :][: jobs.JOBS_A_PAGE]
    add_recent_runs(screen.tx, workflow, listed)
    # In a channel anyone may be reading, and each click is checked.
    offered = role(screen.viewer, workflow) if screen.viewer else Role.OWNER
    return jobs.job_list(view.model_copy(update={"page": page}), workflow, every, listed, offered)


def on_a_goals_page(screen: Screen, workflow: Workflow) -> list[Json]:
    every = jobs_of(screen.tx, workflow)
    listed = every[: jobs.JOBS_A_PAGE]
    add_recent_runs(screen.tx, workflow, listed)
    return jobs.on_a_goals_page(workflow, every, listed, role(screen.viewer, workflow))


def job_page(screen: Screen, view: views.Job) -> Drawn:
    workflow = screen.goal(by_id(screen.tx, view.goal).id)
    job = next((each for each in jobs_of(screen.tx, workflow) if each.route == view.route), None)
    if job is None:
        raise NotFound(f"{workflow.name} no longer has that job; `jobs {workflow.slug}` lists those it has.")
    add_recent_runs(screen.tx, workflow, [job])
    runs = runs_of(screen.tx, workflow, job.route, view.page * jobs.RUNS_A_PAGE, jobs.RUNS_A_PAGE + 1)
    return jobs.job_page(view, workflow, job, runs, role(screen.viewer, workflow))


def log_page(screen: Screen, view: views.RunLog) -> Drawn:
    workflow = screen.goal(view.goal, Role.COLLABORATOR, "read a run’s log")
    alarm = own_row(screen.tx, workflow, Alarm, view.alarm) if view.alarm else None
    run = run_of(screen.tx, alarm) if alarm else own_row(screen.tx, workflow, Run, view.run or 0)
    if run is None:
        raise NotFound(f"That run is no longer there; `jobs {workflow.slug}` lists the others.")
    is_a_job = any(each.route == run.route for each in jobs_of(screen.tx, workflow))
    return run_log.log_page(view, workflow, run, is_a_job=is_a_job)
