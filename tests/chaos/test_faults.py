"""The fault runs: short in the suite, and whole under `make chaos`. docs/testing.md has the method."""

from tests.chaos.faults import (
    ONLY,
    Ballast,
    SizeLimit,
    fill_the_disk,
    kill_again_and_again,
    trouble_the_replicas,
)

# The least that a short run must have seen.
STREAM = {
    "readings": 40,
    "runs": 10,
    "incidents": 4,
    "questions": 4,
    "clicks": 8,
    "commands started": 3,
    "approvals: applied": 1,
    "notes answered": 5,
    "days fetched": 1,
    "files imported": 1,
    "forms confirmed": 1,
    "rate limits": 2,
    "replies dropped": 2,
    "redeliveries": 3,
    "sockets cut": 1,
}


def times(factor, least):
    return {what: factor * how_many for what, how_many in least.items()}


def show(figures):
    print("", *(f"{how_many:>7} {what}" for what, how_many in sorted(figures.items())), sep="\n")


async def test_killed_again_and_again_it_loses_nothing_and_doubles_nothing(fault_run, full):
    kills = 200 if full else 10
    least = times(10 if full else 1, STREAM | {"requests cut off": 1}) | {"kills": kills}
    if full:
        least |= {"approvals: outcome unknown": 5, "retries": 2, "messages left to be read back": 2}
    async with fault_run() as run:
        await run.start(ONLY)
        show(await run.endure(kill_again_and_again(run, kills), least))


async def test_three_replicas_outlast_kills_a_freeze_and_the_loss_of_both_servers(
    fault_run, full, postgres, redis
):
    rounds = 4 if full else 1
    least = times(
        rounds,
        STREAM
        | {"freezes past the lease": 1, "freezes before a post": 1, "PostgreSQL restarts": 1, "digests": 1},
    )
    async with fault_run(database_url=postgres.database()) as run:
        for name in ("first", "second", "third"):
            run.settings[name] = {
                "PULSE_HOME": str(run.machine.folder / name),
                "PULSE_REDIS_URL": redis.url,
                "ANTHROPIC_BASE_URL": await run.model.another_url(),
            }
            await run.start_replica(name)
        faults = trouble_the_replicas(run, rounds, postgres, redis)
        show(await run.endure(faults, least, run.order_digests()))


async def test_a_full_disk_gives_refusals_and_with_room_again_all_goes_on(fault_run, full, small_disk):
    fillings = 12 if full else 3
    async with fault_run(home=small_disk) as run:
        server = await run.start(ONLY)
        disk = Ballast(small_disk) if small_disk else SizeLimit(server)
        show(await run.endure(fill_the_disk(run, fillings, disk), STREAM | {"full disks": fillings}))
