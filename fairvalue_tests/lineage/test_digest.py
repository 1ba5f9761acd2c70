"""The month's digest: who came and went, and whether the forecasts came true."""

import math
from datetime import date, timedelta

import dagster as dg
import polars as pl
import pytest

from fairvalue_assets.lineage.digest import digest_lines, release_news, scores_in_words, turnover_in_words
from fairvalue_assets.lineage.forecasts import ScoresSchema, score_forecasts
from fairvalue_assets.lineage.turnover import ChangesSchema, list_changes
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs import webhook
from fairvalue_assets.sources.archive import take_release
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.report.reading import downloads, page, words
from fairvalue_tests.tables import edited_release

MARCH, APRIL, JUNE = date(2026, 3, 1), date(2026, 4, 15), date(2026, 6, 12)
DIGEST = ["--select", "population_changes,forecast_scores"]


def test_each_snapshot_is_set_against_the_one_before_with_the_reason_for_each_change():
    few, unvalued = ("eligible", "under 450 club minutes"), ("valued", "no valuation")
    rows = [
        *[(JUNE, 1, None, None), (JUNE, 2, *unvalued), (JUNE, 4, None, None)],
        *[(MARCH, 1, *few), (MARCH, 2, None, None), (MARCH, 3, None, None)],
        *[(APRIL, 1, None, None), (APRIL, 2, None, None), (APRIL, 3, None, None)],
    ]
    eligibility = pl.DataFrame(rows, ["snapshot", "player_id", "excluded_at", "reason"], orient="row")
    eligibility = eligibility.with_columns(league=pl.lit("GB1"), market_value_eur=pl.lit(5, pl.Int64))
    settings = pl.DataFrame({"snapshot": [MARCH, APRIL, JUNE], "setting": "min_minutes", "value": [*"445"]})
    names = pl.DataFrame({"player_id": [1, 2, 4], "name": [*"ABD"]})
    changes = ChangesSchema.conform(list_changes(eligibility, settings, names))
    assert changes["snapshot", "since", "name", "change", "reason", "like_for_like"].rows() == [
        (APRIL, MARCH, "A", "entered", "previously under 450 club minutes", True),
        (JUNE, APRIL, "B", "left", "no valuation", False),
        (JUNE, APRIL, None, "left", "not in the release", False),
        (JUNE, APRIL, "D", "entered", "previously not in the release", False),
    ]
    april, june = map(turnover_in_words, changes.partition_by("snapshot"))
    assert april == "Since 2026-03-01, 1 entered (1 now eligible) and none left."
    assert "2 left (1 gone from the release, 1 not valued for a year). The two snapshots differ in" in june


def test_a_forecast_is_scored_on_the_first_valuation_after_it_and_by_the_next_snapshot():
    estimates = pl.DataFrame(
        {
            "snapshot": [MARCH] * 4 + [APRIL, JUNE, JUNE + timedelta(1)],
            "player_id": [1, 2, 3, 4, 1, 1, 1],
            "last_value_eur": 100,
            "tracker_eur": [200, 200, 200, None, 200, None, 200],
            "tracker_low_90_eur": 150,
            "tracker_high_90_eur": 250,
        }
    )
    later = MARCH + timedelta(9)
    valued = [(1, MARCH, 7), (1, APRIL, 9), (1, later, 200), (2, later, 0), (2, APRIL, 400), (3, JUNE, 9)]
    valuations = pl.DataFrame(
        [*valued, (4, later, 9)], ["player_id", "date", "market_value_in_eur"], orient="row"
    )
    scores = ScoresSchema.conform(ScoresSchema.of(score_forecasts(estimates, valuations)))
    errors = [pytest.approx(math.log(2) * size**0.5) for size in (1 / 2, 5 / 2)]
    assert scores.row(0) == (APRIL, MARCH, 3, 2, *errors, 0.5)
    scored, waiting, none = map(scores_in_words, scores.iter_slices(1))
    assert "2 can be scored: log RMSE 0.490, against 1.096 for carrying values forward, and 50%" in scored
    assert "none can be scored" in waiting
    assert none == "The tracker made none on 2026-06-12."
    assert digest_lines(ChangesSchema.no_rows(), scores.head(1))["Players"].startswith("Nobody has")


