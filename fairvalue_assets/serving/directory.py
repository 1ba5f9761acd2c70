"""The release's players and clubs, and which of them a user means."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, cast

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.population.football import tier_of
from fairvalue_assets.serving.answers import ListedPlayer
from fairvalue_assets.serving.names import NameIndex, key_of
from fairvalue_assets.serving.whereabouts import is_long_absent, whereabouts
from fairvalue_assets.serving.words import LEAGUE_NAME, why_left_out
from fairvalue_assets.tracker.sightings import find_last_sightings

LISTED = list(ListedPlayer.model_fields)
_IN_POPULATION = pl.col("excluded_at").is_null()
_HAS_ESTIMATE = pl.col("no_estimate_because").is_null()
_KIND_OF_CLUB = r"\b(a?fc|cf|ss?c|a[cs]|football|club)\b"
_VALUE = pl.col("market_value_eur")
_NO_TEXT = pl.lit(None, pl.String)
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
        names = self.results.archived("players").select(
            "player_id", "name", born=pl.col("date_of_birth").dt.year()
        )
        everyone = self._with_clubs_today()
        reasons = {one: why_left_out(one, self.snapshot) for one in everyone["reason"].unique() if one}
        left_out_because = pl.col("reason").replace(reasons)
        # A newcomer is at a covered club today, so where he was when valued is only half of the reason.
        knows_today = self.results.optional("current_estimates") is not None
        was_elsewhere = (pl.col("excluded_at") == "in_covered_league") & knows_today
        nor_today = pl.when(was_elsewhere).then(pl.lit(", nor as playing enough in one now")).fill_null("")
        return (
            everyone.join(names, on="player_id")
            .join(self.results.table("player_profiles").select("player_id", "position"), on="player_id")
            .join(self.club_names, on="club_id", how="left")
            .join(self._last_sightings(), on="player_id", how="left")
            .with_columns(
                tier=_VALUE.map_batches(tier_of, pl.String),
                league_name=LEAGUE_NAME,
                left_out_because=left_out_because,
                no_estimate_because=pl.when(pl.col("league_today").is_null()).then(
                    left_out_because + nor_today
                ),
                whereabouts=whereabouts(self.snapshot),
                is_long_absent=is_long_absent(self.snapshot),
            )
            .sort(~_HAS_ESTIMATE, ~_IN_POPULATION, -_VALUE, "player_id", nulls_last=True)
        )

    @property
    def snapshot(self) -> date:
        return cast(date, self.results.record.snapshot)

    @cached_property
    def clubs(self) -> NameIndex:
        """The clubs that have players now, the dearest squad first."""
        today = self.results.optional("current_estimates")
        if today is None:
            today = self.players.filter(_IN_POPULATION).rename({"market_value_eur": "last_value_eur"})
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
        """Return the players and the clubs whose names begin so, or if there are none, near spellings."""
        players, clubs = self._index.search(text), self._find_clubs(text)
        if players.is_empty() and clubs.is_empty():
            return self._index.misspelt(text), self.clubs.misspelt(text)
        return players, clubs

    def identify(self, text: str) -> tuple[int, pl.DataFrame]:
        """Return the id of the player who is meant, and the others who match.

        It never guesses between namesakes: it raises a UserError that lists them.
        """
        key = key_of(text)
        found = self._index.named(key)
        if found.is_empty() and key.isdecimal():
            raise NotFound(f"No player has the id {key}.")
        if found.is_empty():
            players, clubs = self.search(text)
            suggestions = listing(players) + _squad_commands(clubs.head(5))
            raise _not_found(f"No player is called {text!r}.", suggestions)
        likeliest = _likeliest(found, key)
        if likeliest.height > 1 or found.filter(key=key).height > 1:
            raise UserError(f"{found.height} players match {text!r}. Ask again by id:", *listing(found))
        player_id = likeliest["player_id"][0]
        return player_id, found.filter(pl.col("player_id") != player_id)

    def identify_club(self, text: str) -> int:
        """Return the id of the one club that is meant, or raise a UserError that lists the candidates."""
        key = key_of(text)
        found = self._find_clubs(text)
        # "Barcelona" is FC Barcelona and not Espanyol Barcelona: only initials stand beside it.
        bare = pl.col("key").str.replace_all(r"\b(\w{1,3}|\d+)\b", "").str.strip_chars() == key
        for meant in (found.filter(key=key), found.filter(bare), self.clubs.named(key), found):
            if meant.height == 1:
                return meant["club_id"].item()
        if found.height:
            raise UserError(f"{found.height} clubs match {text!r}. Ask again by id:", *_clubs(found))
        suggestions = _clubs(self.clubs.misspelt(text))
        raise _not_found(f"No club in the leagues covered is called {text!r}.", suggestions)

    def listed(self, player_id: int) -> dict[str, Any]:
        """Return his row of `players`."""
        if player_id not in self._rows:
            raise NotFound(f"No player has the id {player_id}.")
        return self.players.row(self._rows[player_id], named=True)

    def estimated(self, player_id: int) -> dict[str, Any]:
        """Return his row of `players`, or raise NotFound unless he is in the population or playing now."""
        player = self.listed(player_id)
        if why := player["no_estimate_because"]:
            raise NotFound(
                f"{player['name']} ({player_id}) has no estimate at {self.snapshot}: {why}.",
                *([f"Whereabouts: {player['whereabouts']}."] if player["whereabouts"] else []),
                f"In `population_funnel`, he leaves at the step `{player['excluded_at']}`.",
            )
        return player

    def _find_clubs(self, text: str) -> pl.DataFrame:
        """Return the clubs that match as typed, else without an "FC" or its like, else by their initials."""
        key = key_of(text)
        for typed in (key, re.sub(_KIND_OF_CLUB, "", key)):
            if (found := self.clubs.search(typed)).height:
                return found
        return self.clubs.with_initials(key)

    def _with_clubs_today(self) -> pl.DataFrame:
        """Return `eligibility`, with today's club. Outside the population, it stands in `club_id` too."""
        everyone, today = self.results.table("eligibility"), self.results.optional("current_estimates")
        if today is None:
            return everyone.with_columns(club_today=_NO_TEXT, league_today=_NO_TEXT)
        outside = today.join(everyone.filter(_IN_POPULATION), on="player_id", how="anti")
        everyone = everyone.update(outside.select("player_id", **_TODAY), on="player_id", include_nulls=True)
        clubs = today.select("player_id", club_today="club", league_today="league")
        return everyone.join(clubs, on="player_id", how="left")

    def _last_sightings(self) -> pl.DataFrame:
        """Return `last_sightings` with the clubs' names. Results that lack it take it from their release."""
        sightings = self.results.optional("last_sightings")
        if sightings is None:
            appearances, transfers = map(self.results.archived, ("appearances", "transfers"))
            sightings = find_last_sightings(appearances, transfers, self.snapshot)
        names = dict(self.club_names.iter_rows())
        return sightings.with_columns(
            last_club=pl.col("club_id").replace_strict(names, default=_NO_TEXT),
            previous_club=pl.col("previous_club_id").replace_strict(names, default=_NO_TEXT),
        ).drop("club_id")

    @cached_property
    def club_names(self) -> pl.DataFrame:
        return self.results.archived("clubs").select("club_id", club="name")

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.players, "player_id")

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {player_id: row for row, player_id in enumerate(self.players["player_id"])}


