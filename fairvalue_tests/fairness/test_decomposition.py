"""Controls, the decomposition, the decisive cuts, and groups that the audit refuses. On simulated panels."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from fairvalue_assets.fairness.controls import encoded, figures_by_block
from fairvalue_assets.fairness.decomposition import decompose_gaps
from fairvalue_assets.fairness.determined import CUT_FROM_THE_VALUE, DETERMINED_BY_FEATURES
from fairvalue_assets.fairness.gaps import POOLED, SNAPSHOT, measure_gaps
from fairvalue_assets.fairness.groupings import DOMESTIC, UEFA_FOREIGN, Grouping, own_groupings
from fairvalue_assets.fairness.regression_rows import formula, regression_rows
from fairvalue_assets.fairness.schemas import OwnControlsSchema
from fairvalue_assets.population.people import NON_UEFA
from fairvalue_tests.benchmarks.audit_calibration import decomposed, with_a_trait
from fairvalue_tests.fairness.populations import ORIGIN, as_held_out, draw_population, with_noisy_estimates


@pytest.fixture(scope="module")
def panel():
    return with_a_trait(draw_population(3, years=3), seed=3, algorithm="ridge")


@pytest.fixture(scope="module")
def held_out(panel):
    """With the trait, and a second block that overlaps it, has a category and lacks some figures."""
    scouted = pl.when(pl.col("player_id") % 7 > 0).then(pl.col("trait") + pl.col("player_id") % 3)
    other = panel.select(scouted=scouted, boots=pl.format("make {}", pl.col("player_id") % 4))
    return replace(as_held_out(panel, POOLED), controls={"trait": panel.select("trait"), "other": other})


def parts(held_out, within="league", group=NON_UEFA):
    rows = decompose_gaps(held_out, [ORIGIN], 10, [within]).filter(group=group)
    return {row["part"]: row for row in rows.to_dicts()}


def test_a_premium_on_a_trait_comes_back_as_its_part_and_the_intervals_hold_the_truth():
    found = decomposed(30, first_seed=0, algorithm="ridge", scopes=[SNAPSHOT], leagues=3)
    assert found.filter(part="trait", group=NON_UEFA)["truth"].item() == pytest.approx(0.08)
    assert (found["bias"].abs() < 3 * found["spread"] / 30**0.5).all()
    assert found["coverage"].mean() > 0.9
    assert (found["standard_error"] / found["spread"]).is_between(0.7, 1.4).all()


@pytest.mark.parametrize("within", ["league", "club"])
def test_the_parts_add_up_in_any_order_and_end_in_the_adjusted_premium(held_out, within):
    found = {part: row["estimate"] for part, row in parts(held_out, within).items()}
    assert found["raw"] == pytest.approx(sum(found.values()) - found["raw"])
    turned = replace(held_out, controls=dict(reversed(held_out.controls.items())))
    assert {part: row["estimate"] for part, row in parts(turned, within).items()} == pytest.approx(found)
    for controls in (held_out.controls, {}):
        asked = replace(held_out, controls=controls)
        gaps = measure_gaps(asked, [ORIGIN], 10, [within], strata={}, every_pair=False)
        (premium,) = gaps.filter(measure="adjusted_premium", group=NON_UEFA).to_dicts()
        for name in ("estimate", "ci_low"):
            assert parts(asked, within)["unexplained"][name] == pytest.approx(premium[name])


def test_each_part_is_pyfixests(held_out):
    pyfixest = pytest.importorskip("pyfixest")
    rows = regression_rows(held_out, [ORIGIN], 10, "league", {})
    full = pyfixest.feols(formula(rows, "league"), rows.to_pandas(), fixef_rm="none").coef()
    for block, prefixes in [("record", ("predicted", "proxy")), ("trait", "trait__"), ("other", "other__")]:
        contribution = sum(rows[name] * full[name] for name in full.index if name.startswith(prefixes))
        frame = rows.with_columns(contribution=contribution).to_pandas()
        part = pyfixest.feols("contribution ~ i(group, ref='domestic') | cell", frame, fixef_rm="none")
        assert part.coef().filter(like=NON_UEFA).item() == pytest.approx(parts(held_out)[block]["estimate"])


def test_within_players_what_a_player_always_has_drops_out(panel):
    pyfixest = pytest.importorskip("pyfixest")
    moves = pl.col("player_id") % 3 == 0
    abroad = moves & (pl.col("years_ago") == pl.col("player_id") % 2)
    talent = pl.when(moves).then(0.5).otherwise(0)  # those who move are better, unseen
    rows = panel.with_columns(
        origin=pl.when(abroad).then(pl.lit(UEFA_FOREIGN)).otherwise(pl.lit(DOMESTIC)),
        log_value=pl.col("log_value") + talent + 0.1 * abroad,
    )
    held_out = as_held_out(rows, POOLED)
    between, within = (
        measure_gaps(held_out, [ORIGIN], 10, [cells], strata={})
        .filter(measure="adjusted_premium")
        .row(0, named=True)
        for cells in ("league", "player")
    )
    assert between["ci_low"] > 0.3
    assert within["ci_low"] < 0.1 < within["ci_high"]
    assert within["players"] == within["reference_players"] == rows.filter(moves)["player_id"].n_unique()
    written = regression_rows(held_out, [ORIGIN], 10, "player", {})
    fit = pyfixest.feols(formula(written, "player"), written.to_pandas(), vcov={"CRV1": "club_id"})
    assert fit.coef().filter(like=UEFA_FOREIGN).item() == pytest.approx(within["estimate"], abs=1e-6)


def test_a_control_that_gives_the_group_away_withholds_every_part(held_out):
    passport = held_out.rows.select(passport=pl.col("origin"))
    found = parts(replace(held_out, controls={"passport": passport}))
    assert {row["estimate"] for row in found.values()} == {None}
    assert "gives the group away" in found["unexplained"]["reason"]


def test_controls_and_groups_are_as_of_each_valuation():
    days = [date(2020, 1, 1), date(2022, 1, 1), date(2024, 1, 1)]
    valuations = pl.DataFrame({"player_id": [1, 1, 1, 2], "valuation_date": [*days, days[2]]})
    cells = [
        {"control": "caps", "observed_on": date(2021, 5, 5), "number": 1},
        {"control": "caps", "observed_on": date(2024, 1, 1), "number": 5},
        {"control": "caps", "observed_on": date(2024, 1, 2), "number": 99},
        {"control": "school", "category": "Eton"},
    ]
    own = OwnControlsSchema.of({"block": "cv", "player_id": 1} | cell for cell in cells)
    figures = figures_by_block(own, valuations)["cv"]
    assert figures.to_dict(as_series=False) == {"caps": [None, 1, 5, None], "school": ["Eton"] * 3 + [None]}
    assert encoded("cv", figures).to_dict(as_series=False) == {
        "cv__caps": [3, 1, 5, 3],
        "cv__caps__missing": [1, 0, 0, 1],
        "cv__school__missing": [0, 0, 0, 1],
    }
    dated = {"observed_on": [days[0], date(2023, 1, 1)], "group": ["small", "large"]}
    (agency,) = own_groupings(
        pl.DataFrame(dated).with_columns(player_id=1, grouping=pl.lit("agency")).cast({"player_id": pl.Int64})
    )
    assert valuations.select(agency.label).to_series().to_list() == ["small", "small", "large", None]


VALUE, HEIGHT = pl.col("log_value"), pl.col("height_cm")


@pytest.mark.parametrize("scope", [SNAPSHOT, POOLED])
@pytest.mark.parametrize(
    ("member", "reason"),
    [
        (HEIGHT > 186, DETERMINED_BY_FEATURES),
        (HEIGHT.is_between(181, 185), DETERMINED_BY_FEATURES),
        (pl.col("goals_per90") * pl.col("minutes") > 300, DETERMINED_BY_FEATURES),
        (VALUE.median() < VALUE, CUT_FROM_THE_VALUE),
        (VALUE.quantile(0.98) < VALUE, CUT_FROM_THE_VALUE),
        (VALUE.is_between(VALUE.quantile(0.3), VALUE.quantile(0.6)), CUT_FROM_THE_VALUE),
        (VALUE.median().over("club_id") < VALUE, CUT_FROM_THE_VALUE),
        (pl.col("predicted_log_value") < VALUE, CUT_FROM_THE_VALUE),
        (pl.col("player_id") % 5 == 0, None),
        (pl.col("club_id") % 2 == 0, None),
        (pl.col("trait") == 1, None),
    ],
)
def test_groups_that_the_features_or_the_value_determine_get_no_estimate(panel, scope, member, reason):
    members = panel.filter(years_ago=0).filter(member)["player_id"].implode()
    grouping = Grouping("own", pl.col("player_id").is_in(members), "false")
    if reason == DETERMINED_BY_FEATURES:
        grouping = Grouping("own", member, "false")
    held_out = as_held_out(panel, scope)
    for rows in (
        measure_gaps(held_out, [grouping], 10, strata={}),
        decompose_gaps(held_out, [grouping], 10, ["league"]),
    ):
        rows = rows.filter(within="league")
        assert rows["estimate"].is_null().all() == bool(reason)
        assert not reason or rows["reason"].str.starts_with(reason).all()


def test_small_groups_at_random_are_never_refused():
    players = with_noisy_estimates(draw_population(1, leagues=1))
    random = np.random.default_rng(0)
    groupings = []
    for number in range(60):
        chosen = pl.Series(random.choice(players.height, random.integers(24, 120), replace=False)).implode()
        groupings.append(
            Grouping(str(number), pl.when(pl.col("player_id").is_in(chosen)).then(pl.col("player_id") % 2))
        )
    reasons = measure_gaps(as_held_out(players, SNAPSHOT), groupings, 10, ["league"], strata={})["reason"]
    assert reasons.null_count() > 80
    assert not reasons.str.contains_any([CUT_FROM_THE_VALUE, DETERMINED_BY_FEATURES]).any()
