"""Claims about the population that warn when they fail."""

from datetime import date

import polars as pl

from fairvalue_assets.orchestration.records import Verdict
from fairvalue_assets.population.eligibility import Tables, latest_valuations
from fairvalue_assets.population.people import UNKNOWN
from fairvalue_assets.settings import PopulationSettings
from fairvalue_assets.sources.releases import PINNED_DATE

PUBLISHED_FUNNEL = [50_149, 19_364, 7_378, 5_820]
PUBLISHED_SETTINGS = PopulationSettings(league_rule="recorded")


def is_published_snapshot(release: pl.DataFrame, snapshot: date) -> bool:
    return bool(release["pinned"].item()) and snapshot == PINNED_DATE


def every_citizenship_is_mapped(groups: pl.DataFrame) -> Verdict:
    unmapped = groups.filter(group=UNKNOWN)["citizenship"].drop_nulls().unique().sort()
    if unmapped.is_empty():
        return Verdict(passed=True)
    return Verdict(passed=False, message=f"Left out of the audit as unmapped: {', '.join(unmapped[:10])}.")


def matches_the_published_funnel(
    funnel: pl.DataFrame, release: pl.DataFrame, snapshot: date, population_settings: PopulationSettings
) -> Verdict | None:
    if not is_published_snapshot(release, snapshot) or population_settings != PUBLISHED_SETTINGS:
        return None
    counts = funnel["players"].to_list()
    ours = " / ".join(f"{count:,}" for count in counts)
    published = " / ".join(f"{count:,}" for count in PUBLISHED_FUNNEL)
    return Verdict(
        passed=counts == PUBLISHED_FUNNEL, message=f"The funnel is {ours}; published: {published}."
    )


def league_rules_agree(
    eligibility: pl.DataFrame, tables: Tables, snapshot: date, population_settings: PopulationSettings
) -> Verdict | None:
    eligible = eligibility.filter(pl.col("excluded_at").is_null())
    if population_settings.league_rule != "recorded" or eligible.is_empty():
        return None
    by_fixtures = latest_valuations(tables, snapshot, "fixtures")
    both = eligible.join(by_fixtures, on="player_id", suffix="_fixtures")
    other_clubs = both["club_id"].ne_missing(both["club_id_fixtures"]).sum()
    other_leagues = both["league"].ne_missing(both["league_fixtures"]).sum()
    return Verdict(
        passed=other_clubs == 0 and other_leagues == 0,
        message=f"Of {both.height:,} players, `fixtures` gives {other_clubs:,} another club and "
        f"{other_leagues:,} another league than `recorded`.",
    )
