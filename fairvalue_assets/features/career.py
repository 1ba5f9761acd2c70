"""Enriched features of a player: his form, the sides that he played for and his career.

`enriched_schemas.py` says what each one means. A bare number given to `decayed_sums` is a half-life in days.
"""

import polars as pl

from fairvalue_assets.features.playing import Matches
from fairvalue_assets.features.timeline import NEW_CLUB, Timeline, ratio, running_decayed_sum
from fairvalue_assets.frames import sorted_by
from fairvalue_assets.population.football import FOR_A_CLUB, age_on
from fairvalue_assets.sources.line_ups import with_came_on
from fairvalue_assets.sources.vocabulary import EUROPEAN_COMPETITIONS

HALF_LIVES = (60, 180, 540)
# Rates are taken over this many more 90s than he played, so that one goal in a cameo is not a record.
PRIOR_NINETIES = 3
YOUTH_YEARS = 5  # a game played this much younger weighs e times as much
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

# What one appearance counts for, on the rows of `games_played`.
NINETIES = pl.col("minutes_played") / 90
OUTPUT = pl.col("goals") + pl.col("assists")
STRENGTH = pl.col("rating").exp()  # the weight of a "rated" figure: more in a stronger side
YOUTH = ((24 - pl.col("age")) / YOUTH_YEARS).exp()  # the further weight of "promise"
_RATING = pl.col("rating")
_LASTING_RATING = pl.col("lasting_rating")
_IN_EUROPE = pl.col("competition_id").is_in(EUROPEAN_COMPETITIONS)


def games_played(players: pl.DataFrame, matches: Matches, club_ratings: pl.DataFrame) -> pl.LazyFrame:
    """Return these players' club appearances, each with its side's result and rating.

    It is lazy, so that only the columns that a caller selects are made.
    """
    appearances = matches.raw_appearances.drop("yellow_cards", "red_cards").filter(
        pl.col("player_id").is_in(players["player_id"].implode()),
        pl.col("date") <= players["date"].max(),
        FOR_A_CLUB,
    )
    births = matches.player_profiles.select("player_id", "date_of_birth")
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
    appearances = sorted_by(appearances, "player_id", "date", "game_id")  # now, while they are narrow
    return (
        with_came_on(appearances, matches.raw_game_events)
        .lazy()
        .rename({"player_club_id": "club_id"})
        .join(sides.lazy(), on=["game_id", "club_id"], how="left", maintain_order="left")
        .join(births.lazy(), on="player_id", maintain_order="left")
        .with_columns(age=age_on(pl.col("date")))
    )


def describe_form(played: Timeline, clubs: Timeline) -> pl.DataFrame:
    """Return the `RecentForm` and `Company` features, at each half-life."""
    columns: dict[str, pl.Series] = {}
    for days in HALF_LIVES:
        his = played.decayed_sums(
            days,
            nineties=NINETIES,
            league_nineties=NINETIES * pl.col("in_league"),
            games=pl.col("minutes_played").is_not_null(),
            starts=pl.col("came_on").is_null(),
            goals=pl.col("goals"),
            assists=pl.col("assists"),
            rating=NINETIES * _RATING,
            strong_nineties=NINETIES * STRENGTH,
            strong_output=OUTPUT * STRENGTH,
            europe=NINETIES * _IN_EUROPE,
            margin=NINETIES * (pl.col("goals_for") - pl.col("goals_against")).clip(-4, 4),
        )
        available = clubs.decayed_sums(days, games=pl.col("in_league"))["games"]
        padded_nineties = his["nineties"] + PRIOR_NINETIES
        found = {
            "minutes": 90 * his["nineties"],
            "available_share": ratio(his["league_nineties"], available).clip(0, 1),
            "start_share": ratio(his["starts"], his["games"]),
            "goals_per90": his["goals"] / padded_nineties,
            "assists_per90": his["assists"] / padded_nineties,
            "side_rating": ratio(his["rating"], his["nineties"]),
            "rated_minutes": 90 * his["strong_nineties"],
            "rated_output": his["strong_output"],
            "european_minutes": 90 * his["europe"],
            "goal_difference": his["margin"] / padded_nineties,
        }
        columns |= {f"{name}_{days}d": values for name, values in found.items()}
    return pl.DataFrame(columns)


def describe_on_pitch(played: Timeline) -> pl.DataFrame:
    """Return the `OnPitch` features."""
    same_player = pl.col("player_id").diff() == 0
    # The league games that his club played between his last appearance for it and this one.
    missed = pl.when(same_player, ~NEW_CLUB).then(pl.col("club_games").diff() - 1)
    his = played.decayed_sums(
        365,
        nineties=NINETIES,
        opponents=NINETIES * pl.col("opponent_rating"),
        level=NINETIES * pl.col("league_level"),
        surprise=NINETIES * pl.col("surprise").clip(-4, 4),
        conceded=NINETIES * pl.col("goals_against").clip(0, 5),
        clean_sheets=NINETIES * (pl.col("goals_against") == 0),
        team_goals=NINETIES * pl.col("goals_for").clip(0, 6),
        output=OUTPUT,
        full_games=pl.col("minutes_played") >= 90,
        starts=pl.col("came_on").is_null(),
        champions=NINETIES * (pl.col("competition_id") == "CL"),
        european_output=OUTPUT * _IN_EUROPE,
        absent=pl.when(missed >= _LONG_ABSENCE).then(missed.clip(0, 40)),
        came_on=pl.col("came_on"),
        rested=pl.when(missed.is_between(1, _LONG_ABSENCE - 1)).then(missed),
    )
    return pl.DataFrame(
        {
            "opponent_rating": ratio(his["opponents"], his["nineties"]),
            "played_league_level": ratio(his["level"], his["nineties"]),
            "result_surprise": his["surprise"] / (his["nineties"] + PRIOR_NINETIES),
            "goals_conceded_per90": ratio(his["conceded"], his["nineties"]),
            "clean_sheet_share": ratio(his["clean_sheets"], his["nineties"]),
            "goal_involvement": his["output"] / (his["team_goals"] + PRIOR_NINETIES),
            "full_game_share": his["full_games"] / (his["starts"] + 1),
            "champions_league_minutes": 90 * his["champions"],
            "european_output": his["european_output"],
            "substitute_appearances": his["came_on"],
            "games_missed_in_spells": his["absent"],
            "games_missed_singly": his["rested"],
        }
    )