def _likeliest(found: pl.DataFrame, key: str) -> pl.DataFrame:
    """Return the matches that are left after each preference in turn, skipping any that none meets."""
    is_exact = pl.col("key") == key
    has_each_word = pl.all_horizontal(pl.col("key").str.contains(rf"\b{word}\b") for word in key.split())
    # One word likely means a player of today, even with a slip. A whole name means whoever spells it so.
    preferences = [_HAS_ESTIMATE, has_each_word, _IN_POPULATION, is_exact]
    if " " in key:
        preferences = [has_each_word, is_exact, *preferences]
    for preference in preferences:
        preferred = found.filter(preference)
        if preferred.height:
            found = preferred
    return found


def _not_found(message: str, suggestions: list[str]) -> NotFound:
    return NotFound(f"{message} Did you mean:", *suggestions) if suggestions else NotFound(message)


def listing(players: pl.DataFrame, most: int = 20) -> list[str]:
    """Return a line for each player, with his id and what tells him from a namesake."""
    born = pl.format("born {}", "born")
    no_estimate = pl.when(~_HAS_ESTIMATE).then(pl.lit("no estimate"))
    return _lines(players, "player_id", ["name", born, "position", "whereabouts", no_estimate], most)


def _clubs(clubs: pl.DataFrame) -> list[str]:
    return _lines(clubs, "club_id", ["name", "league_name"], 20)


def _squad_commands(clubs: pl.DataFrame) -> list[str]:
    return [
        f"  the club {name}: `fairvalue players --club {id_}`"
        for name, id_ in clubs["name", "club_id"].rows()
    ]


def _lines(table: pl.DataFrame, id_column: str, facts: list[str | pl.Expr], most: int) -> list[str]:
    line = pl.format("  {}  {}", id_column, pl.concat_str(facts, separator=", ", ignore_nulls=True))
    lines = table.head(most).select(line).to_series().to_list()
    if table.height > most:
        lines.append(f"  and {table.height - most:,} more")
    return lines
