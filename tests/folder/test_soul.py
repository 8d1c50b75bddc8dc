import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.spec.soul import LONGEST_SOUL, Soul, parse_soul, write_soul
from tests.folder.kit import SOUL, refusal, seeded


def test_reads_the_three_sections():
    assert parse_soul(SOUL) == Soul(
        "Fill the café's tables on quiet days.",
        "- 12,500 readers by the end of June\n- 40 orders a month",
        "Never send more than one letter a day.",
    )


@pytest.mark.parametrize(
    "text",
    [
        "# OBJECTIVE\nGrow.\n# success criteria\nMore.\n# Constraints\nNo spam.",
        "##Objective\nGrow.\n##Success Criteria\nMore.\n##Constraints\nNo spam.",
        "## 1. 🎯 Objectives\nGrow.\n## 2. Success criteria ##\nMore.\n## Constraints (hard)\nNo spam.",
        "## Objetive\nGrow.\n## Sucess Criteria\nMore.\n## Constrains\nNo spam.",
        "Objective\n=====\nGrow.\n\nSuccess Criteria\n---\nMore.\n\nConstraints\n---\nNo spam.",
        "**Objective**\nGrow.\n**Success Criteria:** More.\nConstraints: No spam.",
        "## Objective\nGrow.\n## Success Criteria\nMore.\n**Constraints:** No spam.",
        "## Constraints\nNo spam.\n## Notes\nOld.\n## Objective\nGrow.\n## Success Criteria\nMore.",
        "##\xa0Objective\n<!-- why? -->Grow.\n## Success\xa0Criteria\nMore.\n## Constraints\nNo\xa0spam.",
    ],
)
def test_reads_headings_as_people_type_them(text):
    assert parse_soul(text) == Soul("Grow.", "More.", "No spam.")


@pytest.mark.parametrize(
    "body",
    [
        "### Email\nNo spam.",
        "#growth is off limits.",
        "```\n# a comment\n## Objective\n```",
        "No spam.\n---\nNo ads.",
        "No spam.\nObjective: reviews only.",
    ],
)
def test_a_section_keeps_what_only_looks_like_its_end(body):
    assert parse_soul(f"## Objective\nGrow.\n## Constraints\n{body}") == Soul("Grow.", "", body)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Grow the letter.", "no objective"),
        ("## Objective\n<!-- fill in -->\n## Constraints\nNo spam.", "no objective"),
        ("## Non-objectives\nFame.", "no objective"),
        ("## Objective\nGrow.\0", "control character on line 2"),
        ("## Objective\n\n\x1b[32mGrow.", "control character on line 3"),
        pytest.param("## Objective\n" + "x" * LONGEST_SOUL, "shorten it to 20,000", id="long"),
    ],
)
def test_refuses_a_soul_that_it_cannot_use(text, cause):
    assert cause in refusal(parse_soul, text)


typed_lines = st.sampled_from(
    ["Grow.", "- 40 orders", "# of readers doubles", "## Notes", "### Why", "#growth", "Objective: more", ""]
)
typed = st.lists(typed_lines, max_size=4).map(lambda lines: "\n".join(lines).strip())


@seeded
@given(typed.filter(bool), typed, typed)
def test_what_is_typed_into_a_form_reads_back(objective, criteria, constraints):
    assert parse_soul(write_soul(objective, criteria, constraints)) == Soul(objective, criteria, constraints)
