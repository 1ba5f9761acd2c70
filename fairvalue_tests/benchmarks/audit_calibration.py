"""The audit's own error rate: on simulated panels with planted premiums, and on a home's real errors.

`python -m fairvalue_tests.benchmarks.audit_calibration simulated [PANELS]`
`python -m fairvalue_tests.benchmarks.audit_calibration decomposed [PANELS]`
`python -m fairvalue_tests.benchmarks.audit_calibration placebo [GROUPINGS]`, on the home's latest snapshot
"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl

from fairvalue_assets.fairness.decomposition import decompose_gaps
from fairvalue_assets.fairness.gaps import POOLED, SNAPSHOT, measure_gaps
from fairvalue_assets.fairness.groupings import DOMESTIC, UEFA_FOREIGN, Grouping
from fairvalue_assets.fairness.stored_audit import StoredAudit
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.cross_validation import predict_panel
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.population.people import NON_UEFA
from fairvalue_assets.settings import TrainingSettings
from fairvalue_tests.fairness.populations import ORIGIN, as_held_out, draw_population, estimated
from fairvalue_tests.models.training import train_folds

PREMIUMS = {NON_UEFA: 0.10, UEFA_FOREIGN: 0.0, DOMESTIC: 0.0}
_QUESTION = ("measure", "scope", "within")


def overall(held_out, groupings):
    return measure_gaps(held_out, groupings, 10, strata={})


def simulated(panels=300, *, first_seed=2000, premiums=PREMIUMS, **sizes):
    """One row a measure, scope and pair of groups. `coverage` is of the planted premium."""
    found = []
    for seed in range(first_seed, first_seed + panels):
        panel = estimated(draw_population(seed, years=3, **sizes), premiums)
        found += [overall(as_held_out(panel, scope), [ORIGIN]) for scope in (SNAPSHOT, POOLED)]
    truth = pl.col("group").replace_strict(premiums) - pl.col("reference").replace_strict(premiums)
    return (
        pl.concat(found)
        .group_by(*_QUESTION, "group", "reference")
        .agg(
            truth=truth.first(),
            bias=(pl.col("estimate") - truth).mean(),
            coverage=truth.is_between("ci_low", "ci_high").mean(),
            spread=pl.std("estimate"),
            standard_error=pl.mean("standard_error"),
        )
        .sort(*_QUESTION, "group", "reference")
    )


TRAIT_PREMIUM, TRAIT_SHARES = 0.2, {NON_UEFA: 0.6, UEFA_FOREIGN: 0.35, DOMESTIC: 0.2}
TRAIT_PARTS = {
    group: {"trait": TRAIT_PREMIUM * (share - TRAIT_SHARES[DOMESTIC]), "unexplained": PREMIUMS[group]}
    for group, share in TRAIT_SHARES.items()
}


def with_a_trait(players, seed, algorithm="xgboost"):
    """Estimated, with the usual premiums and another on an unseen trait that goes with origin."""
    draws = np.random.default_rng([seed, 1]).random(players["player_id"].max() + 1)[players["player_id"]]
    players = players.with_columns(trait=(pl.col("origin").replace_strict(TRAIT_SHARES) > draws).cast(float))
    paid = pl.col("market_value_eur") * (TRAIT_PREMIUM * pl.col("trait")).exp()
    return estimated(players.with_columns(paid), PREMIUMS, algorithm)


def decomposed(panels=200, *, first_seed=3000, algorithm="xgboost", scopes=(SNAPSHOT, POOLED), **sizes):
    """One row a scope, group and part. The truth of `raw` and `record` is their mean over the panels."""
    found = []
    for seed in range(first_seed, first_seed + panels):
        players = draw_population(seed, years=3 if POOLED in scopes else 1, **sizes)
        panel = with_a_trait(players, seed, algorithm)
        for held_out in (as_held_out(panel, scope) for scope in scopes):
            with_trait = replace(held_out, controls={"trait": held_out.rows.select("trait")})
            found.append(decompose_gaps(with_trait, [ORIGIN], 10, ["league"]))
    planted = pl.DataFrame(
        [(group, part, size) for group, parts in TRAIT_PARTS.items() for part, size in parts.items()],
        ["group", "part", "planted"],
        orient="row",
    )
    truth = pl.col("planted").fill_null(pl.mean("estimate"))
    return (
        pl.concat(found)
        .join(planted, on=["group", "part"], how="left")
        .group_by("scope", "group", "order", "part")
        .agg(
            truth=truth.first(),
            bias=(pl.col("estimate") - truth).mean(),
            coverage=truth.is_between("ci_low", "ci_high").mean(),
            spread=pl.std("estimate"),
            standard_error=pl.mean("standard_error"),
        )
        .sort("scope", "group", "order")
    )


def at_random(players, count, seed=0):
    """Groupings that mean nothing, of a twentieth to a half of the players."""
    random, ids = np.random.default_rng(seed), players.unique().sort()
    chosen = (ids.filter(random.random(len(ids)) < random.uniform(0.05, 0.5)) for _ in range(count))
    return [
        Grouping(f"random {number}", pl.col("player_id").is_in(some.implode()), "false")
        for number, some in enumerate(chosen)
    ]


def false_alarms(audit, count=400, model="enriched"):
    groupings = at_random(audit.valuations["player_id"], count)
    found = pl.concat(overall(audit.held_out(model, scope), groupings) for scope in (SNAPSHOT, POOLED))
    return found.group_by(_QUESTION).agg(alarms=(pl.col("p_value") < 0.05).mean()).sort(_QUESTION)


def planted(audit, premium=0.1, model="enriched", seed=1):
    """The gaps of one random group: as the values are, and with a premium in them and the model refitted."""
    (grouping,) = at_random(audit.valuations["player_id"], 1, seed)
    paid = pl.col("log_value") + premium * grouping.label
    rows = MODELS[model].rows(audit.table(f"training_rows_{model}").with_columns(paid))
    refitted = predict_panel(pl.DataFrame(train_folds(model, rows, TrainingSettings())), rows)
    after = audit.held_out_from(model, POOLED, refitted.rename({"valued_on": "valuation_date"}))
    versions = {
        0.0: audit.held_out(model, POOLED),
        premium: replace(after, rows=after.rows.with_columns(paid)),
    }
    return pl.concat(
        overall(held_out, [grouping]).select(*_QUESTION, "estimate", "ci_low", "ci_high", planted=size)
        for size, held_out in versions.items()
    )


if __name__ == "__main__":
    part, *count = sys.argv[1:]
    with pl.Config(tbl_cols=-1, tbl_rows=-1, tbl_width_chars=160, float_precision=4):
        if part == "simulated":
            print("Simulated data", simulated(*map(int, count)))
        elif part == "decomposed":
            print("Simulated data", decomposed(*map(int, count)))
        else:
            ledger = Ledger(Home.open())
            stored = StoredAudit(Results.open(ledger, "oof_predictions"))
            print(false_alarms(stored, *map(int, count)), planted(stored))
