"""Joins what was typed in a form with what has been stored since it was opened."""

from dataclasses import replace

from blocks.forms.source import SETTING
from blocks.text import Json
from handlers.slack.form_payload import Submission, initial_values
from pulse.errors import Conflict

CHANGED_MEANWHILE = "was changed while this form was open; close it and edit again."


def merged(form: Submission, present: Json) -> Submission:
    """The submission as if made in `present`, the form as it would open now.

    An input that was left alone takes its present value. One that was changed in both places is refused.
    """
    now = initial_values(present)
    for name, value in form.values.items():
        shown = form.initial.get(name)
        # A preview adds its source's settings, which no form has when it opens.
        if name.startswith(SETTING):
            now[name] = value
        elif _plain(value) != _plain(shown):
            if name not in now or _plain(now[name]) not in (_plain(shown), _plain(value)):
                raise Conflict(f"This {CHANGED_MEANWHILE}", field=name)
            now[name] = value
    return replace(form, values=now)


def _plain(value: object) -> object:
    """Slack may describe a ticked box in more words than it was given."""
    if isinstance(value, list):
        return [each["value"] if isinstance(each, dict) else each for each in value] or None
    return value
