"""The source that a form asks for. A new one is stored only as it was previewed."""

from dataclasses import dataclass

from blocks.forms.source import SETTING
from bot.spec import MetricSpec
from bot.spec.bodies import fingerprint_of
from bot.spec.sources import SourceKind, SourceSpec
from bot.spec.typed_sources import is_plain, likely_kinds, pasted_address
from handlers.slack.form_payload import Previewed, Submission, checked
from pulse.errors import Refusal


@dataclass
class Unpreviewed(Exception):
    """The form is in order so far and its sender may store it, but has yet to see what its address gives."""

    address: str
    kinds: list[SourceKind]
    settings: dict[str, str]
    # None while a new goal's number has no name.
    name: str | None
    metric: MetricSpec
    timezone: str
    previewed: Previewed


def source_of(
    form: Submission, before: SourceSpec | None, name: str | None, metric: MetricSpec, timezone: str
) -> SourceSpec | None:
    """Gives the source to store, or raises Unpreviewed."""
    plain = before if before and is_plain(before) else None
    if not form["address"]:
        return None if plain or form["unfetched"] else before
    # The operator's own address need not be one that a person could paste.
    unchanged = plain and form["address"] == plain.address
    address = form["address"] if unchanged else pasted_address(form["address"])
    last, kinds = form.previewed, likely_kinds(address)
    if last.address == fingerprint_of(address):
        kinds, settings = [last.kind] if last.kind else kinds, _answered(form, last)
    elif plain and address == plain.address:
        if not form["look_again"]:
            return plain
        kinds, settings = [plain.kind], _settings_of(plain)
    else:
        settings = {key: each for key, each in _settings_of(plain).items() if key == "every"} if plain else {}
    source = source_from(kinds[0], address, settings)
    if last.seen == seen_as(source, metric) and last.read_for in (None, name or ""):
        return source
    raise Unpreviewed(address, kinds, settings, name, metric, timezone, last)


def source_from(kind: SourceKind, address: str, settings: dict[str, str]) -> SourceSpec:
    try:
        return checked(SourceSpec, {kind.value: address} | settings)
    except Refusal as refusal:
        field = f"{SETTING}{refusal.field}" if refusal.field in settings else "address"
        raise Refusal(str(refusal), field=field) from None


def seen_as(source: SourceSpec, metric: MetricSpec) -> str:
    """A fingerprint of what decides the figures that a preview shows."""
    return fingerprint_of(f"{source.model_dump_json()} {metric.kind}")


def _answered(form: Submission, last: Previewed) -> dict[str, str]:
    """The settings so far. A choice that the rows made evident is stored only if the person changes it."""
    settings = dict(last.settings)
    for block, value in form.values.items():
        key = block.removeprefix(SETTING)
        if key != block and (key in settings or value != last.evident.get(key)):
            settings[key] = value
    return {key: value for key, value in settings.items() if value}


def _settings_of(source: SourceSpec) -> dict[str, str]:
    stated = source.model_dump(mode="json", exclude_defaults=True)
    del stated[source.kind]
    return {key: ",".join(each) or "none" if isinstance(each, list) else each for key, each in stated.items()}
