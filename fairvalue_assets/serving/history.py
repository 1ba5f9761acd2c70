"""One player over time: his valuations in the panel, what the models made of each, and today."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from fairvalue_assets.lineage.results import Results
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.registry import by_preference
from fairvalue_assets.serving.answers import Moment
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


def moments_of(
    directory: PlayerDirectory, player_id: int, model: str, today: pl.DataFrame | None
) -> pl.DataFrame:
    """Return a row for each of his valuations, oldest first, and then his row of `today`, if he has one."""
    parts = [pl.DataFrame(schema=_COLUMNS), _valuations(directory, player_id, model)]
    if today is not None:
        parts.append(today.rename({"as_of": "date"}))
    moments = pl.concat([part for part in parts if part is not None], how="diagonal_relaxed")
    return moments.with_columns(league_name=LEAGUE_NAME).select(*Moment.model_fields)


def note_on(moments: pl.DataFrame, results: Results, model: str, player: Mapping[str, Any]) -> str | None:
    """Return why his moments lack his valuations, or his last, or a blind estimate of some."""
    panel = results.optional("panel_residuals")
    if panel is None:
        return "These results hold no history. `fairvalue run` adds it, with today's estimates."
    if panel.is_empty():
        return "History comes from the enriched model, and these results have none: see the `models` setting."
    if not moments["market_value_eur"].count():
        return "None of his valuations is among those that the models learn from."
    notes = []
    last_valued_on = player["valuation_date"]
    if last_valued_on and last_valued_on not in moments.drop_nulls("market_value_eur")["date"]:
        notes.append(f"His last valuation, on {last_valued_on}, is left out: no model learns from it.")
    if moments["blind_eur"].has_nulls():
        notes.append(
            f"{MODEL_LABELS[model]} learns from this snapshot alone, so it estimates no earlier valuation."
        )
    return " ".join(notes) or None


def _valuations(directory: PlayerDirectory, player_id: int, model: str) -> pl.DataFrame | None:
    """Return his past market values, each beside the blind estimate and the tracker's, if he has any."""
    results = directory.results
    panel, tracked = results.optional("panel_residuals"), results.optional("tracker_estimates")
    if panel is None or (his := panel.filter(player_id=player_id)).is_empty():
        return None
    if model in his["model"]:
        his = his.filter(model=model)
    else:
        held_out = results.table("oof_predictions").filter("selected", player_id=player_id, model=model)
        latest = held_out.join(results.table("population"), on="player_id")
        his = (
            his.filter(model=by_preference(his["model"], "known players")[0])
            .drop("predicted_log_value")
            .join(latest.select("valuation_date", "predicted_log_value"), on="valuation_date", how="left")
        )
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
