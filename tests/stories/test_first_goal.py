"""From nothing to a workflow that goes on because its owner clicked."""

import asyncio
import re

from tests.world import ANA, Workflow


async def test_a_goal_made_in_one_form_is_pinged_goes_quiet_and_gets_its_answer(world):
    await world.command("new")
    form = {
        "Name": "Substack",
        "objective": "Grow it",
        "number": "subscribers",
        "Target": "7,500",
        "by": "2027-03-31",
    }
    assert await world.submit(form) == {}
    url = re.search(r"(/ping/\S+)/log .*metric=subscribers:", world.slack.modal(ANA).shown)[1]
    await world.click(world.slack.modal(ANA), "Make a token")
    letter = Workflow(world, None, re.search(r"PULSE_TOKEN=(\S+)", world.slack.modal(ANA).shown)[1], url)

    async with world.http.get(f"{url}/log?metric=subscribers:6490") as reply:
        assert await reply.text() == "OK"
    assert (await letter.status())["value"] == 6490
    world.news()

    await world.wait(days=3)
    [alarm] = world.news()
    assert "is no longer being measured and has gone quiet" in alarm.shown

    asked = await letter.ask(recommend="Publish", blocks="Monday's issue")
    waiting = asyncio.create_task(letter.get(f"/v1/decisions/{asked['id']}?wait=30"))
    [card] = world.news()
    await world.click(card, "Accept")
    assert (await waiting)["answer"]["option"] == "Publish"
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {"result": "Sent to 6,490 readers."})
    assert "Applied: Sent to 6,490 readers." in card.shown
    assert card.buttons == []
