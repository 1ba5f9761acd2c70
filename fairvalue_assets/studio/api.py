"""The HTTP API's routes."""

from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Body, Depends, Path, Query, Request, Response

from fairvalue_assets.settings import ModelName
from fairvalue_assets.store.export import as_csv
from fairvalue_assets.studio.answers import About, Batch, Matches, Origin, Player, Prediction, Scored
from fairvalue_assets.studio.desk import Desk
from fairvalue_assets.studio.directory import LISTED, LONGEST_QUERY
from fairvalue_assets.studio.profiles import BatchProfile, Changes, Profile

MOST_PROFILES = 10_000
_EXAMPLE = {"age": 23, "position": "Attack", "league": "GB1", "minutes": 4200, "goals": 21}

router = APIRouter()


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


AtDesk = Annotated[Desk, Depends(_desk)]
PlayerId = Annotated[int, Path(description="Transfermarkt's id.")]
Chosen = Annotated[ModelName | None, Query(description="By default the most accurate for the question.")]
WithRoute = Annotated[bool, Query(description="Also search for the route to the next tier, which is slower.")]
Format = Annotated[Literal["json", "csv"], Query(description="CSV is safe to open in a spreadsheet.")]


@router.get("/about")
def about(desk: AtDesk) -> About:
    """The snapshot, the served models, and the inputs with their observed ranges."""
    return desk.about()


@router.post("/predict")
def predict(
    desk: AtDesk,
    profile: Annotated[Profile, Body(examples=[_EXAMPLE])],
    model: Chosen = None,
    route: WithRoute = False,
) -> Prediction:
    """Estimate a typed profile, and explain the estimate."""
    estimator = desk.for_profiles(model)
    return Prediction.of(
        estimator.explain(estimator.records.typed([profile.given()]), route=route), desk.origin
    )


@router.post("/batch", response_model=Batch)
def batch(
    desk: AtDesk,
    profiles: Annotated[
        list[BatchProfile], Body(min_length=1, max_length=MOST_PROFILES, examples=[[_EXAMPLE]])
    ],
    model: Chosen = None,
    format: Format = "json",
) -> Batch | Response:
    """Estimate many profiles, in the order given. One that is impossible refuses the batch."""
    estimator = desk.for_profiles(model)
    given = [profile.model_dump(exclude_unset=True, exclude={"label"}) for profile in profiles]
    estimates = estimator.estimate(estimator.records.typed(given))
    scored = [
        Scored(**dict(estimate), label=profile.label, filled=estimator.filled(inputs))
        for estimate, profile, inputs in zip(estimates, profiles, given, strict=True)
    ]
    if format == "csv":
        return _csv(pl.DataFrame(map(_flat, scored), infer_schema_length=None), desk.origin)
    return Batch(origin=desk.origin, estimates=scored)


@router.get("/players", response_model=Matches)
def find_players(
    desk: AtDesk,
    q: Annotated[
        str, Query(max_length=LONGEST_QUERY, description="An id, or how the words of a name begin.")
    ],
    limit: Annotated[int, Query(ge=1, le=1000, description="The most players to list.")] = 20,
    format: Format = "json",
) -> Matches | Response:
    """Find players, whatever the accents, case and slips. Those outside the population come last."""
    found = desk.directory.search(q).select(LISTED)
    if format == "csv":
        return _csv(found.head(limit), desk.origin)
    return Matches.model_validate(
        {"origin": desk.origin, "total": found.height, "players": found.head(limit).to_dicts()}
    )


@router.get("/players/{player_id}")
def player(desk: AtDesk, player_id: PlayerId, model: Chosen = None) -> Player:
    """A player's market value, his held-out and served estimates, comparable players and his route."""
    return desk.player(player_id, model)


@router.post("/players/{player_id}/what-if")
def what_if(
    desk: AtDesk,
    player_id: PlayerId,
    changes: Annotated[Changes, Body(examples=[{"goals": 30, "league": "GB1"}])],
    model: Chosen = None,
    route: WithRoute = False,
) -> Prediction:
    """A player's served estimate with some inputs changed, and those that depend on them recomputed."""
    estimator = desk.estimator(model)
    case = desk.changed(player_id, changes.given(), estimator)
    return Prediction.of(estimator.explain(case, route=route), desk.origin)


def _flat(scored: Scored) -> dict[str, Any]:
    ends = {
        f"{end}_eur_{interval.level * 100:.0f}": getattr(interval, f"{end}_eur")
        for interval in scored.intervals
        for end in ("low", "high")
    }
    plain = scored.model_dump(exclude={"intervals", "filled"})
    return {"label": scored.label, **plain, **ends, "inputs_filled": len(scored.filled)}


def _csv(table: pl.DataFrame, origin: Origin) -> Response:
    marked = table.with_columns(snapshot=origin.snapshot, simulated=origin.simulated)
    return Response(as_csv(marked), media_type="text/csv")
