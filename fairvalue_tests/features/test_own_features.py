"""The user's features: dated, screened, and taken by the enriched model alone."""

import shutil
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.own import known_on
from fairvalue_assets.features.own_file import read_features
from fairvalue_assets.features.screening import Valuations, screen
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.threads import one_blas_thread
from fairvalue_tests.commands import as_json, fairvalue

LONG_AGO = date(2000, 1, 1)
VALUE, CODE = pl.col("market_value_eur"), pl.col("citizenship").rank("dense")


def test_a_row_gets_each_columns_last_figure_from_on_or_before_its_date():
    days = [date(2024, 1, day) for day in range(1, 6)]
    observed = pl.DataFrame(
        {"player_id": [1, 1, 1, 2], "observed_on": [*days[1:4], days[0]]}
        | {"own_a": [1.0, None, 3, 9], "own_b": [None, 5.0, None, None]}
    )
    rows = pl.DataFrame(
        {"player_id": [1, 3, 1, 2, 1, 1], "valuation_date": [days[n] for n in (4, 4, 0, 0, 2, 1)]}
    )
    expected = [(3, 5), (None, None), (None, None), (9, None), (1, 5), (1, None)]
    assert known_on(rows, observed, ["own_a", "own_b"]).rows() == expected


def test_a_file_is_read_as_a_spreadsheet_saves_it(tmp_path):
    (path := tmp_path / "own.csv").write_text(
        "Our scouts\n\nPlayer ID;Observed on;Duels won %;Captain;Determination\n7;31.01.2024;55,5;Yes;\n"
    )
    assert read_features(path).to_dicts() == [
        {"player_id": 7, "observed_on": date(2024, 1, 31)}
        | {"own_duels_won_percent": 55.5, "own_captain": 1, "own_determination": None}
    ]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Nationality\n1,2024-01-01,4", "`nationality` is demographic"),
        ("Market Value\n1,2024-01-01,4", "the answer under another name"),
        ("grade\n1,2024-01-01,good", "column grade, row 2: 'good' is not a number"),
        ("grade\n1,,4", "observed_on, row 2: the value is missing"),
        ("a/b,a.b\n1,2024-01-01,4,5", "both `a_b`"),
        ("grade\n1,2024-01-01,4\n1,2024-01-01,5", "conflict"),
        ("grade\n", "no rows"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, why, tmp_path):
    (path := tmp_path / "own.csv").write_text(f"player_id,observed_on,{text}")
    with pytest.raises(UserError, match=why):
        read_features(path)


@pytest.fixture(scope="module")
def players(table):
    found = table("population").join(table("audit_groups"), on="player_id").sort("player_id")
    return found.with_columns(noise=np.random.default_rng(0).normal(size=found.height), observed_on=LONG_AGO)


@pytest.fixture(scope="module")
def valuations(table):
    names = ("enriched_features", "population", "earlier_populations", "raw_players")
    with one_blas_thread():  # as in a step
        yield Valuations.of(*map(table, names))


def observed(players, **columns):
    return players.select("player_id", "observed_on", **columns).cast(dict.fromkeys(columns, pl.Float64))


@pytest.mark.parametrize(
    ("column", "why"),
    [
        (VALUE / 1e6, "market value"),
        (-VALUE.log(), "market value"),
        (VALUE.log() + 0.5 * pl.col("noise"), "market value"),
        (pl.col("tier").rank("dense") * 3 % 5, "market value"),
        (pl.when(pl.col("noise") > 0).then(VALUE), "market value"),
        (CODE, "demographic"),
        (CODE * 7919 % 211 + 0.01 * pl.col("noise"), "demographic"),
        ((pl.col("group") == "UEFA") + 0.25 * pl.col("noise"), "demographic"),
        (pl.col("country_of_birth").rank("dense"), "demographic"),
    ],
)
def test_a_disguised_column_is_refused(column, why, players, valuations):
    with pytest.raises(UserError, match=f"`x` is (the )?{why}.* under another name"):
        screen(observed(players, own_x=column, own_fine="noise"), valuations)


