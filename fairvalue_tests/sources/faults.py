"""Wrong values to plant in a release, each with the table and column that a finding must name."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from fairvalue_assets.sources.assets import release_health
from fairvalue_assets.sources.health.views import RawTables
from fairvalue_assets.sources.leagues import season_of
from fairvalue_tests.tables import bundle

c = pl.col
DAY, VALUE, CITIZENSHIP = c("date"), "market_value_in_eur", "country_of_citizenship"


def findings_of(tables, *, pinned=False):
    found = release_health(pl.DataFrame({"pinned": [pinned]}), bundle(RawTables, tables))
    return release_health.calculation.contract.conform(found)


@dataclass(frozen=True)
class Season:
    """One season of one league, in a release's raw tables."""

    tables: dict
    league: str
    year: int

    def games(self, *conditions):
        games = self.tables["raw_games"].filter(*conditions, competition_id=self.league, season=self.year)
        return c("game_id").is_in(games["game_id"].implode())

    def players(self):
        return c("player_id").is_in(
            self.tables["raw_appearances"].filter(self.games())["player_id"].implode()
        )

    def rows(self, table):
        return {
            "players": self.players(),
            "player_valuations": self.players() & (season_of(DAY) == self.year),
            "transfers": self.players(),
            "competitions": c("competition_id") == self.league,
        }.get(table, self.games())

    def set(self, table, rows=True, /, **values):
        before = self.tables[f"raw_{table}"]
        changed = (
            pl.when(self.rows(table) & rows).then(value).otherwise(name).cast(before[name].dtype).alias(name)
            for name, value in values.items()
        )
        return {f"raw_{table}": before.with_columns(changed)}

    def drop(self, table, rows=True):
        return {f"raw_{table}": self.tables[f"raw_{table}"].remove(self.rows(table) & rows)}


def fifths(count):
    return pl.int_range(pl.len()).shuffle(0) % 5 < count


def day_for_month(day):
    return (
        pl.when(day.dt.day() <= 12)
        .then(pl.date(day.dt.year(), day.dt.day().clip(1, 12), day.dt.month()))
        .otherwise(day)
    )


def other_side_in_away_wins(season):
    games = season.tables["raw_games"]
    both_clubs = c("game_id").replace_strict(games["game_id"], games["home_club_id"] + games["away_club_id"])
    away_wins = season.games(c("away_club_goals") > c("home_club_goals"))
    return season.set("appearances", away_wins, player_club_id=both_clubs - c("player_club_id"))


def leavers_lost(season):
    played = season.tables["raw_appearances"].filter(season.games())
    left = played.filter(DAY.max().over("player_id", "player_club_id") < date(season.year + 1, 2, 1))
    return season.drop("appearances", c("player_id").is_in(left["player_id"].implode()))


def club_lost(season):
    club = season.tables["raw_appearances"].filter(season.games())["player_club_id"].min()
    return season.drop("appearances", c("player_club_id") == club)


def last_rounds_lost(season):
    late = date(season.year + 1, 3, 15) < DAY
    return season.drop("games", late) | season.drop("appearances", late)


def redated(season, day):
    return season.set("games", date=day) | season.set("appearances", date=day)


def last_rounds_as_play_offs(season):
    late, code = date(season.year + 1, 4, 1) <= DAY, pl.lit("PLAY")
    listed = pl.DataFrame({"competition_id": ["PLAY"], "name": "Play-offs", "type": "other"})
    return (
        season.set("games", late, competition_id=code)
        | season.set("appearances", late, competition_id=code)
        | {"raw_competitions": pl.concat([season.tables["raw_competitions"], listed])}
    )


def overwritten(table, column, value):
    return table, column, lambda season: season.set(table, **{column: value})


def swapped(table, one, other):
    return table, one, lambda season: season.set(table, **{one: c(other), other: c(one)})


