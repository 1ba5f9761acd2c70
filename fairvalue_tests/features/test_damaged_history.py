"""What damage does to the earlier snapshots that the enriched model learns from."""

from datetime import date

import polars as pl
import pytest

from fairvalue_assets.features.assets import earlier_populations
from fairvalue_assets.settings import HistorySettings, WindowSettings
from fairvalue_assets.sources.window import why_unusable
from fairvalue_tests.fairness.rebuild import rebuild
from fairvalue_tests.sources.faults import FAULTS, Season, findings_of

LAST, HISTORY = date(2026, 6, 12), HistorySettings(earlier_snapshots=2)


@pytest.fixture(scope="module")
def health(small_tables):
    """Of a release that is damaged in 2022-23, which only the earlier snapshots read."""
    _, _, plant = FAULTS["assists zeroed"]
    return findings_of(small_tables | plant(Season(small_tables, "GB1", 2022)))


def verdict_on(table, health, settings):
    (check,) = earlier_populations.calculation.checks
    return check(pl.DataFrame(), health, LAST, HISTORY, settings)


def test_accepted_damage_costs_no_earlier_snapshot(table, health):
    accepted = WindowSettings(accept_damage=True)
    given = {"release_health": health, "history_settings": HISTORY, "window_settings": accepted}
    assert rebuild(earlier_populations, table, **given).equals(table("earlier_populations"))
    assert verdict_on(table, health, accepted).passed


def test_earlier_snapshots_that_are_lost_to_damage_are_named(table, health):
    assert why_unusable(LAST, health) is None
    assert rebuild(earlier_populations, table, release_health=health, history_settings=HISTORY).is_empty()
    verdict = verdict_on(table, health, WindowSettings())
    assert not verdict.passed
    assert "2 of 2 earlier snapshots (2025-06-12, 2025-12-12)" in verdict.message
    assert "Premier League (GB1) 2022-23 in appearances" in verdict.message
    assert verdict_on(table, table("release_health"), WindowSettings()).passed