def as_file(players, figures):
    columns = {f"own_{place}": pl.Series(column, nan_to_null=True) for place, column in enumerate(figures.T)}
    return observed(players, **columns)


def hidden_in_a_file(how, players):
    """Columns that each tell too little to be refused."""
    random, count = np.random.default_rng(1), players.height
    noise = random.normal(size=(count, 30))
    value = players.select(VALUE.log()).to_numpy()
    value = (value - value.mean()) / value.std()
    flag = players.select(pl.col("group") != "UEFA").to_numpy()
    rotation = np.linalg.qr(random.normal(size=(30, 30)))[0]
    two_in_five = np.arange(count)[:, None] % 5 < 2
    return {
        "value in gaps": np.where(value > np.quantile(value, np.arange(1, 10) / 10), noise[:, :9], np.nan),
        "value in copies": value + 1.5 * noise,
        "value rotated": np.hstack([value, 3 * noise[:, 1:]]) @ rotation,
        "value of some": np.hstack(
            [
                np.where(
                    two_in_five, value + noise[:, :4] - noise[:, :4].mean(axis=1, keepdims=True), np.nan
                ),
                noise[:, -1:],
            ]
        ),
        "flag in copies": flag + 1.5 * noise,
        "flag in gaps": np.where(flag, noise[:, :1], np.nan),
        "flag rotated": np.hstack([flag, 3 * noise[:, 1:]]) @ rotation,
        "flag in a product": np.hstack([noise[:, :9], np.where(flag, 1, -1) * noise[:, :1]]),
    }[how]


@pytest.mark.parametrize("how", ["in gaps", "in copies", "rotated", "of some"])
def test_a_value_that_no_one_column_gives_away_is_refused(how, players, valuations):
    with pytest.raises(UserError, match="taken together, is the market value under another name"):
        screen(as_file(players, hidden_in_a_file(f"value {how}", players)), valuations)


@pytest.mark.parametrize("how", ["in gaps", "in copies", "rotated", "in a product"])
def test_a_group_that_no_one_column_gives_away_is_refused(how, players, valuations):
    with pytest.raises(UserError, match="taken together, is demographic under another name"):
        screen(as_file(players, hidden_in_a_file(f"flag {how}", players)), valuations)


@pytest.mark.parametrize(("covered", "columns"), [(1, 1), (1, 100), (0.5, 20), (0.2, 60)])
def test_noise_passes_however_wide_or_sparse(covered, columns, players, valuations):
    some = players.sample(fraction=covered, seed=0)
    noise = np.random.default_rng(0).normal(size=(some.height, columns))
    assert all(one["used"] for one in screen(as_file(some, noise), valuations))


def test_noise_passes_when_each_league_has_only_a_few_of_its_players(players, valuations):
    some = players.sample(60, seed=0)
    many_leagues = replace(valuations, table=valuations.table.with_columns(league=pl.col("player_id") % 25))
    noise = np.random.default_rng(0).normal(size=(some.height, 20))
    assert all(one["used"] for one in screen(as_file(some, noise), many_leagues))


def test_the_big_five_figures_pass(table, valuations):
    figures = table("big_five_features").select(
        "player_id",
        "observed_on",
        pl.exclude("player_id", "observed_on").cast(pl.Float64).name.prefix("own_"),
    )
    assert sum(one["used"] for one in screen(figures, valuations)) > 30


@pytest.mark.real_data
@pytest.mark.slow
def test_real_seasons_in_other_leagues_pass(home, shared_data):
    source = ("--source", shared_data / "release-2024", "--snapshot", "2024-06-12")
    run = ("run", *source, "--select", "own_screening", "--features")
    fairvalue(home, *run, shared_data / "careers" / "unseen_seasons.csv.gz")
    assert [row["used"] for row in as_json(home, "show", "own_screening")] == [True] * 6


