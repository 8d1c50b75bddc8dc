"""Fetch each of a folder's sources and show what it would store. Nothing is stored."""

import argparse
import asyncio
import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from bot.config.settings import Settings, read_settings
from bot.imports import sentences
from bot.lib import phrases
from bot.lib.validation import nearest, shown
from bot.metrics.readings import labels
from bot.metrics.readings.ingest import ReadingReport
from bot.spec.folder import Folder, read_folder
from bot.spec.sources import SourceSpec
from jobs.sources import Fetched, fetch, secrets_of
from pulse import masking
from pulse.errors import Refusal

AT_EACH_END = 3


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--metric", metavar="M", help="try only this metric’s source")
    parser.add_argument("--json", action="store_true", help="print every reading as JSON")


def run(args: argparse.Namespace) -> int:
    folder, settings = read_folder(args.folder), read_settings()
    sources = _sources(folder, args.metric)
    secrets = {secret for source in sources.values() for secret in secrets_of(source)}
    masking.sources.append(known := lambda: secrets)
    try:
        outcomes = asyncio.run(_fetch_all(sources, folder, settings))
        if args.json:
            print(
                json.dumps({"metrics": [_as_json(name, sources[name], outcomes[name]) for name in sources]})
            )
        else:
            for name, source in sources.items():
                print(*_told(name, source, outcomes[name], folder.spec.metrics[name].unit), "", sep="\n")
            if not folder.spec.timezone:
                print("Days are UTC’s here, since workflow.yml has no timezone. The goal takes its owner’s.")
            print("Nothing was stored.")
    finally:
        masking.sources.remove(known)
    return int(any(isinstance(each, Refusal) for each in outcomes.values()))


def _sources(folder: Folder, only: str | None) -> dict[str, SourceSpec]:
    sources = {name: metric.source for name, metric in folder.spec.metrics.items() if metric.source}
    if not sources:
        example = "source: {csv: ADDRESS}"
        raise Refusal(f"No metric of {folder.spec.slug} has a source; give one a line such as {example}.")
    if only and only not in sources:
        meant = nearest(only, sources)
        mend = f"did you mean {meant}?" if meant else f"use {phrases.listed(list(sources), 'or')}."
        raise Refusal(f"{shown(only)} is not a metric with a source; {mend}")
    return {only: sources[only]} if only else sources


async def _fetch_all(
    sources: dict[str, SourceSpec], folder: Folder, settings: Settings
) -> dict[str, Fetched | Refusal]:
    async def outcome(name: str) -> Fetched | Refusal:
        try:
            return await fetch(
                sources[name],
                metric_name=name,
                metric=folder.spec.metrics[name],
                timezone=folder.spec.timezone or "UTC",
                settings=settings,
                folder=folder.path,
                by_operator=True,
                history=True,
            )
        except Refusal as refusal:
            return refusal

    return dict(zip(sources, await asyncio.gather(*map(outcome, sources)), strict=True))


def _as_json(name: str, source: SourceSpec, outcome: Fetched | Refusal) -> dict[str, object]:
    about: dict[str, object] = {"metric": name, "source": source.in_words()}
    if isinstance(outcome, Refusal):
        return about | {"error": str(outcome), "readings": [], "remarks": []}
    readings = [
        {"date": each.at and each.at.isoformat(), "value": each.value, "labels": _labels(each)}
        for each in outcome.readings
    ]
    return about | {"error": None, "readings": readings, "remarks": outcome.remarks}


def _told(name: str, source: SourceSpec, outcome: Fetched | Refusal, unit: str) -> Iterator[str]:
    if isinstance(outcome, Refusal):
        yield f"{name}, by {source.in_words()}: could not measure."
        yield f"  {outcome}"
        return
    yield f"{name}, by {source.in_words()}: would store {_extent(outcome.readings)}."
    readings = outcome.readings
    cut = len(readings) > 2 * AT_EACH_END + 1
    for place, each in enumerate([*readings[:AT_EACH_END], *readings[-AT_EACH_END:]] if cut else readings):
        if cut and place == AT_EACH_END:
            yield "  …"
        when = labels.named(phrases.full_day(each.at) if each.at else "now", labels.encoded(_labels(each)))
        yield f"  {when}: {phrases.amount(each.value or 0, unit, exact=True)}"
    if outcome.extract:
        yield f"  {sentences.source(outcome.extract)}"
    yield from (f"  {remark}" for remark in outcome.remarks)


def _extent(readings: list[ReadingReport]) -> str:
    days: list[date] = sorted({each.at for each in readings if each.at})
    present = sum(each.at is None for each in readings)
    parts = [phrases.counted(present, "reading")] * bool(present)
    if days:
        dates = " to ".join(map(phrases.full_day, dict.fromkeys((days[0], days[-1]))))
        parts.append(f"{phrases.counted(len(days), 'day')}, {dates}")
    values = defaultdict(set)
    for each in readings:
        for key, value in (each.labels or {}).items():
            values[key].add(value)
    keys = [f"{key} ({phrases.counted(len(its), 'value')})" for key, its in values.items()]
    return phrases.listed(parts) + (f", labelled by {phrases.listed(keys)}" if keys else "")


def _labels(reading: ReadingReport) -> dict[str, str]:
    return {key: labels.masked(key, value) for key, value in (reading.labels or {}).items()}
