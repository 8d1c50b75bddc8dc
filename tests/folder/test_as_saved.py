"""Files as editors save them and as people type them."""

import pytest

from bot.spec.folder import read_folder
from bot.spec.soul import parse_soul
from tests.folder.kit import SOUL, WORKFLOW, parse, refusal

SAVED = {
    "byte order mark": lambda text: "\ufeff" + text,
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "no last line end": str.rstrip,
    "document marker": lambda text: "---\n" + text,
    "wide indent": lambda text: text.replace("  ", "    "),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_how_a_file_was_saved_changes_nothing(tmp_path, saved):
    (tmp_path / "workflow.yml").write_bytes(saved(WORKFLOW).encode())
    (tmp_path / "soul.md").write_bytes(saved(SOUL).encode())
    folder = read_folder(tmp_path)
    assert (folder.spec, parse_soul(folder.soul)) == (parse(WORKFLOW), parse_soul(SOUL))


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("kind: level", "kind: Level"),
        ("keep: true", "keep: Yes"),
        ("12500", "12,500"),
        ("12500", '"12.5k"'),
        ("2027-06-30", "2027/6/30"),
        ("2027-06-30", "30 Jun 2027"),
        ("2027-06-30", "June 30th, 2027"),
        ('"08:30"', "8:30"),
        ('"08:30"', "8:30 AM"),
        ("5d", "5 days"),
        ("Europe/Lisbon", "europe/lisbon"),
        ("Café Letter", "Café\xa0Letter"),
        ("[count, write, send]", "count, write, send"),
        ("[U034GHIJKL]", "U034GHIJKL, U034GHIJKL"),
    ],
)
def test_how_a_value_was_typed_changes_nothing(clean, typed):
    assert clean in WORKFLOW
    assert parse(WORKFLOW.replace(clean, typed)) == parse(WORKFLOW)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["workflow.yml", "soul.md"])
def test_another_encoding_is_refused(tmp_path, name, encoding):
    (tmp_path / "workflow.yml").write_bytes(WORKFLOW.encode())
    (tmp_path / name).write_text("# Café\n", encoding=encoding)
    assert f"{name}, line 1: this is not UTF-8" in refusal(read_folder, tmp_path)


@pytest.mark.parametrize(
    ("name", "saved_as"),
    [("soul.md", "SOUL.md"), ("soul.md", "soul.md.txt"), ("workflow.yml", "workflow.yaml")],
)
def test_a_misnamed_file_is_not_passed_over(tmp_path, name, saved_as):
    (tmp_path / "workflow.yml").write_bytes(WORKFLOW.encode())
    (tmp_path / "soul.md").write_bytes(SOUL.encode())
    (tmp_path / name).rename(tmp_path / saved_as)
    if (tmp_path / name).exists():
        pytest.skip("this file system ignores letter case")
    assert f"{saved_as} is not read under that name; rename it to {name}" in refusal(read_folder, tmp_path)


def test_a_code_fence_copied_with_the_file_is_named():
    assert "line 1: a code fence" in refusal(parse, f"```yaml\n{WORKFLOW}```\n")


def test_an_empty_soul_is_no_soul(tmp_path):
    (tmp_path / "workflow.yml").write_bytes(WORKFLOW.encode())
    (tmp_path / "soul.md").write_text("\n")
    assert read_folder(tmp_path).soul == ""
