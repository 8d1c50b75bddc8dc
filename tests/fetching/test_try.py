"""`pulse try`, and the mistakes in a source that are caught before anything is fetched."""

import pytest

from bot.lib.validation import validated
from bot.spec import MetricSpec
from pulse.errors import Refusal
from tests.facts import Mentions
from tests.world import ANA


async def test_the_operator_sees_a_typo_mends_it_and_nothing_is_stored(world, operator, site):
    users = site.serve({"data": {"active": 6490}})
    leads = site.serve(
        "Date,Leads\n" + "".join(f"2024-03-{day:02},{day}\n" for day in range(1, 11)), "/a.csv"
    )
    written = f"""
        slug: shop
        owner: {ANA}
        metrics:
          users: {{source: {{json: "{users}", path: data.activ}}}}
          leads: {{source: {{csv: "{leads}"}}}}
    """
    (operator.folder / "workflow.yml").write_text(written)
    tried = await operator.pulse("try", ".")
    assert tried.code == 1
    assert tried.out == Mentions("users", "could not measure", "\n", "data.activ", "such as data.active")
    assert tried.out == Mentions("leads", "would store 10 days", "1 March 2024", "10 March 2024")

    (operator.folder / "workflow.yml").write_text(written.replace("activ", "active"))
    [metric] = (await operator.pulse("try", ".", "--metric", "users", "--json")).json["metrics"]
    assert metric["readings"] == [{"date": None, "value": 6490, "labels": {}}]
    assert (await operator.pulse("token", "shop")).refusal == Mentions("shop")


@pytest.mark.parametrize(
    ("source", "facts"),
    [
        ({"path": "a"}, ("nothing to fetch", "sql, json, prometheus or csv")),
        ({"json": "https://a.test", "csv": "https://a.test"}, ("one kind", "json or csv")),
        ({"csv": "https://a.test", "path": "a"}, ("remove path",)),
        ({"jsno": "https://a.test"}, ("did you mean json?",)),
        ({"json": "a.test"}, ("not a web address",)),
        ({"json": "https://a.test", "path": "a..b"}, ("not a JMESPath",)),
        ({"sql": "select 1"}, ("needs a database",)),
        ({"sql": "select 1", "database": "postgresql://ana:hunter2@a.test/a"}, ("never stored", "${NAME}")),
        ({"csv": "https://a.test", "every": "5s"}, ("every", "1m at least")),
    ],
)
def test_a_mistake_in_a_source_is_named(source, facts):
    with pytest.raises(Refusal) as refused:
        validated(MetricSpec, {"source": source})
    assert str(refused.value) == Mentions(*facts)
