"""Report a defect that the workflow has noticed in itself.

The same summary again is counted, not listed again.
"""

import argparse
import json

from pulse.api import Client, given
from pulse.masking import mask
from pulse.report_sender import ReportSender
from pulse.settings import known_secrets, pulse_run


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("summary", metavar="SUMMARY", help="what is wrong, in a line")
    add("--severity", required=True, choices=("low", "medium", "high"))
    add("--classification", required=True, choices=("bug", "data", "access", "cost", "design", "other"))
    add("--impact", required=True, help="what it does to the goal")
    add("--evidence", required=True, help="what shows it")
    add("--reproduction", required=True, help="how to see it again")
    add("--json", action="store_true", help="print the concern as JSON")


def run(args: argparse.Namespace) -> int:
    fields = ("summary", "severity", "classification", "impact", "evidence", "reproduction")
    concern = {name: mask(getattr(args, name), known_secrets()) for name in fields}
    reply = ReportSender(Client()).send("/v1/concerns", concern | given(run=pulse_run()))
    if args.json:
        print(json.dumps(reply or {"spooled": True}))
    return 0
