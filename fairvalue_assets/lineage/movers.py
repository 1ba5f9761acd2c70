"""Which of an asset's numbers can be traced to players, and the stored rows behind each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP, Row
from fairvalue_assets.fairness.gaps import SNAPSHOT, CodedGroups
from fairvalue_assets.fairness.groupings import PUBLISHED, PUBLISHED_PAIR, every_grouping
from fairvalue_assets.fairness.headline import headline_rows
from fairvalue_assets.fairness.schemas import GapsSchema
from fairvalue_assets.fairness.stored_audit import StoredAudit
from fairvalue_assets.fairness.valuations import POOLED_STRATA
from fairvalue_assets.league_names import spellings
from fairvalue_assets.lineage.attribution import gap, rmse, split_move
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.registry import MODELS

_MOST_GAPS = 4


def split_moves(asset: str, results: Sequence[Results], where: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """`where` picks rows of `group_gaps`, in place of the headline's."""
    versions = [StoredAudit(one) for one in results]
    if asset == "group_gaps":
        for about in _gaps_asked(versions, where):
            yield split_move(gap(about), *(_rows_of_gap(version, about) for version in versions))
    elif asset in ("model_metrics", "oof_predictions", "fairness_metrics"):
        before, after = map(_players, versions)
        for model in (name for name in MODELS if name in before["model"] and name in after["model"]):
            rows = [players.filter(model=model) for players in (before, after)]
            if asset != "fairness_metrics":
                yield split_move(rmse(model), *rows)
            elif all(f"signed_gap_{model}" in one.record.numbers for one in results):  # not withheld
                about = {"metric": "signed_gap", "model": model, "scope": SNAPSHOT, "within": "league"}
                about |= dict(zip(("group", "reference"), PUBLISHED_PAIR, strict=True))
                yield split_move(gap(about), *(one.filter(PUBLISHED.label.is_not_null()) for one in rows))


def _players(version: StoredAudit) -> pl.DataFrame:
    """Each model's selected held-out predictions."""
    players = version.table("oof_predictions").filter("selected")
    for asset, columns in [
        ("population", ["league", "club_id"]),
        ("raw_players", ["name"]),
        ("audit_groups", ["group"]),
    ]:
        players = players.join(version.table(asset).select("player_id", *columns), on="player_id")
    return players.sort("player_id")


def _gaps_asked(versions: Sequence[StoredAudit], where: Mapping[str, str]) -> list[Row]:
    before, after = (version.table("group_gaps").drop_nulls("estimate") for version in versions)
    asked = (
        after.filter(pl.col(name).is_in(spellings(name, value)) for name, value in where.items())
        if where
        else headline_rows(after)
    )
    asked = asked.join(before, on=GapsSchema.key(), how="semi", maintain_order="left").select(
        GapsSchema.key()
    )
    return (
        asked.sort(pl.col("stratum") != "all", maintain_order=True)
        .head(_MOST_GAPS)
        .rename({"measure": "metric"})
        .to_dicts()
    )


def _rows_of_gap(version: StoredAudit, about: Row) -> pl.DataFrame:
    known = every_grouping(version.table("own_groups"))
    grouping = next(one for one in known if one.name == about["grouping"])
    held_out = version.held_out(about["model"], about["scope"])
    coded = CodedGroups.of(grouping, held_out.rows, version.results.settings.min_group_size)
    algorithm = version.table("oof_predictions").filter("selected", model=about["model"])["algorithm"][0]
    rows = held_out.rows.with_columns(
        held_out.inputs["fold"],
        group=grouping.label,
        proxies=pl.Series(held_out.proxies.probabilities(coded.codes).T),
        algorithm=pl.lit(algorithm),
    ).filter(coded.codes != NO_GROUP)
    stratum, _, value = about["stratum"].partition("=")
    inside = rows.filter(POOLED_STRATA[stratum].cast(pl.String) == value) if value else rows
    return inside.join(
        version.table("raw_players").select("player_id", "name"), on="player_id", maintain_order="left"
    )
