"""Enriched features of a player: his form, the company that he kept and his career, by his valuation date."""

import polars as pl

from fairvalue_assets.features.playing import Matches
from fairvalue_assets.features.timeline import NEW_CLUB, Timeline, faded_so_far, ratio
from fairvalue_assets.population.football import age_on, club_appearances
from fairvalue_assets.sources.line_ups import with_came_on
from fairvalue_assets.sources.vocabulary import EUROPEAN_COMPETITIONS

HALF_LIVES = (60, 180, 540)
# Rates are taken over this many more 90s than he played, so that one goal in a cameo is not a record.
CAUTION = 3
YOUTH_YEARS = 5  # a game played this much younger promises e times as much
_LONG_ABSENCE = 4  # league games in a row
_FIRST_GAMES = 10
_STRONG_SIDE = 0.8  # a rating: about the best five clubs of a big league
BIG_LEAGUES = {
    "premier_league": "GB1",
    "la_liga": "ES1",
    "serie_a": "IT1",
    "bundesliga": "L1",
    "ligue_1": "FR1",
}

_NINETIES = pl.col("minutes_played") / 90
_RATING = pl.col("rating")
_STRENGTH = _RATING.exp()
_OUTPUT = pl.col("goals") + pl.col("assists")
_EUROPE = pl.col("competition_id").is_in(EUROPEAN_COMPETITIONS)
_LASTING = pl.col("lasting_rating")
_YOUTH = ((24 - pl.col("age")) / YOUTH_YEARS).exp()


def games_played(players: pl.DataFrame, matches: Matches, club_ratings: pl.DataFrame) -> pl.DataFrame:
    """These players' club appearances, each with its side's result and rating."""
    wanted = pl.col("player_id").is_in(players["player_id"].implode()) & (
        pl.col("date") <= players["date"].max()
    )
    sides = club_ratings.sort("date", "game_id").select(
        "game_id",
        "club_id",
        "rating",
        "league_level",
        "lasting_rating",
        "home_crowd",
        "away_crowd",
        "squad_pedigree",
        "opponent_rating",
        "surprise",
        "goals_for",
        "goals_against",
        "in_league",
        club_games=pl.col("in_league").cum_sum().over("club_id").cast(pl.Int64),
    )
    return (
        with_came_on(club_appearances(matches.raw_appearances.filter(wanted)), matches.raw_game_events)
        .drop("yellow_cards", "red_cards")
        .rename({"player_club_id": "club_id"})
        .join(sides, on=["game_id", "club_id"], how="left")
        .join(matches.player_profiles.select("player_id", "date_of_birth"), on="player_id")
        .with_columns(age=age_on(pl.col("date")))
    )


def describe_form(played: Timeline, clubs: Timeline) -> pl.DataFrame:
    columns: dict[str, pl.Series] = {}
    for days in HALF_LIVES:
        his = played.faded(
            days,
            nineties=_NINETIES,
            league_nineties=_NINETIES * pl.col("in_league"),
            games=pl.col("minutes_played").is_not_null(),
            starts=pl.col("came_on").is_null(),
            goals=pl.col("goals"),
            assists=pl.col("assists"),
            rating=_NINETIES * _RATING,
            strong_nineties=_NINETIES * _STRENGTH,
            strong_output=_OUTPUT * _STRENGTH,
            europe=_NINETIES * _EUROPE,
            margin=_NINETIES * (pl.col("goals_for") - pl.col("goals_against")).clip(-4, 4),
        )
        available = clubs.faded(days, games=pl.col("in_league"))["games"]
        cautious = his["nineties"] + CAUTION
        found = {
            "minutes": 90 * his["nineties"],
            "available_share": ratio(his["league_nineties"], available).clip(0, 1),
            "start_share": ratio(his["starts"], his["games"]),
            "goals_per90": his["goals"] / cautious,
            "assists_per90": his["assists"] / cautious,
            "side_rating": ratio(his["rating"], his["nineties"]),
            "rated_minutes": 90 * his["strong_nineties"],
            "rated_output": his["strong_output"],
            "european_minutes": 90 * his["europe"],
            "goal_difference": his["margin"] / cautious,
        }
        columns |= {f"{name}_{days}d": values for name, values in found.items()}
    return pl.DataFrame(columns)


