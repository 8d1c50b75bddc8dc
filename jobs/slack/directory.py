"""Asks Slack who a person is."""

import asyncio
from contextlib import suppress
from functools import cache
from zoneinfo import available_timezones

from bot.actions.directory import remember
from bot.lib import clock
from bot.messages.people import Profile, person
from jobs.slack.web_api import Rejected, SlackApi, Unavailable
from storage.database import Database
from storage.tables import Membership, Person

TRUSTED_FOR = clock.MINUTE
# Slack gives a click three seconds in all.
PATIENCE_SECONDS = 1.5
SLACKBOT = "USLACKBOT"
GONE = ("user_not_found", "user_not_visible")
OUTSIDER_FLAGS = ("is_restricted", "is_ultra_restricted", "is_stranger", "is_bot")
_zones = cache(available_timezones)


class Directory:
    def __init__(self, database: Database, slack: SlackApi) -> None:
        self._database = database
        self._slack = slack

    async def person(self, user_id: str) -> Person:
        """Who they are, looked up again if stale. While Slack does not answer, the last known stands."""
        known = await self._database.read(lambda tx: tx.get(Person, user_id))
        if known is None or known.looked_up_at is None:
            return await self.look_up(user_id)
        if clock.now() - known.looked_up_at >= TRUSTED_FOR:
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(PATIENCE_SECONDS):
                    return await self.look_up(user_id)
        return known

    async def look_up(self, user_id: str) -> Person:
        return await self._database.write(remember, await self._profile(user_id))

    async def dm_with(self, user_id: str) -> str:
        """The channel of Pulse's DM with them."""
        if known := (await self.person(user_id)).dm_channel:
            return known
        channel = str((await self._slack.call("conversations.open", users=user_id))["channel"]["id"])
        await self._database.write(lambda tx: person(tx, user_id).sqlmodel_update({"dm_channel": channel}))
        return channel

    async def _profile(self, user_id: str) -> Profile:
        try:
            user = (await self._slack.call("users.info", user=user_id))["user"]
        except Rejected as rejection:
            # Any other refusal is about Pulse's access, and says nothing of the person.
            if rejection.error not in GONE:
                raise Unavailable(rejection.error) from None
            user = {"deleted": True}
        home = await self._slack.identity()
        # On Enterprise Grid, a colleague's home workspace may be another of the same organisation.
        organisation = (user.get("enterprise_user") or {}).get("enterprise_id")
        ours = user.get("team_id") == home.team_id or (organisation and organisation == home.enterprise_id)
        limited = user_id == SLACKBOT or any(user.get(flag) for flag in OUTSIDER_FLAGS)
        membership = Membership.MEMBER if ours and not limited else Membership.OUTSIDER
        return Profile(
            id=user_id,
            name=user.get("real_name") or user.get("name") or "",
            timezone=user["tz"] if user.get("tz") in _zones() else "UTC",
            membership=Membership.DEACTIVATED if user.get("deleted") else membership,
            admin=bool(user.get("is_admin") or user.get("is_owner")),
        )
