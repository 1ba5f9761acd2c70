"""The HTTP API's routes."""

from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Body, Depends, Path, Query, Request, Response

from fairvalue_assets.estimates import answers
from fairvalue_assets.estimates.directory import LISTED, LONGEST_QUERY
from fairvalue_assets.estimates.profiles import BatchProfile, Changes, Profile
from fairvalue_assets.estimates.served_snapshot import ServedSnapshot
from fairvalue_assets.settings import ModelName
from fairvalue_assets.store.export import as_csv

MOST_PROFILES = 10_000
_EXAMPLE = {"age": 23, "position": "Attack", "league": "GB1", "minutes": 4200, "goals": 21}

router = APIRouter()


async def _served(request: Request) -> ServedSnapshot:
    return request.app.state.served


Served = Annotated[ServedSnapshot, Depends(_served)]
PlayerId = Annotated[int, Path(description="Transfermarkt's id.")]
Chosen = Annotated[ModelName | None, Query(description="By default the most accurate for the question.")]
WithRoute = Annotated[bool, Query(description="Also search for the route to the next tier, which is slower.")]
Format = Annotated[Literal["json", "csv"], Query(description="CSV is safe to open in a spreadsheet.")]


@router.get("/about")
def about(served: Served) -> answers.About:
    """The snapshot, the served models, and the inputs with their observed ranges."""
    return served.about()


@router.post("/predict")
def predict(
    served: Served,
    profile: Annotated[Profile, Body(examples=[_EXAMPLE])],
    model: Chosen = None,
    route: WithRoute = False,
) -> answers.Prediction:
    """Estimate a typed profile, and explain the estimate."""
    estimator = served.estimator(model, "typed profiles")
    explained = estimator.explain(estimator.cases.typed([profile.given()]), route=route)
    return answers.Prediction(**dict(explained), origin=served.origin)


@router.post("/batch", response_model=answers.Batch)
def batch(
    served: Served,
    profiles: Annotated[
        list[BatchProfile], Body(min_length=1, max_length=MOST_PROFILES, examples=[[_EXAMPLE]])
    ],
    model: Chosen = None,
    format: Format = "json",
) -> answers.Batch | Response:
    """Estimate many profiles, in the order given. One that is impossible refuses the batch."""
    estimator = served.estimator(model, "typed profiles")
    estimates = estimator.estimate(estimator.cases.typed([profile.given() for profile in profiles]))
    scored = [
        answers.BatchEstimate(**dict(estimate), label=profile.label, filled=estimator.filled(profile.given()))
        for estimate, profile in zip(estimates, profiles, strict=True)
    ]
    if format == "csv":
        return _csv(pl.DataFrame(map(_flat, scored), infer_schema_length=None), served.origin)
    return answers.Batch(origin=served.origin, estimates=scored)


@router.get("/players", response_model=answers.Matches)
def find_players(
    served: Served,
    q: Annotated[
        str, Query(max_length=LONGEST_QUERY, description="An id, or how the words of a name begin.")
    ],
    limit: Annotated[int, Query(ge=1, le=1000, description="The most players to list.")] = 20,
    format: Format = "json",
) -> answers.Matches | Response:
    """Find players, whatever the accents, case and slips. Those outside the population come last."""
    found = served.directory.search(q).select(LISTED)
    if format == "csv":
        return _csv(found.head(limit), served.origin)
    players = [answers.ListedPlayer(**row) for row in found.head(limit).to_dicts()]
    return answers.Matches(origin=served.origin, total=found.height, players=players)


@router.get("/players/{player_id}")
def player(served: Served, player_id: PlayerId, model: Chosen = None) -> answers.Player:
    """A player's market value, his held-out and served estimates, comparable players and his route."""
    return served.player(player_id, model)


@router.post("/players/{player_id}/what-if")
def what_if(
    served: Served,
    player_id: PlayerId,
    changes: Annotated[Changes, Body(examples=[{"goals": 30, "league": "GB1"}])],
    model: Chosen = None,
    route: WithRoute = False,
) -> answers.Prediction:
    """A player's served estimate with some inputs changed, and those that depend on them recomputed."""
    served.directory.modelled(player_id)
    explained = served.estimator(model).what_if(player_id, changes.given(), route=route)
    return answers.Prediction(**dict(explained), origin=served.origin)


def _flat(scored: answers.BatchEstimate) -> dict[str, Any]:
    ends = {
        f"{end}_eur_{interval.level * 100:.0f}": getattr(interval, f"{end}_eur")
        for interval in scored.intervals
        for end in ("low", "high")
    }
    plain = scored.model_dump(exclude={"intervals", "filled"})
    return {"label": scored.label, **plain, **ends, "inputs_filled": len(scored.filled)}


def _csv(table: pl.DataFrame, origin: answers.Origin) -> Response:
    marked = table.with_columns(snapshot=origin.snapshot, simulated=origin.simulated)
    return Response(as_csv(marked), media_type="text/csv")
