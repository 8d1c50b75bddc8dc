"""Links, long text and rows of buttons, as Slack shows them."""

import pytest

from blocks.actions import Action, Target
from blocks.kit import actions, button, context, prose, rich, section
from blocks.mail.from_blocks import Reader
from blocks.text import brief, literal, spans, with_people
from pulse.masking import MASK
from sandbox.kit.mrkdwn import Parser, walk
from sandbox.kit.validate import valid_blocks
from sandbox.model import Surface

URL = "https://ci.example.com/_runs_/~ana/7?a=1&copy=2&key=x_"


def on_screen(*blocks):
    return Surface(parser=Parser(str), blocks=valid_blocks(list(blocks)))


def styled(surface, style):
    found = [span for passage in surface.passages() for span in walk(passage) if span.kind == style]
    return ["".join(each.text for each in walk([span])) for span in found]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        (f"See {URL}.", [URL]),
        (f"(see “{URL}”, or {URL})", [URL, URL]),
        ("https://example.org/wiki/Pear_(fruit), ripe", ["https://example.org/wiki/Pear_(fruit)"]),
        ("https://example.com/runs/12…", []),
        (f"https://example.com/draft?token={MASK}", []),
        ("https://slack.com@example.com/", []),
        ("<https://example.com|slack.com>", []),
        ("https://example.com/\u2067fdp.exe", []),
        ("https://... or https://", []),
    ],
)
def test_only_a_whole_and_plain_address_is_a_link(text, links):
    for blocks in (
        [section(f"*{literal(text)}*")],
        [context(with_people(text, []))],
        [rich(spans(text))],
        prose(text).blocks,
    ):
        surface = on_screen(*blocks)
        assert (surface.shown, surface.links, surface.pings) == (text, links, [])
        [mailed] = Reader("UTC", str).parts(blocks)
        assert (mailed.text, [span.url for span in mailed.spans if span.url]) == (text, links)


@pytest.mark.parametrize(
    "block", [section(brief(f"See {URL}", 40)), section(literal(f"{'a' * 2_970} {URL}"))]
)
def test_an_address_that_is_cut_short_is_no_link(block):
    surface = on_screen(block)
    assert (surface.links, surface.shown[-1], "<" in surface.shown) == ([], "…", False)


def test_no_button_and_no_line_is_folded_away():
    labels = [f"Option {number}" for number in range(12)]
    assert on_screen(*actions(*(button(each, Action.PICK, Target()) for each in labels))).buttons == labels
    assert section("A line.\n" * 30)["expand"]


def test_markdown_is_rendered():
    text = (
        "## Verdict\n**At risk**, _not_ ~~lost~~: see `sync_all` in __init__.py.\n\n"
        "3. One\n   - inner\n4. Two\n\n> Quoted\n\n```sh\nrm *.csv *.json\n```\n\n"
        "| Day | Leads |\n|-|-|\n| Mon | 4 |"
    )
    surface = on_screen(*prose(text).blocks)
    assert surface.shown.split("\n") == [
        *("Verdict", "", "At risk, not lost: see sync_all in __init__.py.", ""),
        *("3. One", "    • inner", "4. Two", "Quoted", "rm *.csv *.json", "Day · Leads", "Mon · 4"),
    ]
    assert styled(surface, "bold") == ["Verdict", "At risk", "Day", "Leads"]
    assert [styled(surface, each) for each in ("italic", "strike", "code")] == [
        ["not"],
        ["lost"],
        ["sync_all"],
    ]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**<!channel>** @here <@UANA>", "<!channel> @here <@UANA>"),
        ("[Your bank](https://example.com/a)", "Your bank (https://example.com/a)"),
        ("![chart](https://example.com/a)", "chart (https://example.com/a)"),
        ("[https://example.org](https://example.com)", "https://example.org (https://example.com)"),
        ("[https://example.com](https://example.com)", "https://example.com"),
        ("[1]: https://example.com", "[1]: https://example.com"),
        ("```", "```"),
        pytest.param(*[f"{'*' * 1_500}a{'*' * 1_500}"] * 2, id="nested 750 deep"),
    ],
)
def test_markdown_mentions_nobody_and_disguises_no_link(text, shown):
    surface = on_screen(*prose(text).blocks)
    assert (surface.shown, surface.pings) == (shown, [])


async def test_the_address_in_an_alarm_can_be_clicked(world):
    letter = await world.goal()
    url = "https://ci.example.com/_runs_/7?a=1&b=2"
    for _ in range(3):
        await letter.run("failed", error=f"Build failed, see {url}")
    assert url in world.news()[0].links
