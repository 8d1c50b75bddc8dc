"""What whoever adds a connector must keep true."""

from bot.spec.plan import fingerprint
from bot.spec.steps import REMOTES
from bot.spec.workflow import WATCHES
from jobs.connectors.registry import CONNECTORS, HOOKS
from tests.folder.kit import parse


def test_each_key_of_workflow_yml_has_the_connector_that_it_is_named_for():
    registered = {each.spec.connector.lower(): each.spec for each in CONNECTORS}
    assert REMOTES.items() <= registered.items()
    assert {key: watch.connector.lower() for key, watch in WATCHES.items()} == {key: key for key in WATCHES}
    assert WATCHES.keys() == {name.lower() for name in HOOKS}


def test_a_new_key_leaves_the_fingerprints_of_approved_plans_as_they_are():
    steps = "{a: {command: [x]}, b: {webhook: '${URL}'}, c: {github: {repo: a/b, workflow: a.yml}}}"
    spec = parse(f"slug: letter\nowner: U012ABCDEF\nsteps: {steps}\nroutes: {{all: [a, b, c]}}\n")
    assert fingerprint(spec, "all") == "9b21dd9e53b70645845255aa3df7b984"
