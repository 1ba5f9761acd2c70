"""What to conclude from each chart, written from its table so that it stays true.

Each function returns the words that a page prints under one chart.
"""

import polars as pl

from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.decomposition import RAW, UNEXPLAINED
from fairvalue_assets.fairness.groupings import GROUPING_IN_WORDS, ORIGIN, ORIGIN_WORDS
from fairvalue_assets.fairness.headline import leading
from fairvalue_assets.fairness.plots import waterfall_rows
from fairvalue_assets.fairness.verdict import IS_CLEAR
from fairvalue_assets.formatting import listed, percent, signed_percent, with_interval
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.lineage.explanation import Attribution, Explanation
from fairvalue_assets.lineage.wording import cause_in_words
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.metrics import RESIDUAL
from fairvalue_assets.models.plots import best_method, headline_model
from fairvalue_assets.models.registry import by_preference


def leagues(population: pl.DataFrame) -> str:
    return listed(sorted(LEAGUE_NAMES.get(code, code) for code in population["league"].unique()))


def default_model(table: pl.DataFrame) -> str:
    return by_preference(table["model"].unique(), "known players")[0]


def typical_miss(predictions: pl.DataFrame, model: str) -> str:
    miss = predictions.filter("selected", model=model).select(RESIDUAL.abs().median()).item()
    return percent(miss)


def best_fit(metrics: pl.DataFrame) -> str:
    best = metrics.sort("log_rmse").row(0, named=True)
    return f"{MODEL_LABELS[best['model']]} errs least, at {percent(best['log_rmse'])}."


def tiers(confusions: pl.DataFrame) -> str:
    model = headline_model(confusions)
    shown = best_method(confusions.filter(model=model))
    right = shown.select(
        pl.col("players").filter(pl.col("tier") == pl.col("predicted_tier")).sum() / pl.sum("players")
    ).item()
    return f"{MODEL_LABELS[model]} puts {right:.0%} of players in the right tier."


def drift(shifts: pl.DataFrame) -> str:
    moved = shifts.filter("beyond_noise").sort("psi", "feature", descending=[True, False])
    if moved.is_empty():
        return "Nothing moved more than chance would give."
    return f"{moved.height} of {shifts.height} moved more than chance would give, led by {_inputs(moved)}."


def _inputs(ranked: pl.DataFrame) -> str:
    """Return the first three features of a ranked table, in words."""
    return listed(ranked["feature"].head(3).str.replace_all("_", " ").to_list())


def segments(errors: pl.DataFrame) -> str:
    shown = errors.filter(pl.col("segment") != "league", model=headline_model(errors)).sort("log_rmse")
    labels = [
        f"{value} minutes" if segment == "minutes_band" else value
        for segment, value in shown.select("segment", "value").iter_rows()
    ]
    best, worst = labels[0], labels[-1]
    return f"The estimates are best for “{best}”, and worst for “{worst}”."


def premiums(gaps: pl.DataFrame) -> str:
    rows = gaps.filter(**leading(gaps), measure="adjusted_premium", stratum="all").drop_nulls("estimate")
    clear = rows.filter(pl.col("p_adjusted") < 0.05).select(GROUPING_IN_WORDS).to_series().unique().sort()
    return f"There are clear gaps by {listed([*clear])}." if len(clear) else "No gap is clear."


def newcomers(gaps: pl.DataFrame) -> str:
    chosen = leading(gaps) | {"scope": "pooled", "grouping": ORIGIN.name, "measure": "adjusted_premium"}
    rows = gaps.filter(**chosen).drop_nulls("estimate")
    found = {(row["group"], row["stratum"].removeprefix("years_covered=")): row for row in rows.to_dicts()}
    return " ".join(
        f"Pooled over the years, for {words} it is {with_interval(found[group, '0-1.5'])} in their first "
        f"18 months here, and {with_interval(found[group, '4+'])} after four years."
        for group, words in ORIGIN_WORDS.items()
        if {(group, "0-1.5"), (group, "4+")} <= found.keys()
    )


