"""Which goals a digest by email covers."""

from tests.mail.kit import next_morning, sign_up, told
from tests.world import BEN


async def test_it_takes_every_kind_of_name_and_a_new_time_keeps_its_goals(world, office):
    await world.goal(name="Weekly letter")
    await world.goal("podcast")
    await world.command("archive podcast")
    await sign_up(world, office)
    for text, expected in [
        ("email digest weekly Letter", "of Weekly letter."),
        ("email digest 07:30", "07:30 (UTC), of Weekly letter."),
        ("email digest weekly leter", 'There is no goal "weekly leter"'),
        ("email digest podcast", "Podcast is archived"),
        ("email digest all", "of every goal"),
        ("substack email digest", "of Weekly letter."),
    ]:
        assert expected in await told(world, text), text


async def test_its_reader_is_told_once_when_no_goal_is_left_to_show(world, office):
    await world.goal()
    await sign_up(world, office, BEN)
    await world.command("email digest 08:00 substack", user=BEN)
    await world.command("archive substack")
    for _ in range(2):
        assert await next_morning(world, office) == []
    [news] = [each.shown for each in world.dms(BEN) if "has stopped" in each.shown]
    assert "email digest all" in news