def describe_on_pitch(played: Timeline) -> pl.DataFrame:
    missed = pl.when(pl.col("player_id").diff() == 0, ~NEW_CLUB).then(pl.col("club_games").diff() - 1)
    his = played.faded(
        365,
        nineties=_NINETIES,
        opponents=_NINETIES * pl.col("opponent_rating"),
        level=_NINETIES * pl.col("league_level"),
        surprise=_NINETIES * pl.col("surprise").clip(-4, 4),
        conceded=_NINETIES * pl.col("goals_against").clip(0, 5),
        clean_sheets=_NINETIES * (pl.col("goals_against") == 0),
        team_goals=_NINETIES * pl.col("goals_for").clip(0, 6),
        output=_OUTPUT,
        full_games=pl.col("minutes_played") >= 90,
        starts=pl.col("came_on").is_null(),
        champions=_NINETIES * (pl.col("competition_id") == "CL"),
        european_output=_OUTPUT * _EUROPE,
        absent=pl.when(missed >= _LONG_ABSENCE).then(missed.clip(0, 40)),
        came_on=pl.col("came_on"),
        rested=pl.when(missed.is_between(1, _LONG_ABSENCE - 1)).then(missed),
    )
    return pl.DataFrame(
        {
            "opponent_rating": ratio(his["opponents"], his["nineties"]),
            "played_league_level": ratio(his["level"], his["nineties"]),
            "result_surprise": his["surprise"] / (his["nineties"] + CAUTION),
            "goals_conceded_per90": ratio(his["conceded"], his["nineties"]),
            "clean_sheet_share": ratio(his["clean_sheets"], his["nineties"]),
            "goal_involvement": his["output"] / (his["team_goals"] + CAUTION),
            "full_game_share": his["full_games"] / (his["starts"] + 1),
            "champions_league_minutes": 90 * his["champions"],
            "european_output": his["european_output"],
            "substitute_appearances": his["came_on"],
            "games_missed_in_spells": his["absent"],
            "games_missed_singly": his["rested"],
        }
    )


def describe_leagues(played: Timeline) -> pl.DataFrame:
    """Leagues pay differently for the same standard, and a price follows a player who moves."""
    within = {name: pl.col("competition_id") == code for name, code in BIG_LEAGUES.items()}
    within["other_leagues"] = pl.col("in_league") & ~pl.any_horizontal(within.values())
    his = played.faded(900, nineties=_NINETIES, **{name: _NINETIES * its for name, its in within.items()})
    lately = played.faded(180, nineties=_NINETIES, there=_NINETIES * within["premier_league"])
    return his.select(
        (pl.col(*within) / (pl.col("nineties") + 1)).name.suffix("_share"),
        recent_premier_league_share=lately["there"] / (lately["nineties"] + 1),
    )


