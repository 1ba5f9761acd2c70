"""Finding the stored version that a user means, and saying what it is."""

from collections.abc import Iterator
from datetime import date
from difflib import get_close_matches
from itertools import groupby
from typing import Any

from fairvalue_assets.errors import UserError
from fairvalue_assets.settings import Settings
from fairvalue_assets.store.records import Ledger, Record

SHORT_RUN = 8


def find_record(ledger: Ledger, asset: str, snapshot: date | None = None, run: str | None = None) -> Record:
    """The latest version, or one run's. With no date, of whichever snapshot was built last."""
    latest = ledger.latest(asset)
    if latest is None:
        close = get_close_matches(asset, ledger.assets(), cutoff=0.75)
        advice = (
            f"Did you mean {' or '.join(close)}?" if close else "`fairvalue run` or `demo` builds assets."
        )
        place = f"experiment {ledger.experiment}" if ledger.experiment else ledger.home.folder
        raise UserError(f"No asset {asset!r} has been built in {place}. {advice}")
    records = ledger.records(asset, snapshot if latest.snapshot else None)
    if found := next((record for record in records if record.run_id.startswith(run or "")), None):
        return found
    if run:
        raise UserError(f"No run {run!r} made {asset}. `fairvalue history {asset}` lists those that did.")
    built = [str(day) for day in ledger.snapshots() if ledger.latest(asset, day)]
    raise UserError(f"{asset} has not been built for {snapshot}, only for {', '.join(built)}.")


def versions(ledger: Ledger, asset: str, snapshot: date | None) -> Iterator[Record]:
    """Newest first. Runs that only repeated a version count as the run that made it."""
    for _, repeats in groupby(ledger.records(asset, snapshot), key=lambda one: (one.version, one.choices)):
        yield list(repeats)[-1]


def unusual_settings(record: Record) -> dict[str, Any]:
    return unusual(record.choices)


def unusual(choices: dict[str, Any]) -> dict[str, Any]:
    defaults = Settings().model_dump()
    return {name: value for name, value in choices.items() if defaults.get(name, value) != value}


def settings_of(record: Record) -> str | None:
    """None for a table that stacks snapshots, as each has settings of its own."""
    return spell_settings(unusual_settings(record)) or ("defaults" if record.choices else None)


def spell_settings(settings: dict[str, Any]) -> str:
    return " ".join(f"{name}={spell(value)}" for name, value in settings.items())


def spell(value: Any) -> str:
    """As it would be typed after `--set`."""
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def label(record: Record) -> str:
    release, settings = record.choices.get("release"), spell_settings(unusual_settings(record))
    parts = [
        record.experiment and f"experiment {record.experiment}",
        record.snapshot and f"snapshot {record.snapshot}",
        release and f"release {release}",
        f"run {record.run_id[:SHORT_RUN]}",
        settings,
        record.simulated and "SIMULATED DATA",
    ]
    return ", ".join(str(part) for part in parts if part)
