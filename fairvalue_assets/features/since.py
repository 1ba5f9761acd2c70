"""The tracker's features: earlier valuations, and what a player and his side have done since the last."""

from typing import NamedTuple

import polars as pl

from fairvalue_assets.features.career import NINETIES, OUTPUT, PRIOR_NINETIES, STRENGTH, YOUTH, games_played
from fairvalue_assets.features.playing import Matches
from fairvalue_assets.features.timeline import Timeline, ratio
from fairvalue_assets.population.football import age_on

_LOG_VALUE = pl.col("last_valuation_log")
_CHANGE = pl.col("last_valuation_change")
_VALUED_ON = pl.col("last_valued_on")
_SURPRISE = NINETIES * pl.col("surprise").clip(-4, 4)
_MARGIN = pl.col("goals_for") - pl.col("goals_against")
_POINTS = pl.when("in_league").then(3 * (_MARGIN > 0) + (_MARGIN == 0))
_KEY_COLUMNS = ("player_id", "game_id", "club_id", "date", "age")
_GAME_COLUMNS = ("minutes_played", "goals", "assists", "came_on", "in_league", "rating", "surprise")
_RECENT, _LASTING = 45, 400  # half-lives in days
_ROUND_MONTHS = (11, 12, 1, 5, 6)  # when whole leagues are revalued; at other times only those who moved are


class _Moments(NamedTuple):
    """The same columns as of three dates, each with one row per player."""

    now: pl.DataFrame
    at_valuation: pl.DataFrame
    at_previous_valuation: pl.DataFrame


def valuations_above_zero(raw_player_valuations: pl.DataFrame) -> pl.DataFrame:
    return raw_player_valuations.select(
        "player_id", valued_on="date", value_eur="market_value_in_eur"
    ).filter(pl.col("value_eur") > 0)


def with_earlier_values(players: pl.DataFrame, valuations: pl.DataFrame) -> pl.DataFrame:
    """Return `players` with the features of each one's valuations up to `known_on`; null if he had none."""
    running = {
        "valued_before": _VALUED_ON.shift(),
        "last_four_valuation_changes": _LOG_VALUE.diff(4),
        "valuation_trend": _CHANGE.ewm_mean(half_life=1.5),
        "changed_on": pl.when(_CHANGE.ne_missing(0)).then(_VALUED_ON).forward_fill(),
        "usual_valuation_change": _CHANGE.abs().ewm_mean(half_life=2),
        "below_peak_valuation": _LOG_VALUE.cum_max() - _LOG_VALUE,
        "valuations": _VALUED_ON.cum_count(),
    }
    history = (
        valuations.join(players, on="player_id", how="semi")
        .select("player_id", last_valued_on="valued_on", last_value_eur="value_eur")
        .sort("player_id", _VALUED_ON)
        .with_columns(last_valuation_log=pl.col("last_value_eur").log())
        .with_columns(last_valuation_change=_LOG_VALUE.diff().over("player_id"))
        .with_columns(value.over("player_id").alias(name) for name, value in running.items())
    )
    return players.sort("known_on").join_asof(
        history, left_on="known_on", right_on=_VALUED_ON, by="player_id", check_sortedness=False
    )


