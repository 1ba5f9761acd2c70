"""The audit's finding in words, written from the figures so that it stays true whatever they are."""

import math
from collections.abc import Iterator

import polars as pl

from fairvalue_assets.fairness.contrasts import Row
from fairvalue_assets.fairness.groupings import ORIGIN, ORIGIN_WORDS
from fairvalue_assets.formatting import with_interval
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.registry import by_preference


def premiums_by_origin(gaps: pl.DataFrame) -> pl.DataFrame:
    """Of every model and scope, against domestic players and each other."""
    return gaps.filter(grouping=ORIGIN.name, measure="adjusted_premium", stratum="all").sort(
        "group", descending=True
    )


def leading(gaps: pl.DataFrame) -> dict[str, str]:
    """Which rows lead: the best-informed model's, at the snapshot, within leagues."""
    model = next(iter(by_preference(gaps["model"].unique(), "known players")), "")
    return {"model": model, "scope": "snapshot", "within": "league"}


def headline_rows(gaps: pl.DataFrame) -> pl.DataFrame:
    return premiums_by_origin(gaps).filter(**leading(gaps), reference=ORIGIN.reference)


def finding(gaps: pl.DataFrame) -> str:
    rows = headline_rows(gaps).drop_nulls("estimate").to_dicts()
    if not rows:
        return "Foreign and domestic players cannot be compared in this snapshot."
    parts = [
        f"{ORIGIN_WORDS[row['group']]} are valued {abs(math.expm1(row['estimate'])):.0%} {_side(row)}"
        if _side(row)
        else f"{ORIGIN_WORDS[row['group']]} show no clear gap"
        for row in rows
    ]
    return f"Against domestic players with like records, {', and '.join(parts)}."


def evidence(gaps: pl.DataFrame) -> Iterator[str]:
    """The figures behind the finding, and whether other ways of asking give the same answer."""
    everything, lead = premiums_by_origin(gaps).drop_nulls("estimate"), leading(gaps)
    for row in headline_rows(gaps).to_dicts():
        figure = (
            row["reason"]
            or f"{with_interval(row)}, {row['players']:,} players against {row['reference_players']:,}."
        )
        yield f"{_capital(ORIGIN_WORDS.get(row['group'], 'no figure'))}: {figure}"
    for row in everything.filter(pl.col("reference") != ORIGIN.reference, **lead).to_dicts():
        clear = "differ" if _side(row) else "do not clearly differ"
        group, rest = (ORIGIN_WORDS[row[side]] for side in ("group", "reference"))
        yield f"The two kinds of foreigner {clear}: {group} are at {with_interval(row)} against {rest}."
    others = everything.filter(reference=ORIGIN.reference).sort("scope", "within", "model", descending=True)
    sides = {row["group"]: _side(row) for row in others.filter(**lead).to_dicts()}
    if sides and others.height > len(sides):
        yield _agreement(
            [row for row in others.to_dicts() if _side(row) != sides.get(row["group"], _side(row))], others
        )


def _agreement(differing: list[Row], asked: pl.DataFrame) -> str:
    if not differing:
        ways = [
            "under every model" * (asked["model"].n_unique() > 1),
            "within clubs" * ("club" in asked["within"]),
            "pooled over the years" * ("pooled" in asked["scope"]),
        ]
        return f"The finding, though not its size, is the same {', and '.join(filter(None, ways))}."
    told = [
        f"{MODEL_LABELS[row['model']]}{', pooled over the years' * (row['scope'] == 'pooled')}, "
        f"within {row['within']}s, gives {ORIGIN_WORDS[row['group']]} "
        f"{'' if _side(row) else 'no clear gap, '}{with_interval(row)}"
        for row in differing[:3]
    ]
    more = f"; and {len(differing) - 3} more differ" * (len(differing) > 3)
    return f"Not every way of asking agrees: {'; '.join(told)}{more}."


def _side(row: Row) -> str | None:
    return "higher" if row["ci_low"] > 0 else "lower" if row["ci_high"] < 0 else None


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
