"""The month's digest in words, for `run`, the report, the UI and the webhook."""

from collections.abc import Callable

import polars as pl

from fairvalue_assets.formatting import listed
from fairvalue_assets.lineage.turnover import ENTERED, LEFT
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Numbers
from fairvalue_assets.sources.releases import list_releases, load_release

# By change and funnel step, what is said of the players.
_WHY = {
    (ENTERED, "in_release"): "new to the release",
    (ENTERED, "valued"): "newly valued",
    (ENTERED, "in_covered_league"): "now in a covered league",
    (ENTERED, "eligible"): "now eligible",
    (LEFT, "in_release"): "gone from the release",
    (LEFT, "valued"): "not valued for a year",
    (LEFT, "in_covered_league"): "no longer in a covered league",
    (LEFT, "eligible"): "no longer eligible",
}
_COUNTED = {
    "player_valuations": "valuation",
    "games": "game",
    "appearances": "appearance",
    "players": "player",
}


def turnover_in_words(changes: pl.DataFrame) -> str:
    """Return who entered and left, from one snapshot's rows of `population_changes`."""
    clauses = []
    for change in (ENTERED, LEFT):
        players = changes.filter(change=change)
        by_step = players.group_by("step").len().sort("len", "step", descending=[True, False])
        reasons = ", ".join(f"{count:,} {_WHY[change, step]}" for step, count in by_step.rows())
        clauses.append(f"{players.height:,} {change} ({reasons})" if reasons else f"none {change}")
    sentence = f"Since {changes['since'][0]}, {listed(clauses)}."
    if changes["like_for_like"].all():
        return sentence
    return f"{sentence} The two snapshots differ in league_rule or min_minutes."


def scores_in_words(scores: pl.DataFrame) -> str:
    """Return how the forecasts fared, from one snapshot's row of `forecast_scores`."""
    row = scores.row(0, named=True)
    if not row["forecasts"]:
        return f"The tracker made none on {row['since']}."
    made = f"Of the tracker's {row['forecasts']:,} forecasts of {row['since']}"
    if not row["valuations"]:
        return f"{made}, none can be scored: those players have not been valued since."
    inside = (
        "" if row["coverage_90"] is None else f", and {row['coverage_90']:.0%} inside their 90% intervals"
    )
    return (
        f"{made}, {row['valuations']:,} can be scored: log RMSE {row['log_rmse']:.3f}, against "
        f"{row['carried_log_rmse']:.3f} for carrying values forward{inside}."
    )


def release_news(home: Home, release_id: str) -> str | None:
    """Return how the release differs from the one that the home archived before it, if there is one."""
    release = load_release(home, release_id)
    alike = [one for one in list_releases(home) if one.simulated == release.simulated]
    earlier = alike[: alike.index(release)]
    if not earlier:
        return None
    before = earlier[-1]
    counts = [
        f"{abs(more):,} {'more' if more > 0 else 'fewer'} {thing}{'s' if abs(more) > 1 else ''}"
        for table, thing in _COUNTED.items()
        if (more := release.rows[table] - before.rows[table])
    ]
    if counts:
        news = f"has {listed(counts)} than {before.id}"
    else:  # the source may be the same: a newer FairValue can read more of its columns
        changed = [table for table, version in release.tables.items() if before.tables.get(table) != version]
        news = f"differs from {before.id} in {listed(changed)}"
    if release.last_valuation == before.last_valuation:
        return f"{release.id} {news}. Its valuations still end on {release.last_valuation}."
    return (
        f"{release.id} {news}. Its valuations end on {release.last_valuation}, not {before.last_valuation}."
    )


def of_newest_snapshot(in_words: Callable[[pl.DataFrame], str]) -> Callable[[pl.DataFrame], Numbers]:
    """Return what gives a table's key numbers: its newest snapshot, and that one's line of the digest."""

    def numbers(table: pl.DataFrame) -> Numbers:
        newest = table.filter(pl.col("snapshot") == pl.max("snapshot"))
        return {"newest_snapshot": str(newest["snapshot"][0]), "digest": in_words(newest)}

    return numbers


def digest_lines(changes: pl.DataFrame | None, scores: pl.DataFrame | None) -> dict[str, str]:
    """Return the two lines by their labels, from one snapshot's rows. A table that was not built has none."""
    lines = {}
    if changes is not None:
        lines["Players"] = turnover_in_words(changes) if changes.height else "Nobody has entered or left."
    if scores is None:
        return lines
    if scores.height:
        return lines | {"Forecasts": scores_in_words(scores)}
    if changes is not None and changes.height:
        return lines | {"Forecasts": "No earlier snapshot has any to score."}
    return {"Digest": "There is nothing to tell yet: it needs an earlier snapshot."}
