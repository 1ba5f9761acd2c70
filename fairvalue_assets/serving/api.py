"""The HTTP API's routes."""

from collections.abc import Callable
from typing import Annotated, Literal

import polars as pl
from fastapi import APIRouter, Body, Depends, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from fairvalue_assets.errors import UserError
from fairvalue_assets.serving import answers
from fairvalue_assets.serving.batch import END_COLUMNS, score
from fairvalue_assets.serving.directory import LISTED
from fairvalue_assets.serving.micro_batching import answer_in_batch
from fairvalue_assets.serving.names import LONGEST_QUERY
from fairvalue_assets.serving.profiles import BatchProfile, Changes, Profile
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.serving.squads import list_players
from fairvalue_assets.settings import ModelName
from fairvalue_assets.spreadsheets import as_csv

MOST_PROFILES = 10_000
_EXAMPLE = {"age": 23, "position": "Attack", "minutes": 4200, "goals": 21}

router = APIRouter()


async def _served(request: Request) -> ServedSnapshot:
    return request.app.state.served


Served = Annotated[ServedSnapshot, Depends(_served)]
PlayerId = Annotated[int, Path(description="Transfermarkt's id.")]
Chosen = Annotated[ModelName | None, Query(description="By default the most accurate for the question.")]
WithRoute = Annotated[bool, Query(description="Also search for the route to the next tier, which is slower.")]
Format = Annotated[Literal["json", "csv"], Query(description="CSV is safe to open in a spreadsheet.")]


@router.get("/health")
async def health(served: Served) -> answers.Health:
    """For a monitor: it answers while results are being served, and `origin` says which, and how fresh."""
    return answers.Health(origin=served.origin)


@router.get("/about")
def about(served: Served) -> answers.About:
    """The snapshot, the served models, and the inputs with their observed ranges."""
    return served.about()


@router.post("/predict")
async def predict(
    served: Served,
    profile: Annotated[Profile, Body(examples=[_EXAMPLE])],
    model: Chosen = None,
    route: WithRoute = False,
    comparables: Annotated[bool, Query(description="Also list the real players most like it.")] = False,
) -> answers.Prediction:
    """Estimate a typed profile, and explain the estimate."""
    explained = await _explained(served.estimator(model, "typed profiles").profiles, profile.given(), route)
    alike = served.comparables(profile.given(), explained.model) if comparables else []
    return answers.Prediction(**dict(explained), origin=served.origin, comparables=alike)


@router.post("/batch", response_model=answers.Batch)
def batch(
    served: Served,
    profiles: Annotated[
        list[BatchProfile], Body(min_length=1, max_length=MOST_PROFILES, examples=[[_EXAMPLE]])
    ],
    model: Chosen = None,
    format: Format = "json",
) -> Response:
    """Estimate many profiles, in the order given. One that is impossible refuses the batch."""
    estimator = served.estimator(model, "typed profiles")
    given = [profile.given() for profile in profiles]
    table = score(estimator, given)
    refused = table.with_row_index().drop_nulls("problem")
    if refused.height:
        index, problem = refused["index"][0], refused["problem"][0]
        raise UserError(f"At index {index}: {problem}" if len(given) > 1 else problem)
    labels = pl.Series("label", [profile.label for profile in profiles], pl.String)
    table = table.drop("problem").insert_column(0, labels)
    if format == "csv":
        return _csv(table.drop("filled"), served.origin)
    # Written by Polars, as building the answer's objects would take longer than the models do.
    intervals = [
        pl.struct(level=level, low_eur=low, high_eur=high) for level, (low, high) in END_COLUMNS.items()
    ]
    estimates = table.with_columns(intervals=pl.concat_list(intervals)).select(
        *answers.BatchEstimate.model_fields
    )
    body = f'{{"origin":{served.origin.model_dump_json()},"estimates":{estimates.write_json()}}}'
    return Response(body, media_type="application/json")


