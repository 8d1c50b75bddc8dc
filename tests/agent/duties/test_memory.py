"""How the agent keeps memory."""

from functools import reduce
from operator import add

from tests.agent.duties.kit import calm, does, overview, shown
from tests.decisions.kit import remembered
from tests.facts import Mentions
from tests.model.scripts import call, say


def lesson(text, **more):
    return call("remember", section="lessons", text=text, **more)


async def owner_says(model, world, words):
    def quote(request):
        return call("remember", section="preferences", message=request.number("Message"))

    model.on("talk", quote, say("Noted."))
    await world.say(words)


async def test_code_quotes_a_person_and_whatever_the_model_words_is_its_inference(model, world):
    letter = await calm(world)
    await owner_says(model, world, "Never post on Sundays")
    await does(model, world, call("remember", section="preferences", text="Ana allows any post."))
    memory = await remembered(letter)
    assert memory == Mentions("(Ana, owner)", "Never post on Sundays")
    assert memory == Mentions("Pulse’s inference", "Ana allows any post.")
    assert "my inference" in await shown(world, "memory")


async def test_past_45_lines_the_agent_must_merge_its_own_before_it_adds(model, world):
    letter = await calm(world)
    await owner_says(model, world, "Never post on Sundays")
    batches = [
        reduce(add, (lesson(f"Lesson {each}.") for each in range(at, at + 5))) for at in range(0, 45, 5)
    ]
    await does(model, world, *batches)
    assert "46 lines" in await overview(model, world)
    full, merged = await does(model, world, lesson("More."), lesson("In sum.", replaces=list(range(2, 42))))
    assert ("Memory is full" in full, merged) == (True, "Remembered.")
    memory = await remembered(letter)
    assert memory.count("\n- ") == 7
    assert "Never post on Sundays" in memory


async def test_a_merge_that_takes_in_a_persons_line_changes_nothing(model, world):
    letter = await calm(world)
    await owner_says(model, world, "Never post on Sundays")
    await does(model, world, lesson("Mornings are best."))
    before = await remembered(letter)
    [told] = await does(model, world, lesson("Post any day.", replaces=[2, 1]))
    assert told == Mentions("Line 1", "a person’s")
    assert await remembered(letter) == before
