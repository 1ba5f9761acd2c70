"""The study's limits, each with the figure that shows it in this snapshot."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.use import USE
from fairvalue_assets.formatting import millions, percent
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.metrics import LOG_RMSE, RESIDUAL
from fairvalue_assets.population.football import TIERS
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN

Limit = tuple[str, float | None, str]  # its name, its figure and the sentence that holds it


@dataclass(frozen=True)
class Study:
    population: pl.DataFrame
    population_funnel: pl.DataFrame
    audit_groups: pl.DataFrame
    player_features: pl.DataFrame
    oof_predictions: pl.DataFrame
    unseen_club_errors: pl.DataFrame
    fairness_metrics: pl.DataFrame


def list_limits(study: Study) -> pl.DataFrame:
    players = study.population.join(study.audit_groups, on="player_id")
    limits = [*_of_use(), *_of_population(players, study.population_funnel), *_of_model(study)]
    table = pl.DataFrame(limits, schema={"limit": str, "value": float, "statement": str}, orient="row")
    return table.with_row_index("order", 1)


def _of_use() -> Iterator[Limit]:
    yield "use", None, USE
    yield (
        "observational",
        None,
        "A gap is observed in a selected population, and in values that are a crowd's estimates. "
        "It is no evidence of discrimination.",
    )


def _of_population(players: pl.DataFrame, funnel: pl.DataFrame) -> Iterator[Limit]:
    left = dict(funnel.select("step", "non_uefa").iter_rows())
    if left["valued"]:
        share = 1 - left["in_covered_league"] / left["valued"]
        yield "coverage", share, f"{share:.0%} of valued non-UEFA players are outside the covered leagues."
    medians = dict(players.group_by("group").agg(pl.col("market_value_eur").median()).iter_rows())
    if {UEFA, NON_UEFA} <= medians.keys():
        yield (
            "selection",
            medians[NON_UEFA] / medians[UEFA],
            f"The groups reach these leagues by different routes. The median value is "
            f"{millions(medians[NON_UEFA])} for non-UEFA players "
            f"and {millions(medians[UEFA])} for UEFA players.",
        )
    elite, best = (players.filter(group=NON_UEFA, tier=tier).height for tier in TIERS[-2:])
    yield (
        "small_tiers",
        best,
        f"The top tiers hold {best:,} World Class and {elite:,} Elite non-UEFA players.",
    )
    if unknown := players.filter(group=UNKNOWN).height:
        yield "unknown_group", unknown, f"Modelled but not audited, for want of a citizenship: {unknown:,}."


def _of_model(study: Study) -> Iterator[Limit]:
    audited = headline(study.fairness_metrics)
    model = audited["model"][0]
    label = MODEL_LABELS[model]
    scored = study.oof_predictions.filter("selected", model=model)
    scored = scored.join(study.player_features, on="player_id").sort("player_id")

    at_the_back = pl.col("position").is_in(["Goalkeeper", "Defender"])
    back, front = (scored.filter(side).select(LOG_RMSE).item() for side in (at_the_back, ~at_the_back))
    if back and front:
        yield (
            "defensive_data",
            back,
            f"The data hold no tackles or saves. {label}'s error is {percent(back)} for goalkeepers and "
            f"defenders, and {percent(front)} for the rest.",
        )
    by_value = scored.sort("log_value", "player_id").select(RESIDUAL).to_series().to_numpy()
    tenth = len(by_value) // 10
    low, high = by_value[:tenth].mean(), by_value[-tenth:].mean()
    yield (
        "pull_to_the_middle",
        high,
        f"Estimates are pulled towards the middle. Against {label}'s, values are {percent(high, '+.0%')} in "
        f"the most valued tenth and {percent(low, '+.0%')} in the least.",
    )
    for auc in audited.filter(metric="proxy_auc")["estimate"].drop_nulls():
        yield (
            "proxies",
            auc,
            f"League and club can stand in for reputation and for origin. {label}'s features tell the "
            f"groups apart with an AUC of {auc:.2f}, where 0.50 is chance.",
        )
    for rise in study.unseen_club_errors.filter(model=model)["rise"]:
        yield (
            "known_clubs",
            rise,
            f"Errors describe known clubs. On unseen ones {label}'s moves by {rise:+.1%}.",
        )
