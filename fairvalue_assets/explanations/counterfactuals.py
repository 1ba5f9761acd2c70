"""Counterfactuals: the sample of players to ask about, and the changes found for them as a table."""

import numpy as np
import polars as pl

from fairvalue_assets.explanations.output import DEPENDENT, LEVERS, MUTABLE, in_words
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.population.football import TIERS, tier_of
from fairvalue_assets.population.people import NON_UEFA, UEFA
from fairvalue_assets.settings import CounterfactualSettings

LOWER_TIERS = TIERS[:-1]


def draw_sample(
    model: ServedModel, features: pl.DataFrame, groups: pl.DataFrame, settings: CounterfactualSettings
) -> pl.DataFrame:
    """Return a random sample of players from each group and tier below the top one."""
    # Each player has a random number of his own, so that one changed player does not redraw everyone.
    lots = [np.random.default_rng([settings.seed, abs(id_)]).random() for id_ in features["player_id"]]
    return (
        features.select("player_id", from_tier=tier_of(np.exp(model.predict(features))), lot=pl.Series(lots))
        .join(groups, on="player_id")
        .filter(pl.col("group").is_in([UEFA, NON_UEFA]), pl.col("from_tier").is_in(LOWER_TIERS))
        .filter(pl.col("lot").rank("ordinal").over("group", "from_tier") <= settings.counterfactual_players)
        .select("player_id", "group", "from_tier", model=pl.lit(model.name))
    )


def ask_dice(questions: Questions, settings: CounterfactualSettings) -> pl.DataFrame:
    """Return a row of `counterfactuals` for each player, by the method that the settings name."""
    from fairvalue_assets.explanations.dice import changes_in, explain

    explanations = explain(questions, settings.counterfactual_method, settings.seed)
    return tabulate(questions, changes_in(explanations, questions))


def tabulate(questions: Questions, more: np.ndarray) -> pl.DataFrame:
    """Return a row for each player. A change is kept only if it is possible and does reach the next tier."""
    rows = np.arange(len(more))
    scores, changed = questions.score(rows, more), questions.changed(rows, more)
    found = questions.possible(rows, more) & (scores >= questions.targets)
    answers = pl.DataFrame(
        {
            "to_tier": tier_of(np.exp(scores)),
            "size": questions.size(rows, more),
            "log_value_after": scores,
            **{f"more_{lever}": counts for lever, counts in zip(LEVERS, more.T, strict=True)},
            **{f"{name}_after": changed[name] for name in (*MUTABLE, *DEPENDENT)},
        }
    )
    words = [in_words(row) if kept else None for row, kept in zip(answers.to_dicts(), found, strict=True)]
    return questions.players.select(
        "player_id",
        pl.col(*MUTABLE, *DEPENDENT).name.suffix("_before"),
        model=pl.lit(questions.model.name),
        from_tier=tier_of(np.exp(questions.estimates)),
        found=pl.Series(found),
        change=pl.Series(words, dtype=pl.String),
        log_value_before=pl.Series(questions.estimates),
    ).hstack(answers.select(pl.when(pl.Series(found)).then(pl.all())))