def decomposition(parts: pl.DataFrame) -> str:
    """Return what is left of each kind of foreigner's gap, from the rows that the waterfall draws."""
    rows = waterfall_rows(parts)
    clauses = []
    for group, players in ORIGIN_WORDS.items():
        by_part = {row["part"]: row for row in rows.filter(group=group).to_dicts()}
        if by_part:
            raw, left = signed_percent(by_part[RAW]["estimate"], 0), with_interval(by_part[UNEXPLAINED])
            clauses.append(f"for {players}, a raw gap of {raw} leaves {left} unexplained")
    if not clauses:
        return "No gap could be decomposed."
    model = MODEL_LABELS[rows["model"][0]]
    return f"By {model}, at this snapshot: {'; '.join(clauses)}. A part names no cause."


def by_league(fairness: pl.DataFrame) -> str:
    rows = headline(fairness).filter(
        pl.col("stratum").str.starts_with("league="), pl.col("p_adjusted") < 0.05, metric="signed_gap"
    )
    names = listed(rows["stratum"].str.strip_prefix("league=").replace(LEAGUE_NAMES).to_list())
    return (
        f"Once the number of comparisons is allowed for, the gap is clear in {names or 'no single league'}."
    )


def coverage(table: pl.DataFrame) -> str:
    rows = table.filter(model=default_model(table), level=0.9)
    worst = rows.filter(segment="actual_tier").sort("coverage").row(0, named=True)
    return (
        f"{rows.filter(segment='all')['coverage'].item():.0%} of all values lie inside. The promise is for a "
        "given estimate, not for a given value. It holds least for players who are really valued as "
        f"{worst['value']}: {worst['coverage']:.0%} of them lie inside."
    )


def importance(table: pl.DataFrame) -> str:
    top = table.filter(model=headline_model(table), group="all").sort("mean_abs_shap", descending=True)
    return f"{MODEL_LABELS[headline_model(table)]} leans most on {_inputs(top)}."


def leading_inputs(shap_values: pl.DataFrame, model: str) -> str:
    sizes = shap_values.filter(model=model).group_by("feature").agg(size=pl.col("contribution").abs().mean())
    ranked = sizes.sort(-pl.col("size").round(9), "feature")
    return f"{MODEL_LABELS[model]} leans most on {_inputs(ranked)}."


def routes(comparison: pl.DataFrame) -> str:
    clear = comparison.filter(IS_CLEAR, metric="found_rate").height
    return f"The groups clearly differ in {clear} of these." if clear else "The groups do not clearly differ."


def fees(tests: pl.DataFrame) -> str:
    tested = tests.drop_nulls("estimate")
    if tested.filter(pl.col("ci_low") <= 0).is_empty():
        return "Clubs paid more, against market value, for the players whom the model rated above the market."
    if tested.filter(pl.col("ci_low") > 0).is_empty():
        return "Fees give no clear sign that the model knows better than the market."
    return "Fees side with the model in some of these tests and not in others, so its leads are unproven."


def tracking(backtest: pl.DataFrame) -> str:
    better = backtest.filter(pl.col("rmse_ratio") < 1).height
    return f"It erred less than repeating the last value in {better} of {backtest.height} half-years."


def changes(explanations: list[Explanation]) -> list[str]:
    """Return a sentence for each leading number's move, and then one for each cause."""
    moves = [_move(split) for one in explanations for split in one.attribution if split.change]
    causes = [cause_in_words(cause) for one in explanations for cause in one.causes]
    return moves + list(dict.fromkeys(causes))


def _move(split: Attribution) -> str:
    if split.gap:
        subject, spec = f"The premium for {ORIGIN_WORDS[split.gap.group]}", "+z.1%"
    else:
        subject, spec = f"{MODEL_LABELS[split.model]}'s error", "z.1%"
    before, after = percent(split.before, spec), percent(split.after, spec)
    move = f"went from {before} to {after}" if before != after else f"stayed at {after}"
    return f"{subject} {move}: {'more' if split.beyond_noise else 'no more'} than chance would give."