def describe_leagues(played: Timeline) -> pl.DataFrame:
    """Return the `Leagues` features: the share of his minutes in each.

    Leagues pay differently for the same standard, and a price follows a player who moves.
    """
    is_in = {league: pl.col("competition_id") == code for league, code in BIG_LEAGUES.items()}
    is_in["other_leagues"] = pl.col("in_league") & ~pl.any_horizontal(is_in.values())
    nineties_in = {league: NINETIES * is_in[league] for league in is_in}
    lasting = played.decayed_sums(900, nineties=NINETIES, **nineties_in)
    recent = played.decayed_sums(180, nineties=NINETIES, premier_league=nineties_in["premier_league"])
    return lasting.select(
        (pl.col(*nineties_in) / (pl.col("nineties") + 1)).name.suffix("_share"),
        recent_premier_league_share=recent["premier_league"] / (recent["nineties"] + 1),
    )


def describe_career(played: Timeline, players: pl.DataFrame) -> pl.DataFrame:
    """Return the `Career` features. `players` gives each one's `date`, `club_id` and `age`."""
    lasting = played.decayed_sums(
        1500,
        nineties=NINETIES,
        rating=NINETIES * _RATING,
        output=OUTPUT * STRENGTH,
        europe=NINETIES * _IN_EUROPE,
    )
    early = played.decayed_sums(
        700,
        nineties=NINETIES,
        promise=NINETIES * STRENGTH * YOUTH,
        output=OUTPUT * STRENGTH * YOUTH,
        against_strong=OUTPUT * (pl.col("opponent_rating") > _STRONG_SIDE),
        pedigree=NINETIES * pl.col("squad_pedigree"),
        crowd=NINETIES * pl.col("home_crowd"),
        away_crowd=NINETIES * pl.col("away_crowd"),
        with_away_crowd=NINETIES * pl.col("away_crowd").is_not_null(),
        with_crowd=NINETIES * pl.col("home_crowd").is_not_null(),
    )
    games_since_joining = pl.col("club_games") - _at_last_move(pl.col("club_games"))
    his = played.latest(
        debut=pl.col("date").first(),
        last_club="club_id",
        last_rating="lasting_rating",
        joined=_at_last_move(pl.col("date")),
        previous=_at_last_move(_LASTING_RATING.shift()),
        spells=NEW_CLUB.cum_sum(),
        best=_LASTING_RATING.cum_max(),
        first=_LASTING_RATING.first(),
        peak=running_decayed_sum(NINETIES * STRENGTH, 270).cum_max(),
        peak_promise=running_decayed_sum(NINETIES * STRENGTH * YOUTH, 270).cum_max(),
        peak_nineties=running_decayed_sum(NINETIES, 270).cum_max(),
        before_move=_at_last_move(running_decayed_sum(NINETIES, 270).shift()),
        crowd_before_move=_at_last_move(pl.col("home_crowd").shift()),
        first_crowd=pl.col("home_crowd").first(),
        best_crowd=pl.col("home_crowd").cum_max(),
        young=(NINETIES * STRENGTH * (pl.col("age") < 24)).fill_null(0).cum_sum(),
        games=games_since_joining + 1,
        played=_since_last_move(NINETIES),
        played_at_first=_since_last_move(NINETIES * (games_since_joining < _FIRST_GAMES)),
    ).hstack(players.select("date", "club_id", "age"))
    stayed = pl.col("last_club").eq_missing(pl.col("club_id"))  # if not, he has yet to play for his club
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
        club_moves=pl.when(stayed).then(pl.col("spells") - 1).otherwise("spells"),
        tenure_years=_years_since("joined") * stayed,
        arrival_month=(pl.col("joined").dt.month() + 5) % 12,  # July is 0
        arrival_share=pl.col("played_at_first") / pl.col("games").clip(1, _FIRST_GAMES),
        spell_share=pl.col("played") / pl.col("games").clip(1),
    )


def _years_since(day: str) -> pl.Expr:
    return (pl.col("date") - pl.col(day)).dt.total_days() / 365.25


def _at_last_move(value: pl.Expr) -> pl.Expr:
    """Return the value as it was in his first game for his present club."""
    return pl.when(NEW_CLUB).then(value).forward_fill()


def _since_last_move(amount: pl.Expr) -> pl.Expr:
    """Return the running total over his games for his present club."""
    total = amount.fill_null(0).cum_sum()
    return total - _at_last_move(total.shift(fill_value=0))
