"""Which of an asset's numbers can be traced to players, and the stored rows behind each."""

from collections.abc import Iterator, Mapping

import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP, Row
from fairvalue_assets.fairness.gaps import SNAPSHOT, CodedGroups
from fairvalue_assets.fairness.groupings import PUBLISHED, PUBLISHED_PAIR, every_grouping
from fairvalue_assets.fairness.headline import headline_rows
from fairvalue_assets.fairness.schemas import GapsSchema
from fairvalue_assets.fairness.stored_audit import StoredAudit
from fairvalue_assets.fairness.valuations import POOLED_STRATA
from fairvalue_assets.league_names import spellings
from fairvalue_assets.lineage.attribution import gap_measure, rmse_measure, split_move
from fairvalue_assets.lineage.explanation import Attribution, Gap
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.registry import MODELS

_MOST_GAPS = 4


def split_moves(
    asset: str, before: Results, after: Results, where: Mapping[str, str]
) -> Iterator[Attribution]:
    """Yield the move in each of the asset's errors or gaps. `where` picks rows of `group_gaps`."""
    old, new = StoredAudit(before), StoredAudit(after)
    if asset == "group_gaps":
        yield from _gap_moves(old, new, where)
    elif asset in ("model_metrics", "oof_predictions"):
        for model, old_rows, new_rows in _predictions_by_model(old, new):
            yield split_move(rmse_measure(model), old_rows, new_rows)
    elif asset == "fairness_metrics":
        yield from _published_gap_moves(before, after)


def _gap_moves(old: StoredAudit, new: StoredAudit, where: Mapping[str, str]) -> Iterator[Attribution]:
    for row in _gaps_asked(old, new, where):
        gap = Gap(
            row["group"], row["reference"], row["scope"], row["within"], row["grouping"], row["stratum"]
        )
        measure = gap_measure(row["measure"], row["model"], gap)
        yield split_move(measure, _rows_of_gap(old, row), _rows_of_gap(new, row))


def _published_gap_moves(before: Results, after: Results) -> Iterator[Attribution]:
    group, reference = PUBLISHED_PAIR
    gap = Gap(group, reference, SNAPSHOT, "league")
    has_group = PUBLISHED.label.is_not_null()
    for model, old_rows, new_rows in _predictions_by_model(StoredAudit(before), StoredAudit(after)):
        # A gap is withheld where a group is too small.
        if all(f"signed_gap_{model}" in version.record.numbers for version in (before, after)):
            measure = gap_measure("signed_gap", model, gap)
            yield split_move(measure, old_rows.filter(has_group), new_rows.filter(has_group))


def _predictions_by_model(
    old: StoredAudit, new: StoredAudit
) -> Iterator[tuple[str, pl.DataFrame, pl.DataFrame]]:
    """Yield each model that both versions have, with its predictions in each."""
    before, after = _predictions(old), _predictions(new)
    for model in MODELS:
        if model in before["model"] and model in after["model"]:
            yield model, before.filter(model=model), after.filter(model=model)


def _predictions(version: StoredAudit) -> pl.DataFrame:
    """Return each model's selected held-out predictions, with the player's name, league, club and group."""
    players = version.table("oof_predictions").filter("selected")
    for asset, columns in [
        ("population", ["league", "club_id"]),
        ("raw_players", ["name"]),
        ("audit_groups", ["group"]),
    ]:
        players = players.join(version.table(asset).select("player_id", *columns), on="player_id")
    return players.sort("player_id")


def _gaps_asked(old: StoredAudit, new: StoredAudit, where: Mapping[str, str]) -> list[Row]:
    """Return the first few rows of `group_gaps` that both versions have: those picked, else the headline."""
    before = old.table("group_gaps").drop_nulls("estimate")
    after = new.table("group_gaps").drop_nulls("estimate")
    if where:
        asked = after.filter(pl.col(name).is_in(spellings(name, value)) for name, value in where.items())
    else:
        asked = headline_rows(after)
    in_both = asked.join(
        before.select(GapsSchema.key()), on=GapsSchema.key(), how="semi", maintain_order="left"
    )
    overall_first = in_both.sort(pl.col("stratum") != "all", maintain_order=True)
    return overall_first.head(_MOST_GAPS).to_dicts()


def _rows_of_gap(version: StoredAudit, gap_row: Row) -> pl.DataFrame:
    """Return the held-out predictions that a row of `group_gaps` was estimated from."""
    known = every_grouping(version.results.own_groups())
    grouping = next(one for one in known if one.name == gap_row["grouping"])
    held_out = version.held_out(gap_row["model"], gap_row["scope"])
    coded = CodedGroups.of(grouping, held_out.rows, version.results.settings.min_group_size)
    algorithm = version.table("oof_predictions").filter("selected", model=gap_row["model"])["algorithm"][0]
    rows = held_out.rows.with_columns(
        held_out.inputs["fold"],
        group=grouping.label,
        proxies=pl.Series(held_out.proxies.probabilities(coded.codes).T),
        algorithm=pl.lit(algorithm),
    ).filter(coded.codes != NO_GROUP)
    stratum, _, value = gap_row["stratum"].partition("=")
    inside = rows.filter(POOLED_STRATA[stratum].cast(pl.String) == value) if value else rows
    return inside.join(
        version.table("raw_players").select("player_id", "name"), on="player_id", maintain_order="left"
    )