def test_one_snapshot_has_no_digest(built, table):
    assert table("population_changes").is_empty()
    assert table("forecast_scores").is_empty()
    assert "it needs an earlier snapshot" in words(page(built, "report"))


@pytest.mark.slow
def test_the_digest_follows_the_snapshots_and_keeps_the_forecasts_as_issued(
    built, own_copy, small_release, tmp_path, monkeypatch
):
    home, posts, cursor = own_copy(built.folder), [], None
    monkeypatch.setenv(webhook.WEBHOOK, "unused")
    monkeypatch.setattr(webhook, "_post", lambda _, payload: posts.append(payload))

    def posted_digests():
        nonlocal cursor
        posts.clear()
        cursor = webhook.alerts_posted.evaluate_tick(dg.build_sensor_context(home.instance, cursor)).cursor
        return [post for post in posts if post["digest"]]

    def stored(asset, snapshot=None):
        return Ledger(home).table(Ledger(home).latest(asset, snapshot))

    def state_of(asset):
        return next(row["state"] for row in as_json(home, "show") if row["asset"] == asset)

    # An older date, built later: the newer one gains a digest, and the older one sees nothing of it.
    posted_digests()
    assert "it needs an earlier snapshot" in fairvalue(home, "run", "--snapshot", APRIL, *DIGEST).stdout
    assert posted_digests() == []
    before, now = (set(stored("population", day)["player_id"]) for day in (APRIL, JUNE))
    changes, scores = stored("population_changes"), stored("forecast_scores")
    assert set(changes.filter(change="entered")["player_id"]) == now - before != set()
    assert set(changes.filter(change="left")["player_id"]) == before - now != set()
    assert scores["valuations"].item() > 0
    assert state_of("report") == "stale"

    printed, report = fairvalue(home, "run", "--select", "report").stdout, page(home, "report")
    for line in (turnover_in_words(changes), scores_in_words(scores)):
        assert line in printed
        assert line in words(report)
    saved = dict(downloads(report))["fairvalue-report-population-changes-2026-06-12-simulated.csv"]
    assert pl.read_csv(saved).height == changes.height

    with monkeypatch.context() as patch:
        patch.delattr(Ledger, "latest_by_snapshot")  # an idle run looks at no other snapshot
        assert "everything is current" in fairvalue(home, "run", "--select", "report").stderr

    # A later release, with an earlier valuation less. April is rebuilt on it, as the schedule would.
    def less_one(valuations):
        last = valuations.filter(pl.col("date") <= str(APRIL), player_id=str(min(before & now))).sort("date")
        return valuations.join(last.tail(1), on=["player_id", "date"], how="anti")

    issued = stored("current_estimates", APRIL)
    source = edited_release(small_release, tmp_path / "revised", player_valuations=less_one)
    printed = fairvalue(home, "run", "--source", source, "--snapshot", APRIL, *DIGEST).stdout
    assert "has 1 fewer valuation than" in printed
    assert not stored("current_estimates", APRIL).equals(issued)
    assert stored("forecast_scores").equals(scores)
    fairvalue(home, "prune", "--keep", "1")
    assert state_of("forecast_scores") == "current"

    # The newest snapshot's own run is posted, and an experiment's is not.
    posted_digests()
    fairvalue(home, "run", "--snapshot", JUNE, "--select", "population_changes", "--set", "min_minutes=900")
    (post,) = posted_digests()
    assert post["digest"]["players"] == turnover_in_words(stored("population_changes"))
    assert "differ in league_rule or min_minutes" in post["text"]
    assert "1 fewer valuation " in post["digest"]["release"]

    fairvalue(home, "run", "--experiment", "apart", "--select", "population_changes")
    assert as_json(home, "show", "population_changes", "--experiment", "apart") == []
    assert posted_digests() == []


def test_a_release_of_the_same_size_names_the_tables_that_differ(home, small_release, tmp_path):
    renamed = edited_release(
        small_release, tmp_path / "renamed", players=lambda players: players.with_columns(name=pl.lit("A"))
    )
    first, second = (take_release(home, str(source)).id for source in (small_release, renamed))
    assert release_news(home, second).startswith(f"{second} differs from {first} in players. ")
