"""The next year. If a premium is unseen quality, it lasts, and its players play more and sell for more."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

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
_NEARLY = timedelta(days=120)  # values come in two or three waves a year
_EQUAL = [
    *(
        ((pl.col(name) - middle) ** power).alias(f"{name}{power}")
        for name, middle in [("log_value", 15), ("age", 26)]
        for power in (1, 2)
    ),
    *(pl.col("position").eq_missing(position).alias(position) for position in POSITIONS),
]


@dataclass(frozen=True)
class FollowUpTables:
    raw_player_valuations: pl.DataFrame
    raw_appearances: pl.DataFrame
    raw_transfers: pl.DataFrame


def follow_up(valuations: pl.DataFrame, later: FollowUpTables, snapshot: date) -> pl.DataFrame:
    """The valuations whose year has ended by the snapshot, each with its OUTCOMES, or null where unseen."""
    rows = valuations.filter(snapshot >= _DAY + YEAR).with_columns(year_on=_DAY + YEAR)
    values = later.raw_player_valuations.filter(pl.col("date") <= snapshot, pl.col("market_value_in_eur") > 0)
    values = values.select("player_id", "date", later_value="market_value_in_eur").sort("date")
    played = club_appearances(
        later.raw_appearances.select("player_id", "date", "competition_id", "minutes_played")
    )
    played = played.join(rows, on="player_id", how="semi")
    played = sorted_by(played, "player_id", "date").select(
        "player_id", "date", so_far=pl.col("minutes_played").cum_sum().over("player_id")
    )
    sales = later.raw_transfers.filter(pl.col("transfer_fee") > 0).sort("transfer_date", "transfer_fee")
    sales = sales.select("player_id", "transfer_fee", sold="transfer_date")

    def at(day: pl.Expr, table: pl.DataFrame, on: str = "date", **how: Any) -> pl.DataFrame:
        asked = rows.select("player_id", day=day).with_row_index().sort("day")
        found = asked.join_asof(
            table, left_on="day", right_on=on, by="player_id", check_sortedness=False, **how
        )
        return found.sort("index")

    start, half, end = (at(_DAY + YEAR * part, played)["so_far"].fill_null(0) for part in (0, 0.5, 1))
    sale = at(_DAY, sales, "sold", strategy="forward", tolerance=YEAR)
    value = at(_DAY + YEAR, values, strategy="nearest", tolerance=_NEARLY)["later_value"]
    rows = rows.with_columns(sale["sold"], leaves=end == half)
    latest_before_sale = _DAY.max().over("player_id", "sold") == _DAY  # so that each sale counts once
    return rows.with_columns(
        next_value=value.log() - pl.col("log_value"),
        next_minutes=pl.when(~pl.col("leaves")).then(end - start),
        next_fee=pl.when(latest_before_sale).then(sale["transfer_fee"].log() - pl.col("log_value")),
    ).sort(VALUATION)


def compare_outcomes(followed: pl.DataFrame, groupings: Sequence[Grouping], fewest: int) -> pl.DataFrame:
    """Rows of `outcome_tests`."""
    samples = {
        name: RegressionData.of(followed, pl.col(name), _EQUAL, ["league", "valuation_date"])
        for name in OUTCOMES
    }

    def rows_of(split: CodedGroups) -> Iterator[Row]:
        for outcome, everyone in samples.items():
            yield from (row | {"outcome": outcome} for row in split.withheld())
            seen = followed[outcome].is_not_null().to_numpy()
            sample = everyone.with_groups(split.codes).where(seen & (split.codes != NO_GROUP))
            for pair in split.pairs + split.other_pairs:
                row = (
                    split.named(*pair)
                    | sample.compare(*pair, fewest, {outcome: RegressionData.adjusted_premium})[outcome]
                )
                for side, code in zip(("", "reference_"), pair, strict=True):
                    row[f"{side}unseen_share"] = 1 - seen[split.codes == code].mean()
                    outcomes = sample.outcome[sample.group == code]
                    row[f"{side}mean"] = outcomes.mean() if outcomes.size else None
                yield row | {"outcome": outcome}

    rows = [row for one in groupings for row in rows_of(CodedGroups.of(one, followed, fewest))]
    return with_significance(OutcomesSchema, rows, [])
