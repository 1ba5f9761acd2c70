"""What the outcome tests say of a premium, in words.

The groups are compared at equal value. So a premium that is right predicts no difference, and one that is too
high predicts falling values, fewer minutes and lower fees.
"""

import polars as pl

from fairvalue_assets.clear import with_clear
from fairvalue_assets.fairness.groupings import ORIGIN, ORIGIN_WORDS
from fairvalue_assets.formatting import listed

# What is said of each outcome, when the gap is above zero and when it is below.
_WORDS = {
    "next_value": ("gain on them in value", "fall back in value"),
    "next_minutes": ("play more", "play less"),
    "next_fee": ("sell for more", "sell for less"),
}


def outcome_verdict(tests: pl.DataFrame) -> str:
    """Return, for each kind of foreigner, what became of them and what that says of their values."""
    rows = with_clear(tests).filter(grouping=ORIGIN.name, reference=ORIGIN.reference).drop_nulls("estimate")
    who_by_verdict: dict[str, list[str]] = {}
    for group, players in ORIGIN_WORDS.items():
        judged = rows.filter(pl.col("outcome").is_in(list(_WORDS)), group=group)
        if judged.height:
            who_by_verdict.setdefault(_verdict(judged.filter("clear")), []).append(players)
    if not who_by_verdict:
        return "Too few valuations could be followed for a year."
    sentences = [f"{listed(who)} {words}" for words, who in who_by_verdict.items()]
    verdict = f"Against domestic players of equal value, {'; '.join(sentences)}."
    leavers = rows.filter("clear", outcome="leaves").sort("group", descending=True)
    clauses = [
        f"{listed([ORIGIN_WORDS[group] for group in some['group']])} leave the data {how} often"
        for how, some in [
            ("more", leavers.filter(pl.col("estimate") > 0)),
            ("less", leavers.filter(pl.col("estimate") < 0)),
        ]
        if some.height
    ]
    return f"{verdict} But {listed(clauses)}, so those who stay may not be typical." if clauses else verdict


def _verdict(clear: pl.DataFrame) -> str:
    if clear.is_empty():
        return "fare no differently, as far as can be told, which is what a right premium predicts"
    differences = []
    for outcome, estimate in clear.select("outcome", "estimate").rows():
        above, below = _WORDS[outcome]
        differences.append(above if estimate > 0 else below)
    if (clear["estimate"] < 0).all():
        return f"{listed(differences)}, as if their values were too high"
    if (clear["estimate"] > 0).all():
        return f"{listed(differences)}, as if their values were too low rather than too high"
    return f"{listed(differences)}, which points both ways"
