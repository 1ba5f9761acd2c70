import polars as pl
import pytest

from fairvalue_tests.benchmarks.pricing import score_matches
from fairvalue_tests.pricing.study import Study

pytestmark = pytest.mark.real_data


@pytest.fixture(scope="module")
def real(shared_data, home_with):
    source = shared_data / "release-2024"
    return Study.of(home_with(source), source, shared_data / "big-five")


def test_the_matcher_finds_the_known_matches_and_does_as_well_in_other_seasons(real, shared_data):
    scores = score_matches(real["player_matches"], shared_data / "big-five-known-matches.csv.gz")
    assert scores["match_precision"] >= 0.999
    assert scores["match_recall"] >= 0.998
    regulars = real["player_matches"].filter(pl.col("minutes") >= 900)
    by_season = regulars.group_by("season_end_year").agg(pl.col("player_id").is_not_null().mean())
    assert by_season["player_id"].min() >= 0.998


def test_the_release_s_own_contracts_are_dated_after_its_summer(real):
    observed = real["contracts_and_injuries"].filter(kind="contract")["from_date"].max()
    assert (observed.year, observed.month) == (2024, 12)


def test_the_hypotheses_give_the_known_answers(real):
    h1, h2, h3, h4 = tests = real["hypothesis_tests"].to_dicts()
    assert [test["significant"] for test in tests] == [True, True, False, True]
    assert h1["classical_statistic"] == pytest.approx(112, abs=3)
    assert [h2["percent_low"], h2["percent"], h2["percent_high"]] == pytest.approx([68, 84, 101], abs=1)
    assert h3["estimate"] == pytest.approx(-0.007, abs=0.005)
    assert h4["estimate"] == pytest.approx(0.138, abs=0.01)


def test_the_models_reach_their_targets(real):
    metrics = real["season_model_metrics"]
    assert metrics.filter(algorithm="ridge")["test_r2"].item() >= 0.80
    assert metrics.filter("selected")["test_r2"].item() >= 0.89
    assert metrics.filter("selected")["test_coverage"].item() == pytest.approx(0.9, abs=0.03)
