"""The audit's finding in words, written from the figures so that it stays true whatever they are."""

import math
from collections.abc import Iterator

import polars as pl

from fairvalue_assets.fairness.contrasts import Row
from fairvalue_assets.fairness.groupings import ORIGIN, ORIGIN_WORDS
from fairvalue_assets.formatting import with_interval
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.registry import by_preference

_MOST_DISAGREEMENTS = 3  # that are spelt out


def premiums_by_origin(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the overall premiums by origin, of every model, scope and pair of groups."""
    premiums = gaps.filter(grouping=ORIGIN.name, measure="adjusted_premium", stratum="all")
    return premiums.sort("group", descending=True)


def leading(gaps: pl.DataFrame) -> dict[str, str]:
    """Return the filter for the rows to lead with: the preferred model, at the snapshot, within leagues."""
    models = by_preference(gaps["model"].unique(), "known players")
    return {"model": models[0] if models else "", "scope": "snapshot", "within": "league"}


def headline_rows(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the leading premium of each kind of foreigner over domestic players."""
    return premiums_by_origin(gaps).filter(**leading(gaps), reference=ORIGIN.reference)


def finding(gaps: pl.DataFrame) -> str:
    """Return the finding as one sentence."""
    rows = headline_rows(gaps).drop_nulls("estimate").to_dicts()
    if not rows:
        return "Foreign and domestic players cannot be compared in this snapshot."
    clauses = []
    for row in rows:
        group, direction = ORIGIN_WORDS[row["group"]], _direction(row)
        if direction:
            clauses.append(f"{group} are valued {abs(math.expm1(row['estimate'])):.0%} {direction}")
        else:
            clauses.append(f"{group} show no clear gap")
    return f"Against domestic players with like records, {', and '.join(clauses)}."


def evidence(gaps: pl.DataFrame) -> Iterator[str]:
    """Yield sentences with the figures behind the finding, and on whether other ways of asking agree."""
    for row in headline_rows(gaps).to_dicts():
        group = _capitalised(ORIGIN_WORDS.get(row["group"], "no figure"))
        if row["reason"]:
            yield f"{group}: {row['reason']}"
        else:
            sizes = f"{row['players']:,} players against {row['reference_players']:,}"
            yield f"{group}: {with_interval(row)}, {sizes}."

    premiums, lead = premiums_by_origin(gaps).drop_nulls("estimate"), leading(gaps)
    for row in premiums.filter(pl.col("reference") != ORIGIN.reference, **lead).to_dicts():
        verdict = "differ" if _direction(row) else "do not clearly differ"
        group, reference = ORIGIN_WORDS[row["group"]], ORIGIN_WORDS[row["reference"]]
        figure = f"{group} are at {with_interval(row)} against {reference}"
        yield f"The two kinds of foreigner {verdict}: {figure}."

    variants = premiums.filter(reference=ORIGIN.reference).sort("scope", "within", "model", descending=True)
    directions = {row["group"]: _direction(row) for row in variants.filter(**lead).to_dicts()}
    if directions and variants.height > len(directions):
        comparable = [row for row in variants.to_dicts() if row["group"] in directions]
        differing = [row for row in comparable if _direction(row) != directions[row["group"]]]
        yield _disagreement(differing) if differing else _agreement(variants)


def _agreement(variants: pl.DataFrame) -> str:
    ways = []
    if variants["model"].n_unique() > 1:
        ways.append("under every model")
    if "club" in variants["within"]:
        ways.append("within clubs")
    if "pooled" in variants["scope"]:
        ways.append("pooled over the years")
    return f"The finding, though not its size, is the same {', and '.join(ways)}."


def _disagreement(differing: list[Row]) -> str:
    clauses = []
    for row in differing[:_MOST_DISAGREEMENTS]:
        variant = MODEL_LABELS[row["model"]]
        if row["scope"] == "pooled":
            variant += ", pooled over the years"
        figure = with_interval(row) if _direction(row) else f"no clear gap, {with_interval(row)}"
        clauses.append(f"{variant}, within {row['within']}s, gives {ORIGIN_WORDS[row['group']]} {figure}")
    if len(differing) > _MOST_DISAGREEMENTS:
        clauses.append(f"and {len(differing) - _MOST_DISAGREEMENTS} more differ")
    return f"Not every way of asking agrees: {'; '.join(clauses)}."


def _direction(row: Row) -> str | None:
    """Return "higher" or "lower", or None if the interval holds zero."""
    if row["ci_low"] > 0:
        return "higher"
    if row["ci_high"] < 0:
        return "lower"
    return None


def _capitalised(text: str) -> str:
    """Return it with a capital first letter. `str.capitalize` would lower the E of Europe."""
    return text[0].upper() + text[1:]