def describe_career(played: Timeline, players: pl.DataFrame) -> pl.DataFrame:
    """`players` gives each one's `date`, `club_id` and `age`."""
    lasting = played.faded(
        1500,
        nineties=_NINETIES,
        rating=_NINETIES * _RATING,
        output=_OUTPUT * _STRENGTH,
        europe=_NINETIES * _EUROPE,
    )
    early = played.faded(
        700,
        nineties=_NINETIES,
        promise=_NINETIES * _STRENGTH * _YOUTH,
        output=_OUTPUT * _STRENGTH * _YOUTH,
        against_strong=_OUTPUT * (pl.col("opponent_rating") > _STRONG_SIDE),
        pedigree=_NINETIES * pl.col("squad_pedigree"),
        crowd=_NINETIES * pl.col("home_crowd"),
        away_crowd=_NINETIES * pl.col("away_crowd"),
        with_away_crowd=_NINETIES * pl.col("away_crowd").is_not_null(),
        with_crowd=_NINETIES * pl.col("home_crowd").is_not_null(),
    )
    games_since_joining = pl.col("club_games") - _at_last_move(pl.col("club_games"))
    his = played.latest(
        debut=pl.col("date").first(),
        last_club="club_id",
        last_rating="lasting_rating",
        joined=_at_last_move(pl.col("date")),
        previous=_at_last_move(_LASTING.shift()),
        moves=NEW_CLUB.cum_sum(),
        best=_LASTING.cum_max(),
        first=_LASTING.first(),
        peak=faded_so_far(_NINETIES * _STRENGTH, 270).cum_max(),
        peak_promise=faded_so_far(_NINETIES * _STRENGTH * _YOUTH, 270).cum_max(),
        peak_nineties=faded_so_far(_NINETIES, 270).cum_max(),
        before_move=_at_last_move(faded_so_far(_NINETIES, 270).shift()),
        crowd_before_move=_at_last_move(pl.col("home_crowd").shift()),
        first_crowd=pl.col("home_crowd").first(),
        best_crowd=pl.col("home_crowd").cum_max(),
        young=(_NINETIES * _STRENGTH * (pl.col("age") < 24)).fill_null(0).cum_sum(),
        games=games_since_joining + 1,
        played=_since_last_move(_NINETIES),
        played_at_first=_since_last_move(_NINETIES * (games_since_joining < _FIRST_GAMES)),
    ).hstack(players.select("date", "club_id", "age"))
    stayed = pl.col("last_club").eq_missing(pl.col("club_id"))
    return his.select(
        debut_age=pl.col("age") - _years_since("debut"),
        career_years=_years_since("debut"),
        career_minutes=90 * lasting["nineties"],
        career_european_minutes=90 * lasting["europe"],
        career_rated_output=lasting["output"],
        career_side_rating=ratio(lasting["rating"], lasting["nineties"]),
        side_pedigree=ratio(early["pedigree"], early["nineties"]),
        side_crowd=ratio(early["crowd"], early["with_crowd"]),
        side_away_crowd=ratio(early["away_crowd"], early["with_away_crowd"]),
        early_promise=early["promise"].log1p(),
        early_output=early["output"].log1p(),
        peak_rated_minutes=90 * pl.col("peak"),
        peak_promise="peak_promise",
        peak_minutes=90 * pl.col("peak_nineties"),
        output_against_strong_sides=early["against_strong"],
        minutes_before_last_move=90 * pl.col("before_move"),
        crowd_before_last_move="crowd_before_move",
        first_side_crowd="first_crowd",
        best_side_crowd="best_crowd",
        rated_minutes_under_24=90 * pl.col("young"),
        best_side_rating="best",
        first_side_rating="first",
        previous_side_rating=pl.when(stayed).then("previous").otherwise("last_rating"),
        club_moves=pl.col("moves") - stayed,
        tenure_years=_years_since("joined") * stayed,
        arrival_month=(pl.col("joined").dt.month() + 5) % 12,
        arrival_share=pl.col("played_at_first") / pl.col("games").clip(1, _FIRST_GAMES),
        spell_share=pl.col("played") / pl.col("games").clip(1),
    )


def _years_since(day: str) -> pl.Expr:
    return (pl.col("date") - pl.col(day)).dt.total_days() / 365.25


def _at_last_move(value: pl.Expr) -> pl.Expr:
    return pl.when(NEW_CLUB).then(value).forward_fill()


def _since_last_move(amount: pl.Expr) -> pl.Expr:
    total = amount.fill_null(0).cum_sum()
    return total - _at_last_move(total.shift(fill_value=0))
