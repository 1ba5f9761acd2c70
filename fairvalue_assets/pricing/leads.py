"""The gaps between model and market: ranked as a shortlist, and tested against the fees then paid."""

import polars as pl

from fairvalue_assets.clear import with_clear
from fairvalue_assets.pricing.features import KEY
from fairvalue_assets.pricing.regression import FEWEST_ROWS, Row, regress
from fairvalue_assets.pricing.scale import euros
from fairvalue_assets.pricing.statistics import SEASON

CAVEAT = "A lead to check, never a price."
_CONTROLS = {
    "none": {},
    "value, age and contract": {
        "value": pl.col("log_value"),
        "years of age": pl.col("age"),
        "contract": pl.col("contract_years").fill_null(0),
        "no contract": pl.col("contract_years").is_null(),
    },
}


def gaps(predictions: pl.DataFrame, seasons: pl.DataFrame, population: pl.DataFrame) -> pl.DataFrame:
    """Return each algorithm's `log_gap` for each player of the test season, at his main club."""
    return (
        predictions.filter(split="test")
        .join(seasons.drop("log_value"), on=KEY)
        .join(population.select(*KEY, "row_id", "valuation_date", "market_value_eur"), on=KEY)
        .with_columns(log_gap=pl.col("predicted_log_value") - pl.col("log_value"))
        .sort("algorithm", "player_id", "minutes", "club_id")
        .unique(["algorithm", "player_id"], keep="last", maintain_order=True)
    )


def rank_leads(player_gaps: pl.DataFrame, matches: pl.DataFrame) -> pl.DataFrame:
    """Return the shortlist: the players ranked by the best model's gap over its interval's width."""
    width = pl.col("high_log_value") - pl.col("low_log_value")
    names = matches.select("row_id", name="player", club="squad", doubtful_match="doubtful")
    return (
        player_gaps.filter("selected")
        .join(names, on="row_id")
        .with_columns(score=pl.col("log_gap") / width)
        .sort("score", "player_id", descending=[True, False])
        .with_row_index("rank", 1)
        .select(
            *("rank", "player_id", "name", "club", "league", "position", "age", "minutes", SEASON),
            *("market_value_eur", "valuation_date", "log_gap", "score", "doubtful_match"),
            estimate_eur=euros(pl.col("predicted_log_value")),
            low_eur=euros(pl.col("low_log_value")),
            high_eur=euros(pl.col("high_log_value")),
            interval_width=width,
            contract_note=_contract_note(),
            injury_note=_injury_note(),
            caveat=pl.lit(CAVEAT),
        )
    )


def _contract_note() -> pl.Expr:
    years = pl.col("contract_years")
    seen = (pl.col("valuation_date") - pl.duration(days="contract_seen_days_ago")).dt.strftime("%b %Y")
    left = pl.when(years < 1).then(pl.lit("under a year")).otherwise(pl.format("{} years", years.round(1)))
    return pl.format("{} left, as seen in {}", left, seen).fill_null("not known")


def _injury_note() -> pl.Expr:
    days = pl.col("days_injured")
    still = pl.when(injured_now=1).then(pl.lit(", and out when valued")).otherwise(pl.lit(""))
    out = pl.format(
        "{} {} out{}",
        days.cast(pl.Int64),
        pl.when(days == 1).then(pl.lit("day")).otherwise(pl.lit("days")),
        still,
    )
    return pl.when(days == 0).then(pl.lit("none on record")).otherwise(out).fill_null("not known")


def gaps_against_fees(player_gaps: pl.DataFrame, transfers: pl.DataFrame) -> list[Row]:
    """Return regressions of log(fee / market value) on the gap, in each first sale up to September."""
    sold = (
        player_gaps.filter(pl.col("selected") | (pl.col("algorithm") == "ridge"))
        .join(transfers.filter(pl.col("transfer_fee") > 0), on="player_id")
        .filter(pl.col("transfer_date").is_between("valuation_date", pl.date(SEASON, 9, 30), closed="right"))
        .sort("algorithm", "player_id", "transfer_date", "transfer_fee")
        .unique(["algorithm", "player_id"], keep="first", maintain_order=True)
        .with_columns(log_premium=pl.col("transfer_fee").log() - pl.col("log_value"))
    )
    results = []
    for algorithm in sorted({"ridge", *player_gaps.filter("selected")["algorithm"]}):
        sales = sold.filter(algorithm=algorithm)
        for name, controls in _CONTROLS.items():
            row: Row = {"algorithm": algorithm, "controls": name, "rows": sales.height}
            fit = regress(sales, {"gap": pl.col("log_gap"), **controls}, "log_premium")
            if fit is None or "gap" not in fit.terms:
                row["note"] = f"Not run: it needs {FEWEST_ROWS} sales in the window, and has {sales.height}."
            else:
                row |= fit.coefficient("gap") | fit.summary()
            results.append(row)
    if tested := [row for row in results if "estimate" in row]:
        for row, judged in zip(tested, with_clear(pl.DataFrame(tested)).to_dicts(), strict=True):
            row["note"] = _finding(judged)
    return results


def _finding(row: Row) -> str:
    if not row["clear"]:
        return "No clear evidence that the gap predicts the fee."
    price = "more" if row["estimate"] > 0 else "less"
    return f"Players whom the model put above the market sold for {price}, relative to their market value."