def test_honest_columns_pass_even_the_strongest_of_our_own(table, valuations):
    ours = table("enriched_features").with_columns(pl.col("league").rank("dense"), observed_on=LONG_AGO)
    columns = {f"own_{name}": name for name in ours.select(pl.selectors.numeric()).columns}
    verdicts = screen(observed(ours, **columns), valuations)
    assert sum(one["used"] for one in verdicts) > 50


def test_the_big_five_figures_are_dated_after_their_season(table):
    figures = table("big_five_features").drop_nulls("minutes")
    assert set(figures["observed_on"].dt.month()) <= {5, 6, 7, 8}
    rows = table("fbref_statistics").join(table("player_matches").select("row_id", "player_id"), on="row_id")
    played = rows.drop_nulls("player_id").group_by("player_id", "season_end_year").agg(pl.sum("minutes"))
    dated = figures.select("player_id", pl.col("observed_on").dt.year(), "minutes")
    assert sorted(dated.rows()) == sorted(played.rows())


def test_a_file_reaches_the_enriched_model_alone_and_is_traced(built, table, players, tmp_path):
    home, path = Home.open(shutil.copytree(built.folder, tmp_path / "home")), tmp_path / "own.csv"
    ledger, run = Ledger(home), ["run", "--select", "shap_values,own_coverage,current_estimates"]

    def changed(*assets):
        return [name for name in assets if ledger.latest(name).version != Ledger(built).latest(name).version]

    observed(players, own=VALUE.sqrt()).write_csv(path)
    for _ in range(2):  # a second try is no way round it
        refused = fairvalue(home, "run", "--select", "cv_models_enriched", "--features", path, fails=True)
        assert "market value under another name" in refused.stderr
    assert not changed("enriched_features", "cv_models_enriched")

    after = players.with_columns(observed_on=pl.col("valuation_date") + timedelta(days=1))
    injuries = table("big_five_features").select("player_id", "observed_on", "tackles_per90", "days_injured")
    tracked = (pl.col("group") == "UEFA") | (pl.int_range(pl.len()).over("group") % 5 > 0)
    sprints = observed(players, sprints=pl.when(tracked).then("noise"))
    parts = [injuries, sprints, observed(after, hindsight=VALUE)]
    pl.concat(parts, how="align").write_csv(path)
    warned = fairvalue(home, *run).stderr
    assert "left out (own_hindsight)" in warned
    assert "own_sprints covers 100% of" in warned
    assert changed("cv_models_context", "cv_models_performance", "cv_models_enriched") == [
        "cv_models_enriched"
    ]
    shares = ledger.table(ledger.latest("own_coverage")).filter(feature="own_sprints", grouping="uefa")
    assert dict(shares.select("group", "share").rows()) == pytest.approx(
        {"UEFA": 1, "non-UEFA": 0.8}, abs=0.02
    )

    today = ledger.table(ledger.latest("current_features")).join(sprints, on="player_id")
    assert today["own_sprints"].to_list() == pytest.approx(today["sprints"].to_list())
    assert changed("current_estimates")

    player = sprints.drop_nulls().row(0, named=True)
    answer = as_json(home, "player", player["player_id"], "--what-if", "club_points_per_game=1.5")
    for explained in (answer["served"], answer["what_if"]):
        parts = {one["feature"]: one for one in explained["contributions"]}
        assert parts["own_sprints"]["value"] == pytest.approx(player["sprints"])
        assert parts["own_sprints"]["contribution"] != 0
        total = explained["base_log_value"] + sum(one["contribution"] for one in parts.values())
        assert total == pytest.approx(explained["log_value"])
    assert "sprints: " in fairvalue(home, "player", player["player_id"]).stdout
    assert [cause["name"] for cause in as_json(home, "why", "model_metrics")["causes"]] == ["own_features"]

    path.write_text(path.read_text() + "\n")
    assert "STALE: the own features have changed" in fairvalue(home, "show", "model_metrics").stderr
    fairvalue(home, "run", "--select", "oof_predictions", "--features", "")
    assert not changed("enriched_features", "earlier_features", "oof_predictions")
