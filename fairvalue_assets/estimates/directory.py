"""Finding a player of the release by id or by name."""

from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase
from typing import Any

import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from fairvalue_assets.errors import UserError
from fairvalue_assets.estimates.answers import ListedPlayer
from fairvalue_assets.estimates.served_tables import ServedTables
from fairvalue_assets.population.football import tier_of
from fairvalue_assets.population.names import folded

LISTED = list(ListedPlayer.model_fields)
LONGEST_QUERY = 100
_MODELLED = pl.col("excluded_at").is_null()
# Spellings of one sound: Ødegaard and Odegard, Müller and Mueller.
_SLIPS = {2 * letter: letter for letter in ascii_lowercase} | {"ae": "a", "oe": "o", "ue": "u", "y": "i"}
_SLIPS["jr"] = "junior"


class NotFound(UserError):
    """There is no such player, or no estimate for him."""


@dataclass(frozen=True)
class PlayerDirectory:
    tables: ServedTables

    @cached_property
    def players(self) -> pl.DataFrame:
        """Everyone in the release, modelled players first and then by value."""
        table, archived = self.tables.table, self.tables.archived
        names = archived("players").select("player_id", "name", born=pl.col("date_of_birth").dt.year())
        return (
            table("eligibility")
            .join(names, on="player_id")
            .join(table("player_profiles").select("player_id", "position"), on="player_id")
            .join(archived("clubs").select("club_id", club="name"), on="club_id", how="left")
            .with_columns(key=folded(pl.col("name")), tier=tier_of(pl.col("market_value_eur").fill_null(0)))
            .with_columns(sound=pl.col("key").str.replace_many(_SLIPS))
            .sort(~_MODELLED, -pl.col("market_value_eur"), "player_id", nulls_last=True)
        )

    def search(self, text: str) -> pl.DataFrame:
        """Those whom the text names, then those whose names begin so; or else the nearest spellings."""
        key = _key(text)
        found = pl.concat([self._named(key), self._with_words(key, ending="")])
        return found.unique("player_id", maintain_order=True) if found.height else self._misspelt(key)

    def identify(self, text: str) -> tuple[int, pl.DataFrame]:
        """The player who is meant, and the others who match. Namesakes are never guessed between."""
        found = self._named(key := _key(text))
        if found.is_empty() and key.isdecimal():
            raise NotFound(f"No player has the id {key}.")
        if found.is_empty():
            near = listing(self.search(text))
            raise NotFound(f"No player is called {text!r}.{' Did you mean:' if near else ''}", *near)
        meant, exact = found, pl.col("key") == key
        spelt = pl.all_horizontal(pl.col("key").str.contains(rf"\b{word}\b") for word in key.split())
        for likelier in (spelt, exact & (" " in key), _MODELLED, exact):
            meant = narrowed if (narrowed := meant.filter(likelier)).height else meant
        if meant.height > 1 or found.filter(exact).height > 1:
            raise UserError(f"{found.height} players match {text!r}. Ask again by id:", *listing(found))
        return meant["player_id"][0], found.filter(pl.col("player_id") != meant["player_id"][0])

    def modelled(self, player_id: int) -> dict[str, Any]:
        rows = self._named(str(player_id)).to_dicts()
        if not rows:
            raise NotFound(f"No player has the id {player_id}.")
        player = rows[0]
        if player["excluded_at"]:
            raise NotFound(
                f"{player['name']} ({player_id}) is not in the population at {self.tables.record.snapshot}. "
                f"The funnel step `{player['excluded_at']}` excluded him: {player['reason']}."
            )
        return player

    def _named(self, key: str) -> pl.DataFrame:
        if key.isdecimal():
            return self.players.filter(pl.col("player_id").cast(pl.String) == key.lstrip("0"))
        return self._with_words(key, ending=r"\b")

    def _with_words(self, key: str, ending: str) -> pl.DataFrame:
        """Names that have each word of the key, whatever its slips and spaces."""
        words = pl.select(pl.lit(key).str.replace_many(_SLIPS)).item().split()
        if not words:
            return self.players.clear()
        *each, joined = (
            pl.col("sound").str.contains(rf"\b{' ?'.join(word)}{ending}") for word in (*words, "".join(words))
        )
        return self.players.filter(pl.all_horizontal(each) | joined)

    def _misspelt(self, key: str) -> pl.DataFrame:
        """Names with a word within a letter or two of each of the key's that is like any name."""
        known = self.players["key"].str.split(" ").explode().drop_nulls().unique().to_list()
        near = (
            extract(word, known, scorer=OSA.distance, score_cutoff=min(len(word) // 4, 2), limit=None)
            for word in key.split()
        )
        wanted = [rf"\b({'|'.join(word for word, _, _ in close)})\b" for close in near if close]
        return self.players.filter(pl.lit(bool(wanted)), *map(pl.col("key").str.contains, wanted))


def _key(text: str) -> str:
    return str(pl.select(folded(pl.lit(text.encode(errors="replace").decode()[:LONGEST_QUERY]))).item())


def listing(players: pl.DataFrame, most: int = 20) -> list[str]:
    born, absent = pl.format("born {}", "born"), pl.when(~_MODELLED).then(pl.lit("not modelled"))
    facts = pl.concat_str("name", born, "position", "club", absent, separator=", ", ignore_nulls=True)
    lines = players.head(most).select(pl.format("  {}  {}", "player_id", facts)).to_series().to_list()
    return lines + [f"  and {players.height - most:,} more"] * (players.height > most)
