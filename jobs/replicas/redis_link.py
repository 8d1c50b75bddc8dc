"""Wake-ups and rate limits between replicas. Redis holds nothing that matters: losing it costs a tick."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, RedisError

from bot.admin.store import database_url
from bot.config.settings import Settings
from bot.lib import clock
from jobs.limiter import Limiter
from pulse.errors import Refusal
from storage.signals import Signals

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 0.5
RETRY_SECONDS = 1
PING_SECONDS = 5
MICROSECOND = timedelta(microseconds=1)
TROUBLE = (RedisError, OSError)
# The limiter's rule, in microseconds.
TAKE = """
    local now, every, burst = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
    local rested_at = math.max(now, tonumber(redis.call('GET', KEYS[1]) or 0))
    if rested_at > now + burst * every + tonumber(ARGV[4]) then rested_at = now end
    local wait = rested_at - (burst - 1) * every - now
    if wait > 0 then return wait end
    local lasts = math.ceil((rested_at + every - now) / 1000) + 60000
    redis.call('SET', KEYS[1], string.format('%.0f', rested_at + every), 'PX', lasts)
    return 0
"""


@asynccontextmanager
async def linked(settings: Settings, signals: Signals, limiter: Limiter) -> AsyncIterator[None]:
    link = _Link(settings, signals)
    signals.pass_on, limiter.shared = link.pass_on, link.take
    staying = asyncio.create_task(link.stay_connected())
    try:
        await link.tried.wait()
        yield
    finally:
        signals.pass_on = limiter.shared = None
        link.closing = True
        staying.cancel()
        await asyncio.wait([staying])
        # The last tell the others what this replica has left for them.
        with suppress(*TROUBLE):
            await link.publish()
        await link.redis.aclose()


async def trouble_with(url: str) -> str | None:
    try:
        async with _client(url) as redis:
            await redis.ping()
    except Refusal as refusal:
        return str(refusal)
    except TROUBLE as trouble:
        return _in_words(ExceptionGroup("", [trouble]))
    return None


class _Link:
    def __init__(self, settings: Settings, signals: Signals) -> None:
        self.redis = _client(settings.pulse_redis_url.get_secret_value() if settings.pulse_redis_url else "")
        self.tried = asyncio.Event()
        self.closing = False
        self._signals = signals
        # One Redis may serve several stores.
        self._prefix = f"pulse:{url.database if (url := database_url(settings)) else ''}"
        self._sender = secrets.token_hex(8)
        self._up = False
        self._unsent: set[str] = set()
        self._has_news = asyncio.Event()

    def pass_on(self, topics: set[str]) -> None:
        if self._up:
            self._unsent |= topics
            self._has_news.set()

    async def take(self, name: str, every: timedelta, burst: int) -> timedelta | None:
        if self._up:
            now = round(clock.now().timestamp() * 1_000_000)
            with suppress(*TROUBLE):
                key = f"{self._prefix}:limit:{name}"
                rule = now, every // MICROSECOND, burst, clock.SKEW // MICROSECOND
                return int(await self.redis.eval(TAKE, 1, key, *rule)) * MICROSECOND
            # If Redis is gone, the ping that this brings forward spares later callers the wait.
            self._has_news.set()
        return None

    async def publish(self) -> None:
        topics, self._unsent = self._unsent, set()
        try:
            await self.redis.publish(self._prefix, "\n".join([self._sender, *topics]))
        except asyncio.CancelledError:
            self._unsent |= topics
            raise

    async def stay_connected(self) -> None:
        while not self.closing:
            try:
                async with asyncio.TaskGroup() as both:
                    both.create_task(self._listen())
                    both.create_task(self._send())
            except* Exception as trouble:
                if self._up or not self.tried.is_set():
                    logger.warning("%s Meanwhile each replica keeps its own rate limits.", _in_words(trouble))
            self._up = False
            self.tried.set()
            if not self.closing:
                await asyncio.sleep(RETRY_SECONDS)

    async def _listen(self) -> None:
        async with self.redis.pubsub() as channel:
            await channel.subscribe(self._prefix)
            while not self.closing:
                message = await channel.get_message(timeout=PING_SECONDS)
                if message and message["type"] == "subscribe":
                    self._up = True
                    self.tried.set()
                elif message and message["type"] == "message":
                    sender, *topics = message["data"].split("\n")
                    self._signals.send(topics if sender != self._sender else ())

    async def _send(self) -> None:
        """Publishes news as it comes. With none it sends an empty message, to detect a silent Redis."""
        while not self.closing:
            self._has_news.clear()
            await self.publish()
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_SECONDS):
                    await self._has_news.wait()


def _client(url: str) -> Redis:
    try:
        client: Redis = Redis.from_url(
            url,
            decode_responses=True,
            socket_timeout=PATIENCE_SECONDS,
            socket_connect_timeout=PATIENCE_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )
        # An unknown option is otherwise met only on connecting.
        client.connection_pool.make_connection()  # type: ignore[no-untyped-call]
    except (ValueError, TypeError, RedisError):
        mend = "write it like redis://:PASSWORD@HOST:6379/0"
        raise Refusal(f"PULSE_REDIS_URL is not a Redis address; {mend}.") from None
    return client


def _in_words(trouble: ExceptionGroup[Exception]) -> str:
    """Describes trouble with Redis without the library's own words, which can repeat the address."""
    if trouble.subgroup(AuthenticationError):
        return "Redis refuses the user or the password in PULSE_REDIS_URL; correct it."
    return "Redis cannot be used; check that it is running, and that PULSE_REDIS_URL names it."
