"""The published study's path, on simulated files dressed as the pinned release."""

from hashlib import sha256

import polars as pl

from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.population import checks
from fairvalue_assets.settings import PopulationSettings
from fairvalue_assets.sources import download
from fairvalue_assets.sources.releases import PINNED_DATE, TABLES
from fairvalue_tests.commands import as_json, fairvalue


def rule(home, snapshot):
    return {
        row["setting"]: row["value"]
        for row in as_json(home, "show", "population_settings", "--snapshot", snapshot)
    }["league_rule"]


def test_the_pinned_release_uses_the_recorded_rule_and_is_compared_without_blocking(
    home, small_release, monkeypatch
):
    checksums = {name: sha256((small_release / f"{name}.csv.gz").read_bytes()).hexdigest() for name in TABLES}
    monkeypatch.setattr(download, "PINNED_CHECKSUMS", checksums)
    notes = fairvalue(home, "run", "--source", small_release, "--select", "population_funnel").stderr
    assert "published: 50,149 / 19,364 / 7,378 / 5,820" in notes
    assert "`fixtures` gives" in notes
    assert rule(home, PINNED_DATE) == '"recorded"'

    notes = fairvalue(home, "run", "--snapshot", "2025-06-30", "--select", "population_funnel").stderr
    assert "published:" not in notes
    assert rule(home, "2025-06-30") == '"fixtures"'
    why = as_json(home, "why", "population_funnel", "--snapshot", PINNED_DATE, "--against", "2025-06-30")
    assert {cause["name"] for cause in why["causes"]} == {"snapshot", "league_rule"}
    assert "Not like for like" in why["notes"][0]


def test_the_published_counts_pass_the_check():
    funnel = pl.DataFrame({"players": [50_149, 19_364, 7_378, 5_820]})
    pinned, settings = pl.DataFrame({"pinned": [True]}), PopulationSettings(league_rule="recorded")
    verdict = checks.matches_the_published_funnel(funnel, pinned, PINNED_DATE, settings)
    assert verdict.passed


def test_a_check_that_compared_nothing_gives_no_result(built):
    assert "matches_the_published_funnel" not in Ledger(built).latest("population_funnel").checks
    assert "league_rules_agree" not in Ledger(built).latest("eligibility").checks
