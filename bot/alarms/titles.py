"""The title of a message of alarms. It names the jobs in trouble, and the goal where they have no name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from bot.alarms.kinds import RUN_ALARMS
from bot.alarms.sentences import headline
from bot.lib import phrases
from storage.tables import Alarm, Workflow

MOST_NAMED = 3
_PLURALS = {"has": "have", "is": "are", "keeps": "keep"}


def title(workflow: Workflow, alarms: Sequence[Alarm]) -> str:
    """Says who is in what trouble: "backup and sync have gone quiet (Cron)"."""
    troubles: dict[str, list[str]] = defaultdict(list)
    for alarm in alarms:
        its, said = troubles[job_of(alarm)], headline(workflow, alarm)
        its += [said] * (said not in its)
    own = troubles.pop("", None)
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for job, its in troubles.items():
        alike[tuple(its)].append(job)
    clauses = [_clause(jobs, its) for its, jobs in alike.items()]
    if own:
        return ", and ".join(filter(None, [_clause([workflow.name], own), phrases.listed(clauses)]))
    return f"{phrases.listed(clauses)} ({workflow.name})"


def subject(workflow: Workflow, alarms: Sequence[Alarm]) -> str:
    """What the alarms were about, for a title that says no more of the trouble."""
    jobs = jobs_of(alarms)
    return f"{_named(jobs)} ({workflow.name})" if jobs and all(map(job_of, alarms)) else workflow.name


def job_of(alarm: Alarm) -> str:
    """The name of the job that it is about, or nothing."""
    return alarm.subject if alarm.kind in RUN_ALARMS else ""


def jobs_of(alarms: Iterable[Alarm]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(job_of, alarms))))


def _clause(names: Sequence[str], headlines: Sequence[str]) -> str:
    said = [_plural(each) if len(names) > 1 else each for each in headlines]
    return f"{_named(names)} {phrases.listed(said)}"


def _named(jobs: Sequence[str]) -> str:
    return phrases.listed(jobs) if len(jobs) <= MOST_NAMED else phrases.counted(len(jobs), "job")


def _plural(said: str) -> str:
    verb, _, rest = said.partition(" ")
    return f"{_PLURALS.get(verb, verb)} {rest}"
