"""What the market pays for: the explanatory model, the four hypotheses, and the same season by season."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from fairvalue_assets.models.metrics import LOG_R2
from fairvalue_assets.pricing.design import held_on_both_sides, indicators, linear_features
from fairvalue_assets.pricing.models import TrainTestSplit, ridge
from fairvalue_assets.pricing.predictions import are_enough
from fairvalue_assets.pricing.regression import FEWEST_ROWS, Regression, Row, regress
from fairvalue_assets.pricing.scale import percent
from fairvalue_assets.pricing.statistics import SEASON

THRESHOLD = 0.05 / 4  # Bonferroni's, for four hypotheses

Terms = dict[str, pl.Expr]
_contract = pl.col("contract_years")
_AGE: Terms = {"age": pl.col("age")}
_NINETIES: Terms = {"90s played": pl.col("minutes") / 90}
_CONTRACT: Terms = {"contract years": _contract.fill_null(0)}
_NO_CONTRACT: Terms = {"contract unknown": _contract.is_null()}
_OUTPUT: Terms = {
    "attacking output": pl.col("npxg_per90") + pl.col("xag_per90"),
    "defensive output": pl.col("tackles_per90") + pl.col("interceptions_per90"),
}
_BUILD_UP: Terms = {
    "creative output": pl.col("sca_per90"),
    "carrying output": pl.col("progressive_carries_per90"),
}
_REVENUE: Terms = {"league revenue": pl.col("league_revenue_eur_bn")}
_INJURY: Terms = {"days injured": pl.col("days_injured")}
_CONTRACT_BANDS: Terms = {
    **{
        f"contract: {year}–{year + 1} years": _contract.is_between(year, year + 1, "left").fill_null(False)
        for year in range(1, 5)
    },
    "contract: 5+ years": (_contract >= 5).fill_null(False),
}
# Percentages are for a step of this size, where one unit would be out of scale.
_STEPS = {"attacking output": 0.1, "goals per 90": 0.1, "days injured": 30}
_COLLINEAR_NOTE = (
    "Revenue and league move together, so neither is a premium by itself. H1 has the league effect."
)
_NOTES = {
    "goals per 90": "At age zero: add the interaction times his age.",
    "days injured": "At equal minutes: time lost to injury, against time spent out of favour.",
    "contract unknown": "Against a contract that is about to end.",
}


def _controls(rows: pl.DataFrame) -> Terms:
    """Return the usual controls. Revenue is last, so it is dropped where it only repeats the league."""
    return _AGE | _NINETIES | _OUTPUT | _BUILD_UP | indicators(rows, "league") | _REVENUE


def _league_model(rows: pl.DataFrame) -> Regression | None:
    return regress(rows, indicators(rows, "league") | _OUTPUT | _NINETIES)


def _position_model(rows: pl.DataFrame) -> Regression | None:
    forwards_and_defenders = rows.filter(pl.col("position").is_in(["FW", "DF"]))
    return regress(forwards_and_defenders, {"forward": pl.col("position") == "FW"} | _AGE | _NINETIES)


def _ageing_model(rows: pl.DataFrame) -> Regression | None:
    goals = pl.col("goals_per90")
    return regress(
        rows, _AGE | {"goals per 90": goals, "age × goals per 90": pl.col("age") * goals} | _NINETIES
    )


def _contract_model(rows: pl.DataFrame, terms: Terms = _CONTRACT_BANDS) -> Regression | None:
    rows = rows.filter(_contract.is_not_null().any().over(SEASON))
    if rows["contract_years"].count() < FEWEST_ROWS:
        return None
    return regress(rows, terms | _NO_CONTRACT | _controls(rows) | indicators(rows, "position"))


@dataclass(frozen=True)
class _Hypothesis:
    question: str
    regress: Callable[[pl.DataFrame], Regression | None]
    tested_prefix: str  # how the names of the terms that it tests begin


_HYPOTHESES = {
    "H1": _Hypothesis("Does the league matter, given output and minutes?", _league_model, "league: "),
    "H2": _Hypothesis("Are forwards valued above defenders?", _position_model, "forward"),
    "H3": _Hypothesis("Does age change what a goal is worth?", _ageing_model, "age × "),
    "H4": _Hypothesis("Does a longer contract raise value?", _contract_model, "contract: "),
}


def run_hypotheses(rows: pl.DataFrame) -> list[Row]:
    """Return a row for each hypothesis: its test, and its effect where one number gives it."""
    return [
        {"hypothesis": name, "question": hypothesis.question, **_test(name, rows)}
        for name, hypothesis in _HYPOTHESES.items()
    ]


def _test(name: str, rows: pl.DataFrame) -> Row:
    hypothesis = _HYPOTHESES[name]
    fit = hypothesis.regress(rows)
    tested = [term for term in fit.terms if term.startswith(hypothesis.tested_prefix)] if fit else []
    if fit is None or not tested:
        return {"note": _why_not_run(name, rows)}
    effect: Row = {}
    if name in ("H2", "H3"):
        effect = fit.coefficient(tested[0])
    elif name == "H4":  # the test is of bands, and the effect is the slope of a line
        linear_fit = _contract_model(rows, _CONTRACT)
        if linear_fit:
            effect = linear_fit.coefficient("contract years")
    result = fit.test(tested, use_f=name != "H4")
    lacking = [term for term in fit.left_out if term in _OUTPUT | _BUILD_UP | _REVENUE]
    return {
        **effect,
        **result,
        **fit.summary(),
        "test": "chi-squared" if name == "H4" else "F",
        "significant": result["p_value"] < THRESHOLD,
        "note": f"Without {', '.join(lacking)}." if lacking else None,
    }


def _why_not_run(model: str, rows: pl.DataFrame) -> str:
    if model == "H4" and not rows["contract_years"].count():
        return "Not run: no contracts were observed by these valuation dates."
    return "Not run: too few rows, or nothing to compare."


def market_effects(rows: pl.DataFrame) -> list[Row]:
    """Return every coefficient of the explanatory model and of each hypothesis's, and that of injuries."""
    contracts = _CONTRACT | _NO_CONTRACT if rows["contract_years"].count() else {"contract years": _contract}
    explanatory = contracts | _controls(rows)
    fits = {
        "explanatory": regress(rows, explanatory),
        "injuries": regress(rows, _INJURY | explanatory),
        **{name: hypothesis.regress(rows) for name, hypothesis in _HYPOTHESES.items()},
    }
    effects: list[Row] = []
    for model, fit in fits.items():
        if fit is None:
            effects.append({"model": model, "term": "all", "note": _why_not_run(model, rows)})
        else:
            terms = _INJURY if model == "injuries" else [*fit.terms, *fit.left_out]
            summary = fit.summary()
            effects += [{"model": model, "term": term, **summary, **_effect(fit, term)} for term in terms]
    return effects


