"""Finding the stored version that a user means, and saying what it is."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import groupby
from typing import Any

from fairvalue_assets.errors import UserError
from fairvalue_assets.formatting import close_names
from fairvalue_assets.orchestration.records import Ledger, Record
from fairvalue_assets.settings import Settings

SHORT_RUN = 8  # how many characters of a run's id are shown


def find_record(ledger: Ledger, asset: str, snapshot: date | None = None, run: str | None = None) -> Record:
    """Return the latest version, or one run's. With no date, of whichever snapshot was built last."""
    latest = ledger.latest(asset)
    if latest is None:
        close = close_names(asset, ledger.assets(), cutoff=0.75)
        advice = (
            f"Did you mean {' or '.join(close)}?" if close else "`fairvalue run` or `demo` builds assets."
        )
        place = f"experiment {ledger.experiment}" if ledger.experiment else ledger.home.folder
        raise UserError(f"No asset {asset!r} has been built in {place}. {advice}")
    records = ledger.records(asset, snapshot if latest.snapshot else None)
    if found := next((record for record in records if record.run_id.startswith(run or "")), None):
        return found
    if run:
        raise UserError(
            f"No run {run!r} made {asset}, or it is no longer kept. "
            f"`fairvalue history {asset}` lists those that are."
        )
    built = [str(day) for day in ledger.snapshots() if ledger.latest(asset, day)]
    raise UserError(f"{asset} has not been built for {snapshot}, only for {', '.join(built)}.")


def newest_record(
    ledger: Ledger, asset: str, snapshot: date | None, is_finished: Callable[[Record], bool] = lambda _: True
) -> tuple[Record, date | None]:
    """Return the latest finished version, by default of the newest date, and any older date built after it.

    A simulated date is never the newest once a real one has been built since, or the reverse.
    """
    if find_record(ledger, asset, snapshot).snapshot is None:  # the asset is not kept by date
        snapshot = None
    last = next(filter(is_finished, ledger.records(asset, snapshot)), None)
    if last is None:
        subject = f"{asset} for {snapshot}" if snapshot else asset
        raise UserError(
            f"No run that built {subject} has finished. `fairvalue run` goes on from where one stopped; "
            f"with `--select {asset}`, it builds no more than that needs."
        )
    if snapshot or not last.snapshot:
        return last, None
    newer_dates = [day for day in ledger.snapshots() if day > last.snapshot]
    for day in reversed(newer_dates):
        alike = (record for record in ledger.records(asset, day) if record.simulated == last.simulated)
        if newest := next(filter(is_finished, alike), None):
            return newest, last.snapshot
    return last, None


def newest_snapshot(ledger: Ledger) -> date | None:
    """Return the newest date that has a population."""
    return newest_record(ledger, "population", None)[0].snapshot if ledger.latest("population") else None


def about_the_date(record: Record, built_later: date) -> str:
    return f"This is the newest snapshot, {record.snapshot}, although {built_later} was built after it."


def versions(ledger: Ledger, asset: str, snapshot: date | str | None) -> Iterator[Record]:
    """Yield an asset's versions, newest first, each as the record of the run that first made it."""
    return versions_among(ledger.records(asset, snapshot))


def versions_among(newest_first: Iterable[Record]) -> Iterator[Record]:
    """Yield the first-made record of each stretch that has one version and one set of choices."""
    for _, repeats in groupby(newest_first, key=lambda one: (one.version, one.choices)):
        yield list(repeats)[-1]


def non_default_settings(record: Record) -> dict[str, Any]:
    return non_default(record.choices)


def non_default(choices: dict[str, Any]) -> dict[str, Any]:
    """Return the settings among these choices that differ from FairValue's defaults."""
    defaults = Settings().model_dump()
    return {name: value for name, value in choices.items() if defaults.get(name, value) != value}


def settings_of(record: Record) -> str | None:
    """Return its settings in words, or None for a table of all snapshots, as each has its own."""
    return format_settings(non_default_settings(record)) or ("defaults" if record.choices else None)


def format_settings(settings: dict[str, Any]) -> str:
    return " ".join(f"{name}={format_value(value)}" for name, value in settings.items())


def format_value(value: Any) -> str:
    """Return a setting's value as it would be typed after `--set`."""
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def label(record: Record) -> str:
    """Return one line that tells this version from others: its date, release, run and settings."""
    release, settings = record.choices.get("release"), format_settings(non_default_settings(record))
    parts = [
        record.experiment and f"experiment {record.experiment}",
        record.snapshot and f"snapshot {record.snapshot}",
        record.partition and f"partition {record.partition}",
        release and f"release {release}",
        f"run {record.run_id[:SHORT_RUN]}",
        settings,
        record.simulated and "SIMULATED DATA",
    ]
    return ", ".join(str(part) for part in parts if part)
