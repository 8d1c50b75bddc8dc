"""Checks the facts in a message and leaves its wording free. slack/test_wording.py pins whole sentences."""

import re


class Mentions:
    """Equal to any text that holds the facts in this order. Like `pytest.approx`, it also works in a list.

    The facts must share a line, so that two entries of a list cannot pass for one; "\\n" leads to the next.
    A number must be whole: "2 times" is not found in "12 times", nor "$40" in "$400".
    """

    def __init__(self, *facts):
        self.facts = facts

    def __eq__(self, text):
        return isinstance(text, str) and bool(re.search(".*".join(map(_whole, self.facts)), text))

    def __repr__(self):
        return f"Mentions{self.facts!r}"


def _whole(fact):
    before = r"(?<!\d)(?<!\d[.,])" if fact[0].isdigit() else ""
    after = r"(?![.,]?\d)" if fact[-1].isdigit() else ""
    return before + re.escape(fact) + after
