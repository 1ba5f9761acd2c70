"""The raw tables laid side by side, as the rows that measures count. Each has a league, season and date.

Only covered leagues are judged, from the start of their record: cups have partial line-ups.
"""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import polars as pl

from fairvalue_assets.frames import sorted_by
from fairvalue_assets.sources.countries import with_countries
from fairvalue_assets.sources.leagues import (
    league_ids,
    leagues_of_clubs,
    record_starts,
    season_of,
    settle_games,
)
from fairvalue_assets.sources.line_ups import with_came_on
from fairvalue_assets.sources.vocabulary import NATIONAL_TEAM_COMPETITIONS

_DATE = pl.col("date")
_KEYS = ("league", "season", "date")
_TOTALS = ("minutes_played", "goals", "assists", "yellow_cards", "red_cards", "came_on")
_REGULAR_GAMES = 5
_VALUED_WITHIN = (timedelta(270), timedelta(75))  # before and after a regular's last game of a season
_EUROPEAN_CUPS = ("CL", "EL", "UCOL")


@dataclass(frozen=True)
class RawTables:
    raw_players: pl.DataFrame
    raw_appearances: pl.DataFrame
    raw_games: pl.DataFrame
    raw_game_events: pl.DataFrame
    raw_player_valuations: pl.DataFrame
    raw_transfers: pl.DataFrame
    raw_competitions: pl.DataFrame


