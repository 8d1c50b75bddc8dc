"""Takes in what Slack says of a person, and acts on what has changed."""

from sqlmodel import Session, select

from bot.actions import absences
from bot.actions.workflow_edits import follow_time_zone
from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.people import Profile, person
from bot.messages.views import Say
from bot.workflows.queries import owned_by
from pulse.errors import PERSON
from storage.queries import count
from storage.tables import Membership, Person, WorkflowUser


def remember(tx: Session, profile: Profile) -> Person:
    who = person(tx, profile.id)
    lost = profile.membership not in (Membership.MEMBER, who.membership)
    first_known = who.looked_up_at is None
    moved = first_known or who.timezone != profile.timezone
    who.name, who.timezone, who.membership = profile.name, profile.timezone, profile.membership
    who.workspace_admin, who.looked_up_at = profile.admin, clock.now()
    # Slack is asked daily about those on whom a goal depends, since it does not say when one leaves.
    steers = count(tx, select(WorkflowUser.id).where(WorkflowUser.user_id == who.id))
    who.look_up_at = clock.now() + clock.DAY if steers else None
    owned = owned_by(tx, who.id) if steers and (moved or lost) else []
    for workflow in owned if moved else ():
        follow_time_zone(tx, workflow, first_known=first_known)
    if lost:
        absences.lose_stand_in(tx, who.id)
    if lost and owned:
        gone = (
            "is deactivated, or unknown to Slack"
            if who.membership is Membership.DEACTIVATED
            else "is not a full member"
        )
        news = (
            f"{PERSON} {gone}, so nobody hears about {phrases.listed([goal.name for goal in owned])}. "
            f"Give it a new owner: `/pulse transfer {owned[0].slug} @someone`."
        )
        outbox.tell_admins(tx, Say(text=news, people=[who.id]))
    return who
