"""The study's limits, each with the figure that shows it in this snapshot."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import polars as pl

from fairvalue_assets.clear import direction, with_z_test
from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.use import USE
from fairvalue_assets.formatting import millions, percent, signed_percent
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.metrics import LOG_RMSE, RESIDUAL
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN


@dataclass(frozen=True)
class Limit:
    name: str
    value: float | None  # the figure that shows it
    statement: str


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
    """Return the rows of `study_limits`."""
    players = study.population.join(study.audit_groups, on="player_id")
    limits = [*_of_use(), *_of_population(players, study.population_funnel), *_of_model(study)]
    rows = [astuple(limit) for limit in limits]
    table = pl.DataFrame(rows, schema={"limit": str, "value": float, "statement": str}, orient="row")
    return table.with_row_index("order", 1)


def _of_use() -> Iterator[Limit]:
    yield Limit("use", None, USE)
    yield Limit(
        "observational",
        None,
        "A gap is observed in a selected population, and in values that are a crowd's estimates. "
        "It is no evidence of discrimination.",
    )


def _of_population(players: pl.DataFrame, funnel: pl.DataFrame) -> Iterator[Limit]:
    non_uefa_at = dict(funnel.select("step", "non_uefa").iter_rows())
    if non_uefa_at["valued"]:
        share = 1 - non_uefa_at["in_covered_league"] / non_uefa_at["valued"]
        statement = f"{share:.0%} of valued non-UEFA players are outside the covered leagues."
        yield Limit("coverage", share, statement)
    medians = dict(players.group_by("group").agg(pl.col("market_value_eur").median()).iter_rows())
    if UEFA in medians and NON_UEFA in medians:
        yield Limit(
            "selection",
            medians[NON_UEFA] / medians[UEFA],
            f"The groups may reach these leagues by different routes. The median value is "
            f"{millions(medians[NON_UEFA])} for non-UEFA players "
            f"and {millions(medians[UEFA])} for UEFA players.",
        )
    elite = players.filter(group=NON_UEFA, tier="Elite").height
    world_class = players.filter(group=NON_UEFA, tier="World Class").height
    statement = f"The top tiers hold {world_class:,} World Class and {elite:,} Elite non-UEFA players."
    yield Limit("small_tiers", world_class, statement)
    unknown = players.filter(group=UNKNOWN).height
    if unknown:
        statement = f"Modelled but not audited, for want of a citizenship: {unknown:,}."
        yield Limit("unknown_group", unknown, statement)


def _of_model(study: Study) -> Iterator[Limit]:
    audited = headline(study.fairness_metrics)
    model = audited["model"][0]
    label = MODEL_LABELS[model]
    predictions = study.oof_predictions.filter("selected", model=model)
    predictions = predictions.join(study.player_features, on="player_id").sort("player_id")

    at_the_back = pl.col("position").is_in(["Goalkeeper", "Defender"])
    back = predictions.filter(at_the_back).select(LOG_RMSE).item()
    front = predictions.filter(~at_the_back).select(LOG_RMSE).item()
    if back and front:
        yield Limit(
            "defensive_data",
            back,
            f"The data hold no tackles or saves. {label}'s error is {percent(back)} for goalkeepers and "
            f"defenders, and {percent(front)} for the rest.",
        )
    yield pull_to_the_middle(predictions, label)
    for auc in audited.filter(metric="proxy_auc")["estimate"].drop_nulls():
        yield Limit(
            "proxies",
            auc,
            f"League and club can stand in for reputation and for origin. {label}'s features tell the "
            f"groups apart with an AUC of {auc:.2f}, where 0.50 is chance.",
        )
    for rise in study.unseen_club_errors.filter(model=model)["rise"]:
        yield Limit(
            "known_clubs",
            rise,
            f"Errors describe known clubs. On unseen ones {label}'s moves by {rise:+z.1%}.",
        )


def pull_to_the_middle(predictions: pl.DataFrame, label: str) -> Limit:
    """Return how far the values lie from their estimates, in the most and the least valued tenths."""
    by_value, tenth = predictions.sort("log_value", "player_id"), predictions.height // 10
    means = pl.concat(
        end.select(estimate=RESIDUAL.mean(), standard_error=RESIDUAL.std() / pl.len().sqrt())
        for end in (by_value.tail(tenth), by_value.head(tenth))
    )
    top, bottom = with_z_test(means).to_dicts()
    if (direction(top), direction(bottom)) == ("higher", "lower"):
        verdict = "lean towards the middle"
    elif (direction(top), direction(bottom)) == ("lower", "higher"):
        verdict = "are more extreme than the values"
    else:
        verdict = "do not clearly lean towards the middle at both ends"
    return Limit(
        "pull_to_the_middle",
        top["estimate"],
        f"{label}'s estimates {verdict}. Against them, values are {signed_percent(top['estimate'], 0)} in "
        f"the most valued tenth and {signed_percent(bottom['estimate'], 0)} in the least.",
    )
