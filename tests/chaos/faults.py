"""What is done to Pulse. Each fault waits for the stream to reach its moment, never for a time."""

import asyncio
import re
import shutil
import signal
from contextlib import suppress
from functools import partial
from itertools import cycle, islice

from tests.chaos.checks import starts
from tests.chaos.parent import FILL_DISK, MAKE_ROOM
from tests.chaos.stand_ins import ONE_TRY
from tests.storage.kit import sql

ONLY = "only"
KILLS_A_ROUND = 2
LARGEST_FILLED = 256 * 1024**2


async def kill_again_and_again(run, kills):
    """Blind kills would seldom meet the narrow moments, so the seed deals those out too."""
    dice = run.dice("kills")
    moments, dealt = [_any_time] * 6 + [_start_up, _a_post, _a_turn, _a_step], []
    for _ in range(kills):
        dealt = dealt or dice.sample(moments, len(moments))
        moment = dealt.pop()
        await moment(run, dice, partial(run.servers[ONLY].send, signal.SIGKILL))
        await run.kill(ONLY)
        run.tally[f"kills at{moment.__name__.replace('_', ' ')}"] += 1
        await run.start(ONLY)
    await run.servers[ONLY].serving()


async def trouble_the_replicas(run, rounds, postgres, redis):
    dice = run.dice("replicas")
    for _ in range(rounds):
        await run.more("clicks", 2)
        await asyncio.to_thread(redis.flush)
        run.tally["Redis flushes"] += 1
        await _crash_postgres(run, postgres, dice)
        await _freeze_one_and_kill_another(run, redis, dice)
        await _freeze_before_a_post(run)


async def fill_the_disk(run, times, disk):
    dice = run.dice("disk")
    for moment in islice(cycle([_a_turn, _a_step, _a_post, _any_time]), times):
        await moment(run, dice, disk.fill)
        try:
            await run.more("requests refused", 40)
            await dice.choice(run.goals).write_note(ONE_TRY)
        finally:
            disk.make_room()
        run.tally["full disks"] += 1
        await run.more("writes acknowledged", 20)


class SizeLimit:
    """As good as a full disk for one process, and it needs no rights."""

    def __init__(self, server):
        self.fill, self.make_room = partial(server.send, FILL_DISK), partial(server.send, MAKE_ROOM)


class Ballast:
    """Really fills the file system that the folder is on."""

    def __init__(self, folder):
        assert shutil.disk_usage(folder).total <= LARGEST_FILLED, "--small-disk must be 256 MB at most."
        self._file = folder / "ballast"

    def fill(self):
        with suppress(OSError), self._file.open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(64 * 1024))

    def make_room(self):
        self._file.unlink()


async def _crash_postgres(run, postgres, dice):
    """With no checkpoint, so it comes back with only what was committed to its log."""
    await dice.choice([_any_time, _a_post, _a_turn])(run, dice, postgres.crash)
    try:
        await asyncio.to_thread(postgres.stop)
        await run.more("requests refused", 20)
    finally:
        await asyncio.to_thread(postgres.start)
    run.tally["PostgreSQL restarts"] += 1


async def _freeze_one_and_kill_another(run, redis, dice):
    """It stays frozen until another replica has taken its turn over, so its lease has surely run out."""
    asked = []

    def freeze_the_first(url, goal):
        name = next(name for name, own in run.settings.items() if own["ANTHROPIC_BASE_URL"] == url)
        if not asked:
            run.servers[name].send(signal.SIGSTOP)
        asked.append((name, goal))

    run.model.before_reply = freeze_the_first
    await run.wait_for("a turn", lambda: asked)
    name, goal = asked[0]
    frozen = run.servers[name]
    # The load balancer takes it out, though Slack still has its socket.
    url, frozen.url = frozen.url, None
    try:
        await asyncio.to_thread(redis.stop)
        run.tally["Redis stops"] += 1
        for _ in range(KILLS_A_ROUND):
            victim = dice.choice(sorted(run.servers.keys() - {name}))
            await _any_time(run, dice, partial(run.servers[victim].send, signal.SIGKILL))
            await run.kill(victim)
            await run.start_replica(victim)
        await run.wait_for("a takeover", lambda: any(by != name and of == goal for by, of in asked))
    finally:
        frozen.url = url
        frozen.send(signal.SIGCONT)
        await asyncio.to_thread(redis.start)
    run.tally["freezes past the lease"] += 1


async def _freeze_before_a_post(run):
    """Its post reaches Slack only when it wakes, after another replica has posted the same message."""
    struck, thawed = [], asyncio.Event()

    def copies():
        posts = (post for channel in run.slack.posted.values() for post in channel.values())
        return sum(bool(post.metadata) and struck[0][1] in str(post.metadata) for post in posts)

    async def hold(args):
        key = re.search(r"[0-9a-f]{16}", str(args["metadata"]))[0]
        holder = f"SELECT replica FROM lease JOIN message ON lane = lease.key WHERE message.key = '{key}'"
        if (found := await asyncio.to_thread(sql, run.store, holder)) and not struck:
            server = run.servers[run.replicas[found[0][0]]]
            struck.append((server, key, server.url))
            server.send(signal.SIGSTOP)
            server.url = None
            await thawed.wait()

    run.slack.before_a_post = hold
    await run.wait_for("a post", lambda: struck)
    run.slack.before_a_post = None
    frozen, _, url = struck[0]
    try:
        await run.wait_for("another replica’s post", copies)
        await run.more("posts and updates", 10)
    finally:
        frozen.url = url
        frozen.send(signal.SIGCONT)
        thawed.set()
    await run.more("posts and updates", 2)
    run.tally["second copies after a freeze"] += copies() - 1
    await run.wait_for("the second copy to be deleted", lambda: copies() == 1)
    run.tally["freezes before a post"] += 1


# Each of these calls `strike` at its moment.


async def _any_time(run, dice, strike):
    await run.more("writes acknowledged", dice.randint(1, 12))
    await asyncio.sleep(dice.uniform(0, 0.3))
    strike()


async def _start_up(run, dice, strike):
    await asyncio.sleep(dice.uniform(0, 0.5))
    strike()


async def _a_post(run, dice, strike):
    """Slack has the message, and Pulse does not know it yet."""
    await _before_a_reply(run, run.slack, strike, lambda method: method == "chat.postMessage")


async def _a_turn(run, dice, strike):
    await _before_a_reply(run, run.model, strike, lambda url, goal: True)


async def _a_step(run, dice, strike):
    def started():
        return sum(starts(goal).total() for goal in run.goals)

    before = started()
    await run.wait_for("a step", lambda: started() > before)
    strike()


async def _before_a_reply(run, stand_in, strike, is_the_moment):
    struck = []

    def strike_once(*call):
        if not struck and is_the_moment(*call):
            struck.append(strike())

    stand_in.before_reply = strike_once
    try:
        await run.wait_for("a call", lambda: struck)
    finally:
        stand_in.before_reply = lambda *call: None
