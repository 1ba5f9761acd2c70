"""The release, its raw tables, its health, and the gate that each snapshot passes."""

from datetime import date

import dagster as dg
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.decorators import Asset, release_table, snapshot_table, stage_settings
from fairvalue_assets.orchestration.records import Numbers, Verdict
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.settings import WindowSettings
from fairvalue_assets.sources.health.findings import examine
from fairvalue_assets.sources.health.views import RawTables
from fairvalue_assets.sources.releases import Release, load_release
from fairvalue_assets.sources.schemas import (
    RAW_SCHEMAS,
    HealthSchema,
    ReleaseSchema,
    WindowSchema,
    with_every_column,
)
from fairvalue_assets.sources.tags import DOOR
from fairvalue_assets.sources.window import describe, describe_coverage, why_unusable, window_flags

_GRAINS = {
    "players": "player",
    "appearances": "player and game",
    "games": "game",
    "game_events": "substitute coming on",
    "player_valuations": "player and day of valuation",
    "transfers": "transfer",
    "clubs": "club",
    "competitions": "competition",
}


source_files = dg.AssetSpec("source_files", description="Transfermarkt's tables, at the home's source.")


@release_table(ReleaseSchema, choices=("release",), origin="data", deps=[source_files])
def release(run: Run) -> pl.DataFrame:
    """One row: the archived release that everything else is built from."""
    found = load_release(run.ledger.home, run.choices["release"])
    facts = found.model_dump(include={"last_valuation", "simulated"})
    return ReleaseSchema.of([{"release_id": found.id, "pinned": found.pinned, **facts}])


def _manifest(release: pl.DataFrame, run: Run) -> Release:
    return load_release(run.ledger.home, release["release_id"].item())


def _raw_table(name: str) -> Asset:
    def raw(release: pl.DataFrame, run: Run) -> pl.DataFrame:
        archived = run.ledger.home.objects.table(_manifest(release, run).tables[name])
        return with_every_column(name, archived)

    def no_rows_were_set_aside(_: pl.DataFrame, release: pl.DataFrame, run: Run) -> Verdict:
        count = _manifest(release, run).set_aside[name]
        return Verdict(passed=not count, message=f"Dirty rows of {name} set aside: {count:,}.")

    def row_count_has_not_fallen(table: pl.DataFrame, release: pl.DataFrame, run: Run) -> Verdict:
        if before := _manifest(release, run).fell_from.get(name):
            message = f"{name} fell from {before:,} rows in the previous release to {table.height:,}."
            return Verdict(passed=False, message=message)
        return Verdict(passed=True)

    return release_table(
        RAW_SCHEMAS[name],
        name=f"raw_{name}",
        description=f"One row per {_GRAINS[name]}, as archived from the release.",
        origin="data",
        checks=[no_rows_were_set_aside, row_count_has_not_fallen],
    )(raw)


raw_tables = [_raw_table(name) for name in RAW_SCHEMAS]


def _none_of(findings: pl.DataFrame, *severities: str) -> Verdict:
    found = findings.filter(pl.col("severity").is_in(severities))
    return Verdict(passed=found.is_empty(), message=describe(found))


def nothing_is_damaged(findings: pl.DataFrame) -> Verdict:
    return _none_of(findings, "damage")


def nothing_looks_incomplete(findings: pl.DataFrame) -> Verdict:
    return _none_of(findings, "warning")


def window_is_fully_covered(findings: pl.DataFrame) -> Verdict:
    leagues = describe_coverage(findings.filter(severity="partial"))
    if not leagues:
        return Verdict(passed=True)
    message = f"The release covers this window only in part, so records are short in: {leagues}."
    return Verdict(passed=False, message=message)


def _by_severity(findings: pl.DataFrame) -> Numbers:
    return {severity: findings.filter(severity=severity).height for severity in ("damage", "warning")}


@release_table(
    HealthSchema, numbers=_by_severity, checks=[nothing_is_damaged, nothing_looks_incomplete], tags=DOOR
)
def release_health(release: pl.DataFrame, raw: RawTables) -> pl.DataFrame:
    """One row per finding: the usable dates, where each league's record starts, and what is lost or wrong."""
    return examine(raw, pinned=release["pinned"].item())


window_settings = stage_settings("window_settings", WindowSettings)


@snapshot_table(WindowSchema, checks=[nothing_is_damaged, nothing_looks_incomplete, window_is_fully_covered])
def snapshot_window(
    snapshot: date, release_health: pl.DataFrame, window_settings: WindowSettings
) -> pl.DataFrame:
    """One row per flag on this snapshot's window. An unusable date, or damage, stops the snapshot here."""
    if problem := why_unusable(snapshot, release_health, accept_damage=window_settings.accept_damage):
        raise UserError(problem)
    return window_flags(snapshot, release_health)
