"""Which of an asset's numbers can be traced to players, and the stored rows behind each."""

from collections.abc import Iterator, Mapping

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.fairness.contrasts import NO_GROUP, Row
from fairvalue_assets.fairness.gaps import SNAPSHOT, CodedGroups
from fairvalue_assets.fairness.groupings import PUBLISHED, PUBLISHED_PAIR, every_grouping
from fairvalue_assets.fairness.headline import headline_rows
from fairvalue_assets.fairness.schemas import GapsSchema
from fairvalue_assets.fairness.stored_audit import StoredAudit
from fairvalue_assets.fairness.valuations import POOLED_STRATA
from fairvalue_assets.lineage.attribution import gap_measure, rmse_measure, split_move
from fairvalue_assets.lineage.explanation import Attribution, Gap
from fairvalue_assets.lineage.picking import headline_rank, pick_in_both
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.registry import MODELS

_MOST_GAPS = 4
_METHOD = {"model", "algorithm", "selected"}
_NOT_IN_BOTH = "The gap has no estimate in one of the two versions."


def split_moves(
    asset: str, before: Results, after: Results, where: Mapping[str, str]
) -> Iterator[Attribution]:
    """Yield the move in each of the asset's errors or gaps, among the rows that `where` picks."""
    old, new = StoredAudit(before), StoredAudit(after)
    if asset == "group_gaps":
        yield from _gap_moves(old, new, where)
    elif asset == "fairness_metrics":
        yield from _published_gap_moves(old, new, where)
    # A model's error is no number of a part of its predictions, such as one fold.
    elif asset == "model_metrics" or (asset == "oof_predictions" and where.keys() <= _METHOD):
        for model, old_rows, new_rows in _predictions_behind(
            _picked(asset, old, new, where), old, new, where
        ):
            yield split_move(rmse_measure(model), old_rows, new_rows)


def _picked(asset: str, old: StoredAudit, new: StoredAudit, where: Mapping[str, str]) -> pl.DataFrame:
    """Return the later version of the rows that `where` picks."""
    key = new.results.record.key_columns
    return pick_in_both(old.table(asset), new.table(asset), key, where)[1]


def _gap_moves(old: StoredAudit, new: StoredAudit, where: Mapping[str, str]) -> Iterator[Attribution]:
    for row in _gaps_asked(old, new, where):
        gap = Gap(
            row["group"], row["reference"], row["scope"], row["within"], row["grouping"], row["stratum"]
        )
        measure = gap_measure(row["measure"], row["model"], gap)
        yield split_move(measure, _rows_of_gap(old, row), _rows_of_gap(new, row))


def _published_gap_moves(
    old: StoredAudit, new: StoredAudit, where: Mapping[str, str]
) -> Iterator[Attribution]:
    overall = {"metric": "signed_gap", "stratum": "all"}
    picked = _picked("fairness_metrics", old, new, where).filter(**overall)
    if picked.is_empty():
        raise UserError("Of this table's measures, only the signed gap over all players can be.")
    # A gap is withheld where a group is too small.
    with_a_gap_before = old.table("fairness_metrics").filter(**overall).drop_nulls("estimate")
    in_both = picked.drop_nulls("estimate").join(with_a_gap_before, on="model", how="semi")
    if in_both.is_empty():
        raise UserError(_NOT_IN_BOTH)
    gap, has_group = Gap(*PUBLISHED_PAIR, SNAPSHOT, "league"), PUBLISHED.label.is_not_null()
    for model, old_rows, new_rows in _predictions_behind(in_both, old, new, where):
        measure = gap_measure("signed_gap", model, gap)
        yield split_move(measure, old_rows.filter(has_group), new_rows.filter(has_group))


def _predictions_behind(
    picked: pl.DataFrame, old: StoredAudit, new: StoredAudit, where: Mapping[str, str]
) -> Iterator[tuple[str, pl.DataFrame, pl.DataFrame]]:
    """Yield each model of the picked rows, with its predictions in each version, if both have them.

    They are those of the algorithm that each version selected, unless another was asked for.
    """
    before, after = _predictions(old), _predictions(new)
    for model in MODELS:
        its_rows = picked.filter(model=model)
        if its_rows["selected"].any() and "algorithm" not in where:
            methods = [pl.col("selected")]
        else:
            methods = [pl.col("algorithm") == name for name in its_rows["algorithm"].unique().sort()]
        for method in methods:
            old_rows, new_rows = before.filter(method, model=model), after.filter(method, model=model)
            if old_rows.height and new_rows.height:
                yield model, old_rows, new_rows


def _predictions(version: StoredAudit) -> pl.DataFrame:
    """Return the held-out predictions, with each player's name, league, club and group."""
    players = version.table("oof_predictions")
    for asset, columns in [
        ("population", ["league", "club_id"]),
        ("raw_players", ["name"]),
        ("audit_groups", ["group"]),
    ]:
        players = players.join(version.table(asset).select("player_id", *columns), on="player_id")
    return players.sort("player_id")


def _gaps_asked(old: StoredAudit, new: StoredAudit, where: Mapping[str, str]) -> list[Row]:
    """Return the headline's rows of `group_gaps`, or of those picked the few that are nearest to it."""
    picked = _picked("group_gaps", old, new, where)
    asked = picked.sort("players", descending=True, maintain_order=True) if where else headline_rows(picked)
    before = old.table("group_gaps").drop_nulls("estimate")
    in_both = asked.drop_nulls("estimate").join(
        before, on=GapsSchema.key(), how="semi", maintain_order="left"
    )
    if in_both.is_empty():
        raise UserError(_NOT_IN_BOTH)
    return in_both.filter(headline_rank(in_both) == 1).head(_MOST_GAPS).to_dicts()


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