def _effect(fit: Regression, term: str) -> Row:
    if term not in fit.terms:
        return {"note": "Not run: not in the files, or implied by the other terms."}
    if term.startswith("league") and "league revenue" in fit.terms:
        return fit.coefficient(term) | {"note": _COLLINEAR_NOTE}  # without a step, it gets no percentage
    return fit.coefficient(term) | {"step": _STEPS.get(term, 1), "note": _NOTES.get(term)}


def season_by_season(seasons: pl.DataFrame, pooled: pl.DataFrame) -> list[Row]:
    """Return each hypothesis tested on each season alone, and whether its pooled verdict holds there."""
    verdicts = {row["hypothesis"]: row for row in pooled.iter_rows(named=True)}
    results = []
    for season in seasons[SEASON].unique().sort():
        shared = {SEASON: season, "ridge_r2": _rolling_r2(seasons, season)}
        for row in run_hypotheses(seasons.filter(pl.col(SEASON) == season)):
            results.append(row | shared | {"holds": _agrees(row, verdicts[row["hypothesis"]])})
    return results


def _agrees(season: Row, pooled: Row) -> bool | None:
    if season.get("significant") is None or pooled["significant"] is None:
        return None
    has_opposite_sign = season.get("estimate", 0) * (pooled["estimate"] or 0) < 0
    if season["significant"] and has_opposite_sign:
        return False
    return bool(season["significant"] == pooled["significant"])


def _rolling_r2(seasons: pl.DataFrame, season: int) -> float | None:
    """Return the season's R² under an unpruned ridge that is fitted on the two seasons before."""
    rows = seasons.filter(pl.col(SEASON).is_between(season - 2, season))
    rows = rows.with_columns(train=pl.col(SEASON) < season)
    if not are_enough(rows):
        return None
    train_mask = rows["train"].to_numpy()
    features = held_on_both_sides(linear_features(rows, train_mask), train_mask)
    predicted = ridge(TrainTestSplit(rows, train_mask, features, seed=0))
    test = rows.with_columns(predicted_log_value=predicted).filter(~train_mask)
    return test.rechunk().select(LOG_R2).item()


def with_percentages(table: pl.DataFrame) -> pl.DataFrame:
    """Return the table with each effect and its interval as percentages, for one `step` of its term."""
    step = pl.col("step") if "step" in table else 1
    ends = {"percent": "estimate", "percent_low": "ci_low", "percent_high": "ci_high"}
    return table.with_columns(percent(pl.col(source) * step).alias(name) for name, source in ends.items())