@dataclass(frozen=True)
class Views:
    """Each property is a table that some of `MEASURES` count, or a step towards one."""

    raw: RawTables

    @cached_property
    def starts(self) -> pl.DataFrame:
        return record_starts(self.raw.raw_appearances, self.raw.raw_competitions)

    @cached_property
    def play_offs(self) -> pl.DataFrame:
        """League games that were filed under a competition of their own."""
        leagues = league_ids(self.raw.raw_competitions)
        return self.settled.filter(pl.col("league").is_in(leagues), ~pl.col("filed_under").is_in(leagues))

    @cached_property
    def settled(self) -> pl.DataFrame:
        """Every game, beside the competition that it was `filed_under` and its season's `label`."""
        games = self.raw.raw_games.with_columns(filed_under="competition_id", label="season")
        return settle_games(games, self.raw.raw_competitions).rename({"competition_id": "league"})

    @cached_property
    def competitions(self) -> pl.DataFrame:
        """Every game of a competition that has appearances, beside its type."""
        listed = self.raw.raw_appearances["competition_id"].unique().implode()
        types = self.raw.raw_competitions.select("type", filed_under="competition_id")
        return (
            self.settled.join(self.play_offs, on="game_id", how="anti")
            .filter(pl.col("filed_under").is_in(listed))
            .join(types, on="filed_under", how="left")
            .with_columns(league="filed_under", settled_under="league")
        )

    @cached_property
    def games(self) -> pl.DataFrame:
        """League games, with the totals of each side's appearances as `home_goals` and so on."""
        games = self._covered(self.settled)
        sides = (
            self.appearances.lazy()
            .group_by("game_id", "player_club_id")
            .agg(
                pl.sum(*_TOTALS),
                listed=pl.len(),
                sent_off=((pl.col("red_cards") > 0) | (pl.col("yellow_cards") > 1)).sum(),
            )
            .collect()
        )
        for side in ("home", "away"):
            totals = sides.select(
                "game_id",
                pl.col("player_club_id").alias(f"{side}_club_id"),
                pl.exclude("game_id", "player_club_id").cast(pl.Int64).name.prefix(f"{side}_"),
            )
            games = games.join(totals, on=["game_id", f"{side}_club_id"], how="left")
        return games

    @cached_property
    def games_by_label(self) -> pl.DataFrame:
        """League games under the season that they claim, which a wrong date cannot move."""
        return self.games.with_columns(season="label", by_date="season")

    @cached_property
    def fixtures(self) -> pl.DataFrame:
        """Each club's league games, with the days of `rest` before them."""
        sides = pl.concat(
            self.games.select(*_KEYS, "home_club_goals", club_id=f"{side}_club_id", listed=f"{side}_listed")
            for side in ("home", "away")
        )
        return sides.sort("date").with_columns(rest=_DATE.diff().over("club_id").dt.total_days())

    @cached_property
    def european_fixtures(self) -> pl.DataFrame:
        """Covered clubs' games in each European cup, once their league has line-ups in it."""
        listed = self.raw.raw_appearances.filter(pl.col("competition_id").is_in(_EUROPEAN_CUPS))
        sides = (
            self.settled.filter(pl.col("league").is_in(_EUROPEAN_CUPS))
            .drop_nulls("home_club_goals")
            .unpivot(["home_club_id", "away_club_id"], index=["game_id", "filed_under", "season", "date"])
            .rename({"value": "club_id"})
            .join(self._clubs, on=["season", "club_id"])
            .join(
                listed.group_by("game_id", club_id="player_club_id").len("listed"),
                on=["game_id", "club_id"],
                how="left",
            )
        )
        since = _DATE.filter(pl.col("listed") > 0).min().over("league", "filed_under")
        return self._covered(sides).filter(since <= _DATE)

    @cached_property
    def appearances(self) -> pl.DataFrame:
        """League appearances beside their games, in order of player and date."""
        raw = self.raw
        games = self.settled.select(
            "game_id", "league", "season", "filed_under", "home_club_id", "away_club_id", game_date="date"
        )
        return (
            sorted_by(with_came_on(raw.raw_appearances, raw.raw_game_events), "player_id", "date")
            .lazy()
            .join(games.lazy(), on="game_id", how="left", maintain_order="left")
            .with_columns(
                pl.col("league").fill_null(pl.col("competition_id")),
                pl.col("season").fill_null(season_of(_DATE)),
                is_known=pl.col("player_id").is_in(raw.raw_players["player_id"].implode()),
            )
            .filter(pl.col("league").is_in(league_ids(raw.raw_competitions)))
            .collect()
        )

    @cached_property
    def other_appearances(self) -> pl.DataFrame:
        """Covered clubs' appearances outside their league, beside their games."""
        games = self.settled.select("game_id", "season", "filed_under", game_date="date")
        return self._covered(
            self.raw.raw_appearances.join(self.games, on="game_id", how="anti")
            .join(games, on="game_id")
            .filter(~pl.col("filed_under").is_in(NATIONAL_TEAM_COMPETITIONS))
            .join(self._clubs.rename({"club_id": "player_club_id"}), on=["season", "player_club_id"])
        )

    @cached_property
    def regulars(self) -> pl.DataFrame:
        """Those with five games in a league's season, each as of the last of them."""
        before, after = _VALUED_WITHIN
        valued = self.raw.raw_player_valuations.select("player_id", valued_on="date").sort("valued_on")
        last_valued = valued["valued_on"][-1]
        return (
            self._seasons_played.filter(pl.col("games") >= _REGULAR_GAMES)
            .join(with_countries(self.raw.raw_players), on="player_id")
            .with_columns(by=_DATE + after)
            .sort("by")
            .join_asof(valued, left_on="by", right_on="valued_on", by="player_id", check_sortedness=False)
            .with_columns(
                is_valued=(pl.col("valued_on") > _DATE - before).fill_null(False),
                is_due=_DATE.dt.month().is_in([4, 5]) & (pl.date(pl.col("season") + 1, 6, 25) <= last_valued),
            )
        )

    @cached_property
    def profiles(self) -> pl.DataFrame:
        """The regulars as of their first game, since a wrong profile is wrong from then on."""
        compatriots = pl.col("country").count().over("league", "season", "country")
        return self.regulars.with_columns(
            date="first_game", compatriots=compatriots / pl.len().over("league", "season")
        )

    @cached_property
    def everyone(self) -> pl.DataFrame:
        """Every player, in no league or season, for faults that show only in a whole table."""
        return self.raw.raw_players.with_columns(**dict.fromkeys(_KEYS))

    @cached_property
    def valuations(self) -> pl.DataFrame:
        """Every valuation, beside the player's `previous` one and his covered league that season."""
        leagues = self._seasons_played.sort("games", "league").unique(["player_id", "season"], keep="last")
        return (
            self.raw.raw_player_valuations.sort("player_id", "date")
            .with_columns(
                season=season_of(_DATE),
                previous=_previous("market_value_in_eur"),
                days_since=(_DATE - _previous("date")).dt.total_days(),
                is_known=pl.col("player_id").is_in(self.raw.raw_players["player_id"].implode()),
            )
            .join(leagues.select("player_id", "season", "league"), on=["player_id", "season"], how="left")
        )

    @cached_property
    def league_valuations(self) -> pl.DataFrame:
        """A full round is a month in which much of a league is valued; smaller ones pick out risers."""
        size = pl.len().over("league", "season", _DATE.dt.month())
        return (
            self.valuations.drop_nulls("league")
            .with_columns(size=size)
            .with_columns(in_full_round=pl.col("size") > pl.max("size").over("league") / 2.5)
        )

    @cached_property
    def moves(self) -> pl.DataFrame:
        """Changes of club that the line-ups show, beside the player's last transfer by then."""
        seen = self.appearances.select(
            *_KEYS, "player_id", "player_club_id", left=_previous("player_club_id"), left_on=_previous("date")
        ).filter(pl.col("player_club_id") != pl.col("left"))
        transfers = self.raw.raw_transfers.select("player_id", "transfer_date", player_club_id="to_club_id")
        # Some releases have transfers only for those who were still active when they were scraped.
        contract = pl.col("contract_expiration_date")
        active = self.raw.raw_players.filter(contract > contract.median().cast(pl.Date)).join(
            self._seasons_played.filter(pl.col("season") == pl.max("season")), on="player_id", how="semi"
        )
        return (
            seen.sort("date")
            .join_asof(
                transfers.sort("transfer_date"),
                left_on="date",
                right_on="transfer_date",
                by=["player_id", "player_club_id"],
                check_sortedness=False,
            )
            .with_columns(
                is_recorded=(pl.col("transfer_date") >= pl.col("left_on")).fill_null(False),
                has_transfers=pl.col("player_id").is_in(transfers["player_id"].implode()),
                is_active=pl.col("player_id").is_in(active["player_id"].implode()),
            )
        )

    @cached_property
    def transfers(self) -> pl.DataFrame:
        """Transfers to covered clubs, with the day on which he had `joined_on` the club that he left."""
        transfers = self.raw.raw_transfers.rename({"transfer_date": "date"}).sort("player_id", "date")
        joined = transfers.group_by("player_id", from_club_id="to_club_id").agg(joined_on=pl.min("date"))
        rows = (
            transfers.filter(_DATE.min().over("player_id") < _DATE)
            .join(joined, on=["player_id", "from_club_id"], how="left")
            .with_columns(season=season_of(_DATE), club_id="to_club_id")
            .join(self._clubs, on=["season", "club_id"])
        )
        return self._covered(rows)

    @cached_property
    def _clubs(self) -> pl.DataFrame:
        return leagues_of_clubs(self.games.rename({"league": "competition_id"}))

    @cached_property
    def _seasons_played(self) -> pl.DataFrame:
        return (
            self.appearances.lazy()
            .group_by("player_id", "league", "season")
            .agg(pl.sum("goals"), games=pl.len(), first_game=_DATE.min(), date=_DATE.max())
            .collect()
        )

    def _covered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the rows of covered leagues, from the start of each one's record."""
        return rows.join(self.starts, on="league").filter(pl.col("start") <= _DATE).drop("start")


def _previous(name: str) -> pl.Expr:
    """Return the column's value on the player's previous row, in a table sorted by player and date."""
    return pl.when(pl.col("player_id") == pl.col("player_id").shift()).then(pl.col(name).shift())
