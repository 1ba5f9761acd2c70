"""Real players' features, each as of one day: where a what-if starts, and the clubs that he can move to."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import polars as pl

from fairvalue_assets.serving.directory import PlayerDirectory

_POINTS = pl.col("club_points_per_game")


@dataclass(frozen=True)
class KnownPlayers:
    features: pl.DataFrame  # as a model reads them
    places: pl.DataFrame  # for the same rows: `as_of`, `club_id`, `club` and `is_preferred`

    @classmethod
    def of(cls, directory: PlayerDirectory, features: pl.DataFrame, *, at_snapshot: bool) -> Self:
        """Return the population, whose `features` those are, and everyone now playing.

        A player who is in both is as of his valuation, or with `at_snapshot`, as of the snapshot.
        """
        results = directory.results
        valued = results.table("population").select("player_id", "club_id", as_of="valuation_date")
        tables = [features.join(valued, on="player_id").with_columns(is_preferred=not at_snapshot)]
        if (current := results.optional("current_features")) is not None:
            playing = results.table("current_players").select("player_id", "club_id", "as_of")
            now = current.select(features.columns).join(playing, on="player_id")
            tables.append(now.with_columns(is_preferred=at_snapshot))
        everyone = (
            pl.concat(tables)
            .join(directory.club_names, on="club_id", how="left")
            .sort("player_id", "is_preferred")
            .filter(pl.col("player_id").is_last_distinct())
        )
        return cls(everyone.select(features.columns), everyone.drop(features.columns))

    def row_of(self, player_id: int) -> pl.DataFrame:
        return self.features.slice(self._row_numbers[player_id], 1)

    def as_of(self, player_id: int) -> date:
        """Return the day that his features describe."""
        return self.places["as_of"][self._row_numbers[player_id]]

    def player_of_nearest_club(self, league: str, points: float | None) -> pl.DataFrame:
        """Return the latest row from the club in that league whose points are nearest, with its `club`."""
        wanted = _POINTS.median() if points is None else points
        return (
            self.features.hstack(self.places)
            .filter(league=league)
            .filter(pl.col("is_preferred") == pl.col("is_preferred").max())
            .sort("as_of", "player_id")
            .unique("club_id", keep="last")
            .sort((_POINTS - wanted).abs(), "club_id", nulls_last=True)
            .head(1)
        )

    @cached_property
    def _row_numbers(self) -> dict[int, int]:
        return {player_id: row for row, player_id in enumerate(self.features["player_id"])}
