"""The audit's finding in words, written from the figures so that it stays true whatever they are."""

import math
from collections.abc import Iterator

import polars as pl

from fairvalue_assets.fairness.contrasts import Row
from fairvalue_assets.fairness.groupings import ORIGIN, ORIGIN_WORDS
from fairvalue_assets.fairness.valuations import EARLY_DEBUT
from fairvalue_assets.formatting import signed_percent, with_interval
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
    """Return the finding: the snapshot's, and then the pooled and the early debutants', if any."""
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
    sentences = [f"Against domestic players with like records, {', and '.join(clauses)}."]
    for subject, cut in _further_cuts(gaps):
        sentences.append(f"{subject}, {_in_brief(cut)}.")
    return " ".join(sentences)


def _further_cuts(gaps: pl.DataFrame) -> Iterator[tuple[str, list[Row]]]:
    """Yield the leading model's pooled premiums and its early debutants', each with its name in words."""
    lead = leading(gaps)
    premiums = gaps.filter(
        grouping=ORIGIN.name,
        reference=ORIGIN.reference,
        measure="adjusted_premium",
        model=lead["model"],
        within=lead["within"],
    )
    premiums = premiums.drop_nulls("estimate").sort("group", descending=True)
    if pooled := premiums.filter(scope="pooled", stratum="all").to_dicts():
        yield "Pooled over the years", pooled
    debutants = premiums.filter(stratum=f"debut_age={EARLY_DEBUT}")
    if rows := debutants.filter(scope="pooled").to_dicts():
        yield "Among those first seen before 20, over the years", rows
    elif rows := debutants.filter(scope="snapshot").to_dicts():
        yield "Among those first seen before 20", rows


def _in_brief(rows: list[Row]) -> str:
    """Return both kinds of foreigner's premiums in a few words, naming each group where that is needed."""
    is_both = len(rows) == len(ORIGIN_WORDS)
    if is_both and not any(map(_direction, rows)):
        return "neither shows a clear gap"
    if is_both and all(map(_direction, rows)):
        return f"the gaps are {' and '.join(signed_percent(row['estimate'], 0) for row in rows)}"
    return ", and ".join(
        f"{ORIGIN_WORDS[row['group']]} are at {signed_percent(row['estimate'], 0)}"
        if _direction(row)
        else f"{ORIGIN_WORDS[row['group']]} show no clear gap"
        for row in rows
    )


def evidence(gaps: pl.DataFrame) -> Iterator[str]:
    """Yield sentences with the figures behind the finding, and on whether other ways of asking agree."""
    for row in headline_rows(gaps).to_dicts():
        group = _capitalised(ORIGIN_WORDS.get(row["group"], "no figure"))
        if row["reason"]:
            yield f"{group}: {row['reason']}"
        else:
            sizes = f"{row['players']:,} players against {row['reference_players']:,}"
            yield f"{group}: {with_interval(row)}, {sizes}."

    for subject, cut in _further_cuts(gaps):
        figures = [f"{ORIGIN_WORDS[row['group']]} {with_interval(row)}" for row in cut]
        yield f"{subject}: {'; '.join(figures)}."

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
    return f"The finding against domestic players, though not its size, is the same {', and '.join(ways)}."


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
