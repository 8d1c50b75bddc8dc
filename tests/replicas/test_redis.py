"""Redis brings wake-ups and shared limits, and its loss costs nothing else."""

import signal
import subprocess
import sys
from datetime import timedelta

import pytest
from redis import Redis

from jobs.limiter import Limiter
from pulse.errors import Refusal
from tests.agent.kit import newsletter, ran
from tests.agent.loop.kit import shown
from tests.facts import Mentions
from tests.replicas.kit import PATIENCE, eventually, through
from tests.servers import PASSWORD
from tests.work.kit import begin, with_steps
from tests.world import START

SECOND = timedelta(seconds=1)


@pytest.fixture
async def pair(redis, stopped_world, replica):
    stopped_world.usual_settings["pulse_redis_url"] = redis.url
    await stopped_world.start()
    return stopped_world, await replica()


async def turns_given(name, *replicas):
    """Of ten that are asked for in turn, with a burst of three."""
    limiters = [each.pulse.services.limiter for each in replicas] * (10 // len(replicas))
    return [await limiter.take(name, SECOND, 3) for limiter in limiters].count(None)


async def test_a_replica_is_woken_for_what_another_has_stored(redis, stopped_world, replica, latch):
    """The clock stands still, so no tick comes: only a wake-up can start the second run."""
    world = stopped_world
    await world.start(pulse_redis_url=redis.url)
    letter = await newsletter(world, **with_steps(draft=latch.step()))
    await begin(world, latch, "run draft")
    await world.say("run advertise")
    await replica(pulse_redis_url=redis.url)
    await world.stop()
    await world.slack.until(lambda: "The run of advertise succeeded." in shown(world.dms()), PATIENCE)
    assert ran(letter) == ["draft", "advertise"]


async def test_a_limit_is_shared_and_turns_come_back_one_at_a_time(pair):
    assert await turns_given("reports", *pair) == 3
    assert await pair[1].pulse.services.limiter.take("reports", SECOND, 3) == START + SECOND
    assert await turns_given("another", *pair) == 3
    pair[0]._frozen.tick(2 * SECOND)
    assert await turns_given("reports", *pair) == 2


async def test_without_redis_a_limit_is_the_same_for_one_process(stopped_world):
    limiter = Limiter()
    assert [await limiter.take("reports", SECOND, 2) for _ in range(3)] == [None, None, START + SECOND]
    stopped_world._frozen.tick(SECOND)
    assert [await limiter.take("reports", SECOND, 2) for _ in range(2)] == [None, START + 2 * SECOND]


def flush(redis):
    with Redis.from_url(redis.url) as client:
        client.flushall()


@pytest.mark.parametrize(
    "mishap", [flush, lambda redis: redis.stop(), lambda redis: redis.process.send_signal(signal.SIGSTOP)]
)
async def test_flushed_stopped_or_frozen_it_loses_nothing(redis, pair, mishap):
    world, other = pair
    letter = await world.goal()
    asked = await letter.ask(blocks="publishing")
    mishap(redis)
    [card] = world.news()
    await other.click(card, "Publish")
    await through(other, letter).report(6490)
    assert ((await letter.decision(asked))["state"], (await letter.status())["value"]) == ("answered", 6490)
    assert await turns_given("reports", world) == 3


async def test_limits_are_each_replicas_own_while_it_is_away_and_shared_once_it_is_back(redis, pair):
    redis.stop()
    assert await turns_given("reports", *pair) == 6
    redis.start()
    names = map(str, range(10**9))

    async def shared():
        await pair[0].settle()
        return await turns_given(next(names), *pair) == 3

    await eventually(shared)


async def test_a_wrong_password_is_told_without_it_and_pulse_serves(redis, stopped_world, caplog):
    await stopped_world.start(pulse_redis_url=redis.url.replace("@", "-mistyped@"))
    await (await stopped_world.goal()).report(6490)
    assert caplog.text == Mentions("Redis refuses", "PULSE_REDIS_URL")
    assert PASSWORD not in caplog.text


@pytest.mark.parametrize(
    ("right", "wrong"), [("redis:", "http:"), (".1:", ".1:port"), ("/0", "/0?colour=red")]
)
async def test_what_is_no_redis_address_stops_it_starting(redis, stopped_world, right, wrong):
    with pytest.raises(Refusal, match=r"^PULSE_REDIS_URL is not a Redis address; write it like \S+$"):
        await stopped_world.start(pulse_redis_url=redis.url.replace(right, wrong))


def test_neither_client_is_imported_unless_it_is_set():
    imported = "import sys, app; print(*{'redis', 'psycopg'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", imported], text=True).strip() == ""