@router.get("/players", response_model=answers.Matches)
def find_players(
    served: Served,
    q: Annotated[
        str, Query(max_length=LONGEST_QUERY, description="An id, or how the words of a name begin.")
    ],
    limit: Annotated[int, Query(ge=1, le=1000, description="The most players to list.")] = 20,
    format: Format = "json",
) -> answers.Matches | Response:
    """Find players and clubs, whatever the accents, case and slips. Players without an estimate come last."""
    found, clubs = served.directory.search(q)
    players = found.select(LISTED).head(limit)
    if format == "csv":
        return _csv(players, served.origin)
    return answers.Matches(
        origin=served.origin,
        total=found.height,
        players=[answers.ListedPlayer(**row) for row in players.to_dicts()],
        clubs=[answers.Club(**row) for row in clubs.head(limit).to_dicts()],
    )


@router.get("/estimates", response_model=answers.CurrentEstimates)
def current_estimates(
    served: Served,
    club: Annotated[str | None, Query(max_length=LONGEST_QUERY, description="Its name or id.")] = None,
    league: Annotated[str | None, Query(max_length=LONGEST_QUERY, description="Its name or code.")] = None,
    movers: Annotated[
        bool, Query(description="Rank by the move that the tracker expects, in euros.")
    ] = False,
    limit: Annotated[int | None, Query(ge=1, le=10**6, description="By default, everyone.")] = None,
    model: Chosen = None,
    format: Format = "json",
) -> answers.CurrentEstimates | Response:
    """Everyone now playing, or a club's or a league's players, as of the snapshot. The dearest come first."""
    found = list_players(served.directory, club, league, movers=movers)
    players = served.with_blind_estimates(found.slice(0, limit), model)
    if format == "csv":
        return _csv(served.with_caveats(players), served.origin)
    listed = [answers.CurrentEstimate(**row) for row in players.to_dicts()]
    return answers.CurrentEstimates(origin=served.origin, total=found.height, players=listed)


@router.get("/players/{player_id}")
def player(served: Served, player_id: PlayerId, model: Chosen = None) -> answers.Player:
    """A player's market value, our guess at his next, and what his record alone is worth, and why."""
    return served.player(player_id, model)


@router.get("/players/{player_id}/history", response_model=answers.History)
def history(
    served: Served, player_id: PlayerId, model: Chosen = None, format: Format = "json"
) -> answers.History | Response:
    """Any player's market values over the years, beside the blind estimate and the tracker's."""
    found = served.history(player_id, model)
    if format == "csv":
        return _csv(served.with_caveats(served.moments(player_id, model)), served.origin)
    return found


@router.post("/players/{player_id}/what-if")
async def what_if(
    served: Served,
    player_id: PlayerId,
    changes: Annotated[Changes, Body(examples=[{"age": 30}])],
    model: Chosen = None,
    route: WithRoute = False,
    estimate: Annotated[
        Literal["served", "blind"], Query(description="Which to change. The studio changes the blind one.")
    ] = "served",
) -> answers.Prediction:
    """A player's estimate with some inputs changed, and those that depend on them recomputed."""
    served.directory.estimated(player_id)
    estimator = served.blind(model).for_player(player_id) if estimate == "blind" else served.estimator(model)
    explained = await _explained(estimator.what_ifs, (player_id, changes.given()), route)
    return answers.Prediction(**dict(explained), origin=served.origin)


async def _explained(
    explain: Callable[..., list[answers.Explanation]], question: object, route: bool
) -> answers.Explanation:
    """Return the explained estimate for one profile or what-if."""
    if route:  # a search, which would hold the others up
        return (await run_in_threadpool(explain, [question], route=True))[0]
    return await answer_in_batch(explain, question)


def _csv(table: pl.DataFrame, origin: answers.Origin) -> Response:
    marked = table.with_columns(snapshot=origin.snapshot, simulated=origin.simulated)
    return Response(as_csv(marked), media_type="text/csv")
