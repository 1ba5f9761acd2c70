"""The release's players and clubs, and which of them a user means."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.population.football import tier_of
from fairvalue_assets.serving.answers import ListedPlayer
from fairvalue_assets.serving.names import NameIndex, key_of
from fairvalue_assets.serving.words import LEAGUE_NAME, why_left_out

LISTED = list(ListedPlayer.model_fields)
_MODELLED, _ESTIMATED = pl.col("excluded_at").is_null(), pl.col("no_estimate_because").is_null()
_KIND_OF_CLUB = r"\b(a?fc|cf|ss?c|a[cs]|football|club)\b"
_VALUE = pl.col("market_value_eur")
# The columns of `eligibility` that `current_estimates` has too, for those outside the population.
_TODAY = {
    "club_id": "club_id",
    "league": "league",
    "market_value_eur": "last_value_eur",
    "valuation_date": "last_valued_on",
}


class NotFound(UserError):
    """There is no such player or club, or no estimate for him."""


@dataclass(frozen=True)
class PlayerDirectory:
    results: Results

    @cached_property
    def players(self) -> pl.DataFrame:
        """Everyone in the release, those with an estimate first and then by value."""
        table, archived = self.results.table, self.results.archived
        names = archived("players").select("player_id", "name", born=pl.col("date_of_birth").dt.year())
        placed = self._placed()
        reasons = {
            one: why_left_out(one, self.results.record.snapshot) for one in placed["reason"].unique() if one
        }
        return (
            placed.join(names, on="player_id")
            .join(table("player_profiles").select("player_id", "position"), on="player_id")
            .join(self.club_names, on="club_id", how="left")
            .with_columns(
                tier=_VALUE.map_batches(tier_of, pl.String),
                league_name=LEAGUE_NAME,
                no_estimate_because=pl.col("reason").replace(reasons),
            )
            .sort(~_ESTIMATED, ~_MODELLED, -_VALUE, "player_id", nulls_last=True)
        )

    @cached_property
    def clubs(self) -> NameIndex:
        """Those with players now, the dearest squad first."""
        today = self.results.optional("current_estimates")
        if today is None:
            today = self.players.filter(_MODELLED).rename({"market_value_eur": "last_value_eur"})
        clubs = (
            today.group_by("club_id")
            .agg(
                pl.col("league", "league_name").min(),
                pl.col("last_value_eur").sum(),
                name=pl.col("club").min(),
            )
            .sort(-pl.col("last_value_eur"), "club_id")
        )
        return NameIndex(clubs, "club_id")

    def search(self, text: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Players and clubs. The nearest spellings, only if the text begins no name of either."""
        players, clubs = self._index.search(text), self._find_clubs(text)
        if players.is_empty() and clubs.is_empty():
            return self._index.misspelt(text), self.clubs.misspelt(text)
        return players, clubs

    def identify(self, text: str) -> tuple[int, pl.DataFrame]:
        """The player who is meant, and the others who match. Namesakes are never guessed between."""
        found = self._index.named(key := key_of(text))
        if found.is_empty() and key.isdecimal():
            raise NotFound(f"No player has the id {key}.")
        if found.is_empty():
            players, clubs = self.search(text)
            near = listing(players) + [f"  {line}" for line in _squads(clubs.head(5))]
            raise NotFound(f"No player is called {text!r}.{' Did you mean:' if near else ''}", *near)
        meant, exact = found, pl.col("key") == key
        spelt = pl.all_horizontal(pl.col("key").str.contains(rf"\b{word}\b") for word in key.split())
        # A whole name means whoever spells it so. One word more likely means a player of today, with a slip.
        whole = " " in key
        for likelier in (spelt & whole, exact & whole, _ESTIMATED, spelt, _MODELLED, exact):
            meant = narrowed if (narrowed := meant.filter(likelier)).height else meant
        if meant.height > 1 or found.filter(exact).height > 1:
            raise UserError(f"{found.height} players match {text!r}. Ask again by id:", *listing(found))
        return meant["player_id"][0], found.filter(pl.col("player_id") != meant["player_id"][0])

    def identify_club(self, text: str) -> int:
        key = key_of(text)
        found = self._find_clubs(text)
        # "Barcelona" is FC Barcelona and not Espanyol Barcelona: only initials stand beside it.
        bare = pl.col("key").str.replace_all(r"\b(\w{1,3}|\d+)\b", "").str.strip_chars() == key
        for meant in (found.filter(key=key), found.filter(bare), self.clubs.named(key), found):
            if meant.height == 1:
                return meant["club_id"].item()
        if found.height:
            raise UserError(f"{found.height} clubs match {text!r}. Ask again by id:", *_clubs(found))
        near = _clubs(self.clubs.misspelt(text))
        raise NotFound(
            f"No club in the leagues covered is called {text!r}.{' Did you mean:' if near else ''}", *near
        )

    def listed(self, player_id: int) -> dict[str, Any]:
        if player_id not in self._rows:
            raise NotFound(f"No player has the id {player_id}.")
        return self.players.row(self._rows[player_id], named=True)

    def estimated(self, player_id: int) -> dict[str, Any]:
        """One who is in the population, or is playing now."""
        player = self.listed(player_id)
        if why := player["no_estimate_because"]:
            raise NotFound(
                f"{player['name']} ({player_id}) has no estimate at {self.results.record.snapshot}: {why}.",
                f"In `population_funnel`, he leaves at the step `{player['excluded_at']}`.",
            )
        return player

    def _find_clubs(self, text: str) -> pl.DataFrame:
        """As typed, else without the "FC" that its name may lack or spell out, else by initials."""
        key = key_of(text)
        for typed in (key, re.sub(_KIND_OF_CLUB, "", key)):
            if (found := self.clubs.search(typed)).height:
                return found
        return self.clubs.with_initials(key)

    def _placed(self) -> pl.DataFrame:
        """Those outside the population who are playing now are where they are today, and lack nothing."""
        everyone, today = self.results.table("eligibility"), self.results.optional("current_estimates")
        if today is None:
            return everyone
        outside = today.join(everyone.filter(_MODELLED), on="player_id", how="anti")
        now = outside.select("player_id", reason=pl.lit(None, pl.String), **_TODAY)
        return everyone.update(now, on="player_id", include_nulls=True)

    @cached_property
    def club_names(self) -> pl.DataFrame:
        return self.results.archived("clubs").select("club_id", club="name")

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.players, "player_id")

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {player_id: row for row, player_id in enumerate(self.players["player_id"])}


def listing(players: pl.DataFrame, most: int = 20) -> list[str]:
    born, absent = pl.format("born {}", "born"), pl.when(~_ESTIMATED).then(pl.lit("no estimate"))
    return _lines(players, "player_id", ["name", born, "position", "club", absent], most)


def _clubs(clubs: pl.DataFrame) -> list[str]:
    return _lines(clubs, "club_id", ["name", "league_name"], 20)


def _squads(clubs: pl.DataFrame) -> list[str]:
    return [
        f"the club {name}: `fairvalue players --club {id_}`" for name, id_ in clubs["name", "club_id"].rows()
    ]


def _lines(table: pl.DataFrame, id_column: str, facts: list[str | pl.Expr], most: int) -> list[str]:
    line = pl.format("  {}  {}", id_column, pl.concat_str(facts, separator=", ", ignore_nulls=True))
    lines = table.head(most).select(line).to_series().to_list()
    return lines + [f"  and {table.height - most:,} more"] * (table.height > most)