FAULTS = {
    "other side in away wins": ("appearances", "player_club_id", other_side_in_away_wins),
    "leavers lost": ("appearances", "minutes_played", leavers_lost),
    "a club's line-ups lost": ("appearances", "player_club_id", club_lost),
    "day for month in games and line-ups": ("games", "date", lambda s: redated(s, day_for_month(DAY))),
    "day for month in line-ups": overwritten("appearances", "date", day_for_month(DAY)),
    "one club for everyone": overwritten("appearances", "player_club_id", c("player_club_id").min()),
    "line-ups filed under a cup": overwritten("appearances", "competition_id", pl.lit("CL")),
    "minutes capped": overwritten("appearances", "minutes_played", c("minutes_played").clip(0, 80)),
    "minutes all 90": overwritten("appearances", "minutes_played", 90),
    "goals zeroed": overwritten("appearances", "goals", 0),
    "goals doubled": overwritten("appearances", "goals", c("goals") * 2),
    "assists zeroed": overwritten("appearances", "assists", 0),
    "assists doubled": overwritten("appearances", "assists", c("assists") * 2),
    "yellow cards zeroed": overwritten("appearances", "yellow_cards", 0),
    "goals for assists": swapped("appearances", "assists", "goals"),
    "red cards for yellow": swapped("appearances", "red_cards", "yellow_cards"),
    "scores swapped": swapped("games", "home_club_goals", "away_club_goals"),
    "sides swapped": swapped("games", "home_club_id", "away_club_id"),
    "scores blank": overwritten("games", "home_club_goals", None),
    "scores zeroed": ("games", "club_goals", lambda s: s.set("games", home_club_goals=0, away_club_goals=0)),
    "a season two months late": ("games", "date", lambda s: redated(s, DAY + timedelta(60))),
    "substitutions lost": ("game_events", "game_id", lambda s: s.drop("game_events")),
    "some substitutions lost": ("game_events", "player_in_id", lambda s: s.drop("game_events", fifths(2))),
    "values times 100": overwritten("player_valuations", VALUE, c(VALUE) * 100),
    "values times 3": overwritten("player_valuations", VALUE, c(VALUE) * 3),
    "values in thousands": overwritten("player_valuations", VALUE, c(VALUE) // 1000),
    "values zeroed": overwritten("player_valuations", VALUE, 0),
    "values constant": overwritten("player_valuations", VALUE, 1_000_000),
    "values capped": overwritten("player_valuations", VALUE, c(VALUE).clip(0, 10_000_000)),
    "values shuffled": overwritten("player_valuations", VALUE, c(VALUE).shuffle(0)),
    "valuations a year early": overwritten("player_valuations", "date", DAY - timedelta(365)),
    "a league's valuations lost": ("player_valuations", "date", lambda s: s.drop("player_valuations")),
    "birth dates blank": overwritten("players", "date_of_birth", None),
    "birth dates constant": overwritten("players", "date_of_birth", date(2000, 1, 1)),
    "births five years early": overwritten("players", "date_of_birth", c("date_of_birth") - timedelta(1826)),
    "citizenships blank": overwritten("players", CITIZENSHIP, None),
    "citizenships constant": overwritten("players", CITIZENSHIP, pl.lit("Brazil")),
    "positions blank": overwritten("players", "position", None),
    "positions constant": overwritten("players", "position", pl.lit("Midfield")),
    "sub-positions blank": overwritten("players", "sub_position", None),
    "feet blank": overwritten("players", "foot", None),
    "feet constant": overwritten("players", "foot", pl.lit("right")),
    "heights in metres": overwritten("players", "height_in_cm", c("height_in_cm") / 100),
    "heights constant": overwritten("players", "height_in_cm", 180),
    "transfers lost": ("transfers", "player_id", lambda s: s.drop("transfers", fifths(4))),
    "transfers reversed": swapped("transfers", "to_club_id", "from_club_id"),
    "transfers a year late": overwritten("transfers", "transfer_date", c("transfer_date") + timedelta(365)),
    "a league typed as a cup": overwritten("competitions", "type", pl.lit("domestic_cup")),
}
# These need leagues of a real size.
SUBTLE_FAULTS = {
    "last rounds lost": ("games", "game_id", last_rounds_lost),
    "red cards zeroed": overwritten("appearances", "red_cards", 0),
    "one sub-position for each position": overwritten(
        "players", "sub_position", c("sub_position").max().over("position")
    ),
}
