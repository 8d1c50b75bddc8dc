import re

from sandbox.manifest import read_manifest
from tests.operating.machine import ROOT


def test_the_manual_gives_a_reason_for_exactly_the_scopes_of_the_manifest():
    scopes = (ROOT / "docs/reference/security.md").read_text().split("\n## Scopes\n")[1].split("\n## ")[0]
    assert sorted(re.findall(r"(?m)^\| `(\S+)` \| \S.* \|$", scopes)) == sorted(read_manifest().scopes)
