"""Every situation, by name."""

from evals.situations import checks, chores, failures, lookups, questions, reviews, talks, upkeep
from evals.stage import Situation

SITUATIONS = {
    each.name: each
    for module in (checks, questions, talks, failures, reviews, upkeep, lookups, chores)
    for each in vars(module).values()
    if isinstance(each, Situation)
}
