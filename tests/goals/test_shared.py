"""A shared goal gathers workflows, and goals that use one thing are told of each other."""

from tests.agent.kit import newsletter, ran
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.work.kit import details, reapply
from tests.world import ANA, CLEO

AUTO = {"change": "auto", "outward": "auto"}


async def audience(world, *members, **settings):
    return await world.goal("audience", members=members, metrics={"readers": {}}, **settings)


def ask(member, text):
    return call("ask_builder", kind="fix", member=member, text=text, why="The audience needs it.")


async def test_its_status_shows_its_members_but_no_private_one(world):
    await newsletter(world)
    await world.goal("podcast", private=True)
    await audience(world, "substack", "podcast", "misspelt")
    shown = (await world.command("status audience")).shown
    assert "Substack" in shown
    assert "6,490 subscribers" in shown
    assert "2 not shown" in shown
    assert "odcast" not in shown


async def test_a_member_that_turns_private_leaves_what_was_posted(world):
    letter = await newsletter(world)
    await audience(world, "substack")
    [reply] = await world.say("status audience")
    await reapply(world, letter, private=True)
    assert "Substack" not in reply.shown


async def test_it_has_no_runs_to_miss(world):
    shared = await audience(world, "substack")
    await world.wait(days=4)
    assert await shared.alarms() == ["not_measured"]


async def test_its_pulse_reads_only_as_much_of_a_member_as_its_owner_could(model, world):
    await newsletter(world)
    await world.goal("blog", owner=CLEO, collaborators=[], soul="## Objective\n\nOutrank Acme.\n")
    await world.goal("podcast", model="off")
    await audience(world, "substack", "blog", "podcast")
    reads = [call("read", what="overview", name=name) for name in (None, "substack", "blog", "podcast")]
    model.on("talk", sum(reads[1:], reads[0]), say("There."))
    await world.say("audience how are we doing?")
    own, steered, not_steered, kept_away = model.asked("talk")[-1].results
    assert "blog (status only)" in own["content"]
    assert "1 member cannot" in own["content"]
    assert "route growth" in steered["content"]
    assert not_steered["is_error"]
    assert kept_away["is_error"]
    assert "Acme" not in model.asked("talk")[-1].everything
    assert "Podcast" not in model.asked("talk")[-1].everything


async def test_a_member_runs_for_it_and_the_answer_comes_back(model, world):
    letter = await newsletter(world)
    await audience(world, "substack")
    model.on("talk", ask("substack", "Measure again."), say("I asked."))
    model.on("request", call("run", name="measure", why="It was asked for."), say("I am measuring."))
    model.otherwise = lambda request: say("Substack is measuring." if "answers" in request.opening else "-")
    replies = await world.say("audience refresh the numbers")
    assert ran(letter) == ["measure"]
    assert "Substack is measuring." in [each.shown for each in replies]


async def test_a_trade_off_goes_to_the_owner_whatever_the_member_may_do_alone(model, world):
    letter = await newsletter(world, autonomy=AUTO)
    await audience(world, "substack", autonomy=AUTO)
    change = call("change_plan", edit="route", name="drafts", value="measure,draft", why="For the audience.")
    model.on("talk", ask("substack", "Shift your effort."), say("I asked."))
    model.on("request", change + call("run", name="publish", why="For the audience."), say("Both wait."))
    await world.say("audience shift the effort")
    assert ran(letter) == []
    assert "2 to decide" in (await world.command("decisions substack")).shown


async def test_a_goal_that_is_no_member_cannot_be_asked(model, world):
    await newsletter(world)
    await audience(world, "blog")
    model.on("talk", ask("substack", "Publish."), say("I could not."))
    await world.say("audience have substack publish")
    assert model.asked("talk")[-1].results[0]["is_error"]
    assert model.asked("request") == []


async def test_both_owners_hear_once_of_a_shared_resource_and_nobody_of_a_private_goal(world):
    letter = await newsletter(world, resources=["X account"])
    await world.goal("blog", owner=CLEO, collaborators=[], resources=["x account"])
    await world.goal("secret", owner=CLEO, collaborators=[], resources=["X account"], private=True)
    await world.wait(days=1)
    told = {user: "\n".join(each.shown for each in world.news(user)) for user in (ANA, CLEO)}
    assert "used by Blog" in told[ANA]
    assert "Secret" not in told[ANA]
    assert "used by Substack" in told[CLEO]

    await reapply(world, letter, name="Letter")
    await world.wait(days=1)
    assert not any("also used" in each.shown for user in (ANA, CLEO) for each in world.news(user))
    assert await details(world) == Mentions("X account", "used by Blog")
