"""The headline results as sentences, and the rows of the pages' tables."""

from datetime import date
from typing import Any

import polars as pl

from fairvalue_assets.clear import with_clear
from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.groupings import ORIGIN, PUBLISHED
from fairvalue_assets.fairness.headline import leading, premiums_by_origin
from fairvalue_assets.formatting import listed, percent, with_interval
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.pricing.statistics import SEASON, season_label
from fairvalue_assets.sources.leagues import recorded_days

FEWEST_IN_A_MONTH = 30  # estimates, for the month's coverage to be shown


def leagues(rows: pl.DataFrame) -> str:
    return listed(sorted(LEAGUE_NAMES.get(code, code) for code in rows["league"].drop_nulls().unique()))


def seasons(predictions: pl.DataFrame, split: str) -> str:
    """Return the pricing study's training or test seasons, in words."""
    return listed([season_label(one) for one in predictions.filter(split=split)[SEASON].unique().sort()])


def typical_miss(predictions: pl.DataFrame, model: str) -> str:
    return percent(predictions.filter("selected", model=model).select(RESIDUAL.abs().median()).item())


def published_gap(fairness: pl.DataFrame) -> dict[str, Any]:
    """Return the row of the study's own measure, over all players."""
    return with_clear(headline(fairness)).filter(metric="signed_gap", stratum="all").row(0, named=True)


def published_pair(fairness: pl.DataFrame, gaps: pl.DataFrame) -> str:
    """Return the gap between the study's two groups, by its measure and by ours: they need not agree."""

    def figure(row: dict[str, Any]) -> str:
        verdict = "clear" if row["clear"] else "not clear"
        return f"{MODEL_LABELS[row['model']]} gives {with_interval(row, 1)}, which is {verdict}"

    theirs = published_gap(fairness)
    if theirs["ci_low"] is None:
        return ""
    ours = gaps.filter(**leading(gaps), grouping=PUBLISHED.name, measure="adjusted_premium", stratum="all")
    sentences = [
        "A published study set players from outside Europe against all Europeans, domestic and foreign.",
        f"By its measure, at this snapshot, {figure(theirs)}.",
        *(f"By ours, {figure(row)}." for row in with_clear(ours).drop_nulls("estimate").to_dicts()),
    ]
    if (ours.drop_nulls("estimate")["model"] != theirs["model"]).any():
        sentences.append("The two differ in their model as well as in their measure.")
    return " ".join(sentences)


def published_measure(fairness: pl.DataFrame) -> str:
    gap = published_gap(fairness)
    model = MODEL_LABELS[gap["model"]]
    name = f"The published measure, {model}'s signed gap of non-UEFA against all UEFA players,"
    if gap["ci_low"] is None:
        return f"{name} is missing. {gap['reason']}"
    return f"{name} is {with_interval(gap, 1)}."


def premiums(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the premiums against domestic players, the headline's rows first."""
    rows = premiums_by_origin(gaps).filter(reference=ORIGIN.reference).drop_nulls("estimate")
    others_last = (pl.col(name) != value for name, value in leading(gaps).items())
    return rows.sort(*others_last, "model", maintain_order=True)


def by_years_here(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the leading model's premiums by origin, by how long the players have been in these leagues."""
    lead, stratum = leading(gaps), pl.col("stratum")
    rows = gaps.filter(
        stratum.str.starts_with("years_covered="),
        grouping=ORIGIN.name,
        measure="adjusted_premium",
        model=lead["model"],
        within=lead["within"],
    )
    rows = rows.drop_nulls("estimate").with_columns(years_here=stratum.str.strip_prefix("years_covered="))
    return with_clear(rows).sort("scope", "group", "years_here", descending=[False, True, False])


def league_records(population: pl.DataFrame, appearances: pl.DataFrame, snapshot: date) -> pl.DataFrame:
    """Return each league's modelled players, and the first and last days of its record by the snapshot."""
    days = recorded_days(appearances.filter(pl.col("date") <= snapshot))
    spans = days.group_by("league").agg(first_game=pl.min("date"), last_game=pl.max("date"))
    leagues = population.group_by("league").agg(players=pl.len()).join(spans, on="league", how="left")
    return leagues.with_columns(pl.col("league").replace(LEAGUE_NAMES)).sort("league")


def worst_months(estimates: pl.DataFrame) -> pl.DataFrame:
    """Return the five months of valuations in which the tracker's 90% intervals held the least."""
    inside = pl.col("market_value_eur").is_between("tracker_low_90_eur", "tracker_high_90_eur")
    return (
        estimates.filter("in_panel", inside.is_not_null())
        .group_by("on_the_day", month=pl.col("valuation_date").dt.strftime("%B %Y"))
        .agg(estimates=pl.len(), coverage_90=inside.mean())
        .filter(pl.col("estimates") >= FEWEST_IN_A_MONTH)
        .sort("coverage_90", "month", "on_the_day")
        .head(5)
    )


def spread_of_effects(shap_values: pl.DataFrame) -> pl.DataFrame:
    """Return each input's mean absolute SHAP value, largest first, and how its values are spread."""
    effect = pl.col("contribution")
    spreads = shap_values.group_by("model", "feature").agg(
        mean_abs_shap=effect.abs().mean().round(9),
        **{f"percentile_{share}": effect.quantile(share / 100) for share in (0, 5, 25, 50, 75, 95, 100)},
    )
    return spreads.sort("mean_abs_shap", "feature", descending=[True, False])


def funnel(steps: pl.DataFrame) -> str:
    return " → ".join(f"{players:,}" for players in steps["players"]) + " players"


def accuracy(metrics: pl.DataFrame) -> list[str]:
    """Return a line on each model's errors."""
    rows = sorted(metrics.filter("selected").to_dicts(), key=lambda row: list(MODELS).index(row["model"]))
    return [
        f"{MODEL_LABELS[row['model']]} ({row['algorithm']}): log RMSE {row['log_rmse']:.3f}, "
        f"median error €{row['median_error_eur']:,.0f}"
        for row in rows
    ]


def with_importance(described: list[dict[str, str]], shap_values: pl.DataFrame) -> pl.DataFrame:
    """Return the described columns that have SHAP values, in order, as one may refer to the last."""
    sizes = shap_values.group_by(column="feature").agg(
        importance=pl.col("contribution").abs().mean().round(6)
    )
    return pl.DataFrame(described).join(sizes, on="column", maintain_order="left")
