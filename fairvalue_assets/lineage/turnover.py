"""Who entered the population and who left it, from each built snapshot to the next."""

from datetime import date
from itertools import pairwise

import polars as pl

from fairvalue_assets.contract import Table, column, optional
from fairvalue_assets.population.football import STEPS

ENTERED, LEFT = "entered", "left"


class SnapshotPair(Table):
    snapshot: date = column("The snapshot's date.")
    since: date = column("The date of the built snapshot before it.")


class ChangesSchema(SnapshotPair):
    player_id: int = column("Transfermarkt's id.")
    name: str = optional("As Transfermarkt shows it; missing if the release no longer has him.")
    change: str = column("Whether he entered the population or left it.", isin=(ENTERED, LEFT))
    reason: str = column("What keeps him out now, or what kept him out before.")
    step: str = column("The funnel's step that this reason belongs to.", isin=STEPS)
    league: str = column("His league, in the snapshot that has him.")
    market_value_eur: int = column("His market value there.")
    like_for_like: bool = column("Whether both snapshots have the same `league_rule` and `min_minutes`.")

    class Config:
        unique = ("snapshot", "player_id")


def list_changes(eligibility: pl.DataFrame, settings: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `population_changes`. The first two tables are stacked over the snapshots."""

    def settings_at(day: date) -> list[tuple[str, str]]:
        return settings.filter(snapshot=day).select("setting", "value").rows()

    parts = [ChangesSchema.no_rows().drop("name")]
    for since, snapshot in pairwise(eligibility["snapshot"].unique().sort()):
        before, now = eligibility.filter(snapshot=since), eligibility.filter(snapshot=snapshot)
        entered = _only_in(now, before).with_columns(
            change=pl.lit(ENTERED), reason="previously " + pl.col("reason")
        )
        left = _only_in(before, now).with_columns(change=pl.lit(LEFT))
        is_alike = settings_at(since) == settings_at(snapshot)
        parts.append(
            pl.concat([entered, left]).with_columns(snapshot=snapshot, since=since, like_for_like=is_alike)
        )
    return pl.concat(parts, how="diagonal").join(names, on="player_id", how="left")


def _only_in(eligibility: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """Return the players who are in one population and not in the other, with what keeps them out of it."""
    is_in = pl.col("excluded_at").is_null()
    return (
        eligibility.filter(is_in)
        .select("player_id", "league", "market_value_eur")
        .join(other.filter(is_in), on="player_id", how="anti")
        .join(other.select("player_id", "reason", step="excluded_at"), on="player_id", how="left")
        .with_columns(pl.col("reason").fill_null("not in the release"), pl.col("step").fill_null(STEPS[0]))
    )
