"""The operator's settings for the whole team, which the store keeps for whatever has only a transaction."""

from collections.abc import Iterable

from sqlmodel import Session

from bot.spec import Effect
from storage.tables import TeamSettings


def team_settings(tx: Session) -> TeamSettings:
    return tx.get(TeamSettings, True) or TeamSettings(quorums={}, destinations={})


def quorum_for(tx: Session, effects: Iterable[Effect]) -> int:
    """How many people the operator requires to agree to something with these effects."""
    quorums = team_settings(tx).quorums
    return max((quorums.get(effect, 1) for effect in effects), default=1)
