"""One player over time: his valuations in the panel, what the models made of each, and today."""

import polars as pl

from fairvalue_assets.models.registry import by_preference
from fairvalue_assets.serving.answers import History, ListedPlayer, Moment, Origin
from fairvalue_assets.serving.directory import PlayerDirectory
from fairvalue_assets.serving.words import LEAGUE_NAME

_COLUMNS = {
    "date": pl.Date,
    "club": pl.String,
    "league": pl.String,
    "market_value_eur": pl.Int64,
    "blind_eur": pl.Int64,
    "tracker_eur": pl.Int64,
}


def moments_of(directory: PlayerDirectory, player_id: int) -> pl.DataFrame:
    """Return a row for each of his valuations, oldest first, and one for the snapshot if he is playing."""
    parts = [pl.DataFrame(schema=_COLUMNS), _valuations(directory, player_id)]
    if (current := directory.results.optional("current_estimates")) is not None:
        parts.append(current.filter(player_id=player_id).rename({"as_of": "date"}))
    moments = pl.concat([part for part in parts if part is not None], how="diagonal_relaxed")
    return moments.with_columns(league_name=LEAGUE_NAME).select(*Moment.model_fields)


def history_of(directory: PlayerDirectory, player_id: int, origin: Origin) -> History:
    """Return his moments as an answer, with a note if there are no valuations among them."""
    listed = ListedPlayer(**directory.listed(player_id))
    moments = moments_of(directory, player_id)
    panel = directory.results.optional("panel_residuals")
    note = None
    if panel is None:
        note = "These results hold no history. `fairvalue run` adds it, with today's estimates."
    elif panel.is_empty():
        note = "History comes from the enriched model, and these results have none: see the `models` setting."
    elif not moments["market_value_eur"].count():
        note = "None of his valuations is among those that the models learn from."
    return History(
        origin=origin, player=listed, moments=[Moment(**row) for row in moments.to_dicts()], note=note
    )


def _valuations(directory: PlayerDirectory, player_id: int) -> pl.DataFrame | None:
    """Return his past market values, each beside the blind estimate and the tracker's, if he has any."""
    panel = directory.results.optional("panel_residuals")
    tracked = directory.results.optional("tracker_estimates")
    if panel is None or (his := panel.filter(player_id=player_id)).is_empty():
        return None
    his = his.filter(model=by_preference(his["model"], "known players")[0])
    if tracked is not None:
        forecasts = tracked.filter("on_the_day", player_id=player_id).select("valuation_date", "tracker_eur")
        his = his.join(forecasts, on="valuation_date", how="left")
    return (
        his.join(directory.club_names, on="club_id", how="left")
        .with_columns(
            date="valuation_date",
            market_value_eur=pl.col("log_value").exp().round().cast(pl.Int64),
            blind_eur=pl.col("predicted_log_value").exp().round().cast(pl.Int64),
        )
        .sort("date")
    )
