"""What happens to each group in the year after a valuation.

Players are compared at equal value; `verdict.py` says what each result then means.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP, RegressionData, Row
from fairvalue_assets.fairness.gaps import CodedGroups
from fairvalue_assets.fairness.groupings import Grouping
from fairvalue_assets.fairness.schemas import OUTCOMES, OutcomesSchema
from fairvalue_assets.fairness.significance import with_significance
from fairvalue_assets.fairness.valuations import VALUATION
from fairvalue_assets.frames import sorted_by
from fairvalue_assets.population.football import YEAR, club_appearances
from fairvalue_assets.sources.vocabulary import POSITIONS

_DAY = pl.col("valuation_date")
_VALUE_TOLERANCE = timedelta(days=120)  # values come in two or three waves a year
_VALUE, _AGE = pl.col("log_value") - 15, pl.col("age") - 26  # roughly centred
_CONTROLS = [
    _VALUE.alias("value"),
    (_VALUE**2).alias("value_squared"),
    _AGE.alias("age"),
    (_AGE**2).alias("age_squared"),
    (pl.col("last_minutes") / 1000).alias("minutes"),
    ((pl.col("last_minutes") / 1000) ** 2).alias("minutes_squared"),
    *(pl.col("position").eq_missing(position).alias(position) for position in POSITIONS),
]


@dataclass(frozen=True)
class FollowUpTables:
    raw_player_valuations: pl.DataFrame
    raw_appearances: pl.DataFrame
    raw_transfers: pl.DataFrame


def follow_up(valuations: pl.DataFrame, later: FollowUpTables, snapshot: date) -> pl.DataFrame:
    """Return the valuations whose next year has ended, each with its OUTCOMES, or null where unseen."""
    rows = valuations.filter(snapshot >= _DAY + YEAR)

    minutes = _cumulative_minutes(later.raw_appearances, rows)
    a_year_before = _look_up(rows, _DAY - YEAR, minutes)["minutes"].fill_null(0)
    at_start = _look_up(rows, _DAY, minutes)["minutes"].fill_null(0)
    at_half_year = _look_up(rows, _DAY + YEAR / 2, minutes)["minutes"].fill_null(0)
    at_year_end = _look_up(rows, _DAY + YEAR, minutes)["minutes"].fill_null(0)

    values = later.raw_player_valuations.filter(pl.col("date") <= snapshot, pl.col("market_value_in_eur") > 0)
    values = values.select("player_id", "date", "market_value_in_eur").sort("date")
    next_value = _look_up(rows, _DAY + YEAR, values, "nearest", _VALUE_TOLERANCE)["market_value_in_eur"]

    sales = later.raw_transfers.filter(pl.col("transfer_fee") > 0).sort("transfer_date", "transfer_fee")
    sales = sales.select("player_id", "transfer_fee", date="transfer_date")
    next_sale = _look_up(rows, _DAY, sales, "forward", YEAR)

    rows = rows.with_columns(sold=next_sale["date"], leaves=at_year_end == at_half_year)
    latest_before_sale = _DAY.max().over("player_id", "sold") == _DAY  # so that each sale counts once
    return rows.with_columns(
        last_minutes=at_start - a_year_before,
        next_value=next_value.log() - pl.col("log_value"),
        next_minutes=pl.when(~pl.col("leaves")).then(at_year_end - at_start),
        next_fee=pl.when(latest_before_sale).then(next_sale["transfer_fee"].log() - pl.col("log_value")),
    ).sort(VALUATION)


def _cumulative_minutes(appearances: pl.DataFrame, players: pl.DataFrame) -> pl.DataFrame:
    """Return each of these players' club `minutes` so far, after each of his games."""
    played = club_appearances(appearances.select("player_id", "date", "competition_id", "minutes_played"))
    played = sorted_by(played.join(players, on="player_id", how="semi"), "player_id", "date")
    return played.select("player_id", "date", minutes=pl.col("minutes_played").cum_sum().over("player_id"))


def _look_up(
    rows: pl.DataFrame,
    day: pl.Expr,
    events: pl.DataFrame,
    strategy: Literal["backward", "forward", "nearest"] = "backward",
    tolerance: timedelta | None = None,
) -> pl.DataFrame:
    """Return, row for row, the player's event as of `day`. Each player's events are in order of `date`."""
    days = rows.select("player_id", day=day).with_row_index().sort("day")
    found = days.join_asof(
        events,
        left_on="day",
        right_on="date",
        by="player_id",
        strategy=strategy,
        tolerance=tolerance,
        check_sortedness=False,
    )
    return found.sort("index")


def compare_outcomes(
    followed: pl.DataFrame, groupings: Sequence[Grouping], min_group_size: int
) -> pl.DataFrame:
    """Return the rows of `outcome_tests`, from those of `follow_up`."""
    cells = ["league", "valuation_date"]
    regressions = {
        outcome: RegressionData.of(followed, pl.col(outcome), controls=_CONTROLS, cells=cells)
        for outcome in OUTCOMES
    }
    rows = []
    for grouping in groupings:
        groups = CodedGroups.of(grouping, followed, min_group_size)
        for outcome, data in regressions.items():
            is_seen = followed[outcome].is_not_null().to_numpy()
            for row in [*groups.too_small_rows(), *_compare_pairs(data, groups, is_seen)]:
                rows.append(row | {"outcome": outcome})
    return with_significance(OutcomesSchema, rows, [])


def _compare_pairs(everyone: RegressionData, groups: CodedGroups, is_seen: np.ndarray) -> Iterator[Row]:
    """Yield a row for each pair of groups, from the valuations whose outcome is seen."""
    data = everyone.with_groups(groups.codes).where(is_seen & (groups.codes != NO_GROUP))
    for group, reference in groups.all_pairs:
        sizes = data.sizes(group, reference, groups.min_group_size)
        gap = data.compare(group, reference, sizes, RegressionData.adjusted_premium)
        row = groups.labels(group, reference) | gap
        for prefix, code in [("", group), ("reference_", reference)]:
            outcomes = data.outcome[data.group == code]
            row[f"{prefix}mean"] = outcomes.mean() if outcomes.size else None
            row[f"{prefix}unseen_share"] = 1 - is_seen[groups.codes == code].mean()
        yield row
