"""A workflow that asks its owner before it acts, over Pulse's HTTP API.

Set PULSE_URL and PULSE_TOKEN, for a goal with a count metric named `contacted`.
"""

import json
import os
import sys
import time
import uuid
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

EMAILS_FOR = {"Send all 40": 40, "Send the 12 warmest leads only": 12, "Skip this week": 0}


def call(path: str, body: object = None) -> Any:
    """Tries until Pulse answers. Every write here has an id, so a repeat changes nothing."""
    url = os.environ.get("PULSE_URL", "http://127.0.0.1:8720").rstrip("/") + path
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, {"Content-Type": "application/json"})
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['PULSE_TOKEN']}")
    while True:
        try:
            with urlopen(request, timeout=40) as response:
                return json.load(response)
        except HTTPError as error:
            if error.code < 500 and error.code != 429:
                sys.exit(f"Pulse refused: {error.read().decode()}")
        except (OSError, HTTPException):
            pass  # Pulse is restarting, and the question is safe on its disk.
        time.sleep(1)


def main() -> None:
    if not os.environ.get("PULSE_TOKEN"):
        sys.exit("PULSE_TOKEN is not set; get one from `/pulse connect` in Slack.")
    batch = f"outreach-{uuid.uuid4()}"
    # An approval goes to one caller. Under this name, a reply that was lost can be read again.
    as_me = f"collector={uuid.uuid4()}"
    question = {
        "id": batch,
        "question": "Send this week's 40 outreach emails?",
        "options": list(EMAILS_FOR),
        "recommend": "Send all 40",
        "why": "All 40 addresses are verified, and none has been written to before.",
        "blocks": "this week's outreach",
    }
    decision = call(f"/v1/decisions?{as_me}", question)
    print("Waiting for an answer in Slack…", flush=True)
    while decision["state"] == "open":
        decision = call(f"/v1/decisions/{batch}?wait=30&{as_me}")

    answer = decision["answer"]
    if answer is None:
        print(f"Done: the question is {decision['state']}, so nothing was sent.")
        return
    print(f"The answer: {answer['option'] or answer['text'] or 'no'}")
    if answer["reason"]:
        print(f"The reason: {answer['reason']}")

    # A refusal, or the owner's own words, approves nothing.
    emails = EMAILS_FOR.get(answer["option"], 0)
    result = f"contacted {emails} leads (an example: no real email was sent)"
    call("/v1/readings", {"id": batch, "metric": "contacted", "value": emails})
    call(f"/v1/decisions/{batch}/applied", {"stopped": not emails, "result": result.capitalize()})
    print(f"Done: {result}.")


if __name__ == "__main__":
    main()