def describe_since(players: pl.DataFrame, matches: Matches, club_ratings: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `with_earlier_values`, with the tracker's other features as of their `date`.

    His club is the last that he played for. `tracker_schemas.py` says what each feature means.
    """
    # Each player is looked up at three dates, in the order of `_Moments`.
    days = [pl.col("date"), _VALUED_ON, pl.coalesce("valued_before", _VALUED_ON)]
    moments = pl.concat(players.select("player_id", date=day) for day in days)
    games = games_played(players, matches, club_ratings).select(*_KEY_COLUMNS, *_GAME_COLUMNS)
    played = Timeline.of(games.collect(), "player_id", moments)
    last_game = _by_moment(played.latest("club_id", "rating", "date", debut=pl.col("date").first()))
    since, before, career = _by_period(
        played,
        nineties=NINETIES,
        league=NINETIES * pl.col("in_league"),
        rated=(NINETIES + 2 * OUTPUT) * STRENGTH,
    )
    recent = _by_moment(
        played.decayed_sums(
            _RECENT,
            nineties=NINETIES,
            output=OUTPUT,
            goals=pl.col("goals"),
            games=pl.col("minutes_played").is_not_null(),
            starts=pl.col("came_on").is_null(),
        )
    ).now
    record, record_at_valuation, _ = _by_moment(
        played.decayed_sums(
            _LASTING,
            nineties=NINETIES * STRENGTH,
            output=OUTPUT * STRENGTH,
            promise=NINETIES * STRENGTH * YOUTH,
            played=NINETIES,
            surprise=_SURPRISE,
        )
    )

    present_club = pl.concat([last_game.now["club_id"]] * len(days))  # the same club at all three dates
    clubs = Timeline.of(club_ratings, "club_id", moments.with_columns(present_club))
    club, club_at_valuation, _ = _by_moment(
        clubs.latest(
            "date",
            "rating",
            "league_level",
            "lasting_rating",
            "home_crowd",
            league=pl.when("in_league").then("competition_id").forward_fill(),
            points=_POINTS.ewm_mean(half_life=15, ignore_nulls=True).forward_fill(),
        )
    )
    fixtures, fixtures_before, _ = _by_period(clubs, league=pl.col("in_league"))
    recent_fixtures = _by_moment(clubs.decayed_sums(_RECENT, games=pl.col("game_id").is_not_null())).now

    share = ratio(since["league"], fixtures["league"]).clip(0, 1)
    share_before = ratio(before["league"], fixtures_before["league"]).clip(0, 1)
    profiles = matches.player_profiles.select("player_id", "date_of_birth", "position")
    return players.join(profiles, on="player_id", how="left", maintain_order="left").with_columns(
        age=age_on(pl.col("date")),
        time_of_year=(pl.col("date").dt.ordinal_day() - 1) / 366,
        between_rounds=pl.col("on_the_day") & ~pl.col("date").dt.month().is_in(_ROUND_MONTHS),
        days_since_valuation_change=_days_since(pl.col("changed_on")),
        days_left_out=(club["date"] - last_game.now["date"]).dt.total_days().clip(0),
        recent_goals_per90=recent["goals"] / (recent["nineties"] + PRIOR_NINETIES),
        recent_start_share=ratio(recent["starts"], recent["games"]),
        result_surprise=record["surprise"] / (record["played"] + PRIOR_NINETIES),
        rated_minutes=record["nineties"].log1p(),
        rated_output=record["output"].log1p(),
        promise_gain=record["promise"].log1p() - record_at_valuation["promise"].log1p(),
        league=club["league"],
        club_points=club["points"],
        days_since_valuation=_days_since(_VALUED_ON),
        days_since_debut=_days_since(last_game.now["debut"]),
        club_games_since=fixtures["league"],
        share_since=share,
        share_change=share - share_before,
        experience_gain=since["nineties"] / (career["nineties"] + 10),
        recent_share=ratio(recent["nineties"], recent_fixtures["games"]),
        recent_output=recent["output"],
        rated_minutes_gain=(record["nineties"] + PRIOR_NINETIES)
        / (record_at_valuation["nineties"] + PRIOR_NINETIES),
        club_rating=club["rating"],
        league_level=club["league_level"],
        club_home_crowd=club["home_crowd"],
        club_rating_change=club["rating"] - club_at_valuation["rating"],
        side_rating_change=club["rating"] - last_game.at_valuation["rating"],
        # Trees are slow to learn a difference, so these rough ones are given to them.
        valuation_over_club=_LOG_VALUE - 1.5 * club["lasting_rating"],
        valuation_over_play=_LOG_VALUE - (since["rated"] + 2).log() - club["lasting_rating"] / 2,
        valuation_over_record=_LOG_VALUE
        - (record["nineties"] + 2 * record["output"] + PRIOR_NINETIES).log()
        - club["lasting_rating"] / 2,
    )


def _by_moment(stacked: pl.DataFrame) -> _Moments:
    """Return a timeline's rows, cut into the three dates that were stacked to query it."""
    return _Moments(*stacked.iter_slices(stacked.height // 3))


def _by_period(timeline: Timeline, **amounts: pl.Expr) -> list[pl.DataFrame]:
    """Return the sums since the last valuation, between it and the one before, and up to it."""
    running = {name: amount.cast(pl.Float64).fill_null(0).cum_sum() for name, amount in amounts.items()}
    now, at_valuation, at_previous_valuation = _by_moment(timeline.latest(**running).fill_null(0))
    return [now - at_valuation, at_valuation - at_previous_valuation, at_valuation]


def _days_since(day: pl.Expr | pl.Series) -> pl.Expr:
    return (pl.col("date") - day).dt.total_days()
