"""The audit's finding in words, written from the figures so that it stays true whatever they are."""

import math
from collections.abc import Iterator

import polars as pl

from fairvalue_assets.clear import direction, with_clear, with_doubt
from fairvalue_assets.fairness.contrasts import Row
from fairvalue_assets.fairness.groupings import ORIGIN, ORIGIN_WORDS
from fairvalue_assets.fairness.valuations import EARLY_DEBUT
from fairvalue_assets.formatting import listed, signed_percent
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.registry import by_preference

_MOST_DISAGREEMENTS = 3  # that are spelt out


def premiums_by_origin(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the overall premiums by origin, of every model, scope and pair of groups."""
    premiums = gaps.filter(grouping=ORIGIN.name, measure="adjusted_premium", stratum="all")
    return with_clear(premiums).sort("group", descending=True, maintain_order=True)


def leading(gaps: pl.DataFrame) -> dict[str, str]:
    """Return the filter for the rows to lead with: the preferred model, at the snapshot, within leagues."""
    models = by_preference(gaps["model"].unique(), "known players")
    return {"model": models[0] if models else "", "scope": "snapshot", "within": "league"}


def headline_rows(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the leading premium of each kind of foreigner over domestic players."""
    return premiums_by_origin(gaps).filter(**leading(gaps), reference=ORIGIN.reference)


def pooled_years(gaps: pl.DataFrame) -> str:
    """Return the years of the pooled valuations, as "2018 to 2024"."""
    strata = gaps.filter(pl.col("stratum").str.starts_with("year="), scope="pooled")["stratum"]
    years = strata.str.strip_prefix("year=").unique().sort()
    return " to ".join(dict.fromkeys([years[0], years[-1]])) if len(years) else "the years"


def finding(gaps: pl.DataFrame) -> str:
    """Return the finding: the snapshot's, and then the pooled and the early debutants', if any."""
    rows = headline_rows(gaps).drop_nulls("estimate").to_dicts()
    if not rows:
        return "Foreign and domestic players cannot be compared in this snapshot."
    clauses = []
    for row in rows:
        group = ORIGIN_WORDS[row["group"]]
        if row["clear"]:
            clauses.append(f"{group} are valued {abs(math.expm1(row['estimate'])):.0%} {direction(row)}")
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
    premiums = with_clear(premiums).drop_nulls("estimate").sort("group", descending=True)
    if pooled := premiums.filter(scope="pooled", stratum="all").to_dicts():
        yield f"Pooled over {pooled_years(gaps)}", pooled
    debutants = premiums.filter(stratum=f"debut_age={EARLY_DEBUT}")
    if rows := debutants.filter(scope="pooled").to_dicts():
        yield "Among those first seen before 20, over the same years", rows
    elif rows := debutants.filter(scope="snapshot").to_dicts():
        yield "Among those first seen before 20, at this snapshot", rows


def _in_brief(rows: list[Row]) -> str:
    """Return both kinds of foreigner's premiums in a few words, naming each group where that is needed."""
    is_both = len(rows) == len(ORIGIN_WORDS)
    if is_both and not any(map(direction, rows)):
        return "neither shows a clear gap"
    if is_both and all(map(direction, rows)):
        return f"the gaps are {' and '.join(signed_percent(row['estimate'], 0) for row in rows)}"
    return ", and ".join(
        f"{ORIGIN_WORDS[row['group']]} are at {signed_percent(row['estimate'], 0)}"
        if row["clear"]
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
            yield f"{group}: {with_doubt(row)} by {MODEL_LABELS[row['model']]}, {sizes}."

    for subject, cut in _further_cuts(gaps):
        figures = [f"{ORIGIN_WORDS[row['group']]} {with_doubt(row)}" for row in cut]
        yield f"{subject}, by {MODEL_LABELS[cut[0]['model']]}: {'; '.join(figures)}."

    premiums, lead, years = premiums_by_origin(gaps).drop_nulls("estimate"), leading(gaps), pooled_years(gaps)
    against_domestic = premiums.filter(reference=ORIGIN.reference)
    variants = _variants(against_domestic, lead)
    if differing := variants.filter("differs").to_dicts():
        yield f"Against domestic players, not every way of asking agrees: {_spelt_out(differing, years)}."
    elif variants.height:
        yield _agreement(variants, lead["model"], years)

    between_foreigners = premiums.filter(pl.col("reference") != ORIGIN.reference)
    for row in between_foreigners.filter(**lead).to_dicts():
        verdict = "differ" if row["clear"] else "do not clearly differ"
        group, reference = ORIGIN_WORDS[row["group"]], ORIGIN_WORDS[row["reference"]]
        yield (
            f"By {MODEL_LABELS[row['model']]}, at this snapshot, the two kinds of foreigner {verdict}: "
            f"{group} are at {with_doubt(row)} against {reference}."
        )
    if differing := _variants(between_foreigners, lead).filter("differs").to_dicts():
        yield f"On that, not every way of asking agrees: {_spelt_out(differing, years)}."


def _variants(premiums: pl.DataFrame, lead: dict[str, str]) -> pl.DataFrame:
    """Return the other ways of asking each leading row's question, and whether each `differs` from it."""
    answer = pl.col("estimate").sign() * pl.col("clear")  # 1, -1, or 0 for no clear gap
    leading_answers = premiums.filter(**lead).select("group", leading_answer=answer)
    return (
        premiums.remove(**lead)
        .join(leading_answers, on="group")
        .with_columns(differs=answer != pl.col("leading_answer"))
        .sort("scope", "within", "model", "group", descending=True)
    )


def _agreement(variants: pl.DataFrame, leading_model: str, years: str) -> str:
    ways = []
    if others := sorted(MODEL_LABELS[model] for model in set(variants["model"]) - {leading_model}):
        ways.append(f"under {listed(others)}")
    if "club" in variants["within"]:
        ways.append("within clubs")
    if "pooled" in variants["scope"]:
        ways.append(f"pooled over {years}")
    return f"The finding against domestic players, though not its size, is the same {', and '.join(ways)}."


def _spelt_out(differing: list[Row], years: str) -> str:
    clauses = []
    for row in differing[:_MOST_DISAGREEMENTS]:
        variant = MODEL_LABELS[row["model"]]
        if row["scope"] == "pooled":
            variant += f", pooled over {years}"
        figure = f"{'a' if row['clear'] else 'no'} clear gap, {with_doubt(row)}"
        clauses.append(f"{variant}, within {row['within']}s, gives {ORIGIN_WORDS[row['group']]} {figure}")
    if more := len(differing[_MOST_DISAGREEMENTS:]):
        clauses.append(f"and {more} more {'differ' if more > 1 else 'differs'}")
    return "; ".join(clauses)


def _capitalised(text: str) -> str:
    """Return it with a capital first letter. `str.capitalize` would lower the E of Europe."""
    return text[0].upper() + text[1:]
