"""The tracker's features: earlier valuations, and what a player and his side have done since the last."""

import polars as pl

from fairvalue_assets.features.career import CAUTION, YOUTH_YEARS, games_played
from fairvalue_assets.features.playing import Matches
from fairvalue_assets.features.timeline import Timeline, ratio
from fairvalue_assets.population.football import age_on

_NINETIES = pl.col("minutes_played") / 90
_STRENGTH = pl.col("rating").exp()
_OUTPUT = pl.col("goals") + pl.col("assists")
_LOG, _CHANGE, _DAY = pl.col("last_valuation_log"), pl.col("last_valuation_change"), pl.col("last_valued_on")
_YOUTH = ((24 - pl.col("age")) / YOUTH_YEARS).exp()
_SURPRISE = _NINETIES * pl.col("surprise").clip(-4, 4)
_MARGIN = pl.col("goals_for") - pl.col("goals_against")
_POINTS = pl.when("in_league").then(3 * (_MARGIN > 0) + (_MARGIN == 0))
_WHO_AND_WHEN = ("player_id", "game_id", "club_id", "date", "age")
_WHAT = ("minutes_played", "goals", "assists", "came_on", "in_league", "rating", "surprise")
_RECENT, _LASTING = 45, 400  # half-lives in days
_ROUND_MONTHS = (11, 12, 1, 5, 6)  # when whole leagues are revalued; at other times only those who moved are


def valuations_above_zero(raw_player_valuations: pl.DataFrame) -> pl.DataFrame:
    return raw_player_valuations.select(
        "player_id", valued_on="date", value_eur="market_value_in_eur"
    ).filter(pl.col("value_eur") > 0)


def with_earlier_values(asked: pl.DataFrame, valuations: pl.DataFrame) -> pl.DataFrame:
    """To each `player_id`, his valuations up to `known_on`, which are missing if he had none."""
    his = {
        "valued_before": _DAY.shift(),
        "last_four_valuation_changes": _LOG.diff(4),
        "valuation_trend": _CHANGE.ewm_mean(half_life=1.5),
        "changed_on": pl.when(_CHANGE.ne_missing(0)).then(_DAY).forward_fill(),
        "usual_valuation_change": _CHANGE.abs().ewm_mean(half_life=2),
        "below_peak_valuation": _LOG.cum_max() - _LOG,
        "valuations": _DAY.cum_count(),
    }
    history = (
        valuations.join(asked, on="player_id", how="semi")
        .select("player_id", last_valued_on="valued_on", last_value_eur="value_eur")
        .sort("player_id", _DAY)
        .with_columns(last_valuation_log=pl.col("last_value_eur").log())
        .with_columns(last_valuation_change=_LOG.diff().over("player_id"))
        .with_columns(value.over("player_id").alias(name) for name, value in his.items())
    )
    return asked.sort("known_on").join_asof(
        history, left_on="known_on", right_on=_DAY, by="player_id", check_sortedness=False
    )


def describe_since(players: pl.DataFrame, matches: Matches, club_ratings: pl.DataFrame) -> pl.DataFrame:
    """Add to each row of `with_earlier_values`, as of its `date`. His club is the last that he played for."""
    days = [pl.col("date"), _DAY, pl.coalesce("valued_before", _DAY)]
    moments = pl.concat(players.select("player_id", date=day) for day in days)
    games = games_played(players, matches, club_ratings).select(*_WHO_AND_WHEN, *_WHAT)
    played = Timeline.of(games, "player_id", moments)
    side, side_then, _ = _by_moment(played.latest("club_id", "rating", "date", debut=pl.col("date").first()))
    since, before, career = _by_period(
        played,
        nineties=_NINETIES,
        league=_NINETIES * pl.col("in_league"),
        rated=(_NINETIES + 2 * _OUTPUT) * _STRENGTH,
    )
    recent, *_ = _by_moment(
        played.faded(
            _RECENT,
            nineties=_NINETIES,
            output=_OUTPUT,
            goals=pl.col("goals"),
            games=pl.col("minutes_played").is_not_null(),
            starts=pl.col("came_on").is_null(),
        )
    )
    record, record_then, _ = _by_moment(
        played.faded(
            _LASTING,
            nineties=_NINETIES * _STRENGTH,
            output=_OUTPUT * _STRENGTH,
            promise=_NINETIES * _STRENGTH * _YOUTH,
            played=_NINETIES,
            surprise=_SURPRISE,
        )
    )

    clubs = Timeline.of(
        club_ratings, "club_id", moments.with_columns(pl.concat([side["club_id"]] * len(days)))
    )
    club, club_then, _ = _by_moment(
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
    recent_fixtures, *_ = _by_moment(clubs.faded(_RECENT, games=pl.col("game_id").is_not_null()))

    share = ratio(since["league"], fixtures["league"]).clip(0, 1)
    share_before = ratio(before["league"], fixtures_before["league"]).clip(0, 1)
    profiles = matches.player_profiles.select("player_id", "date_of_birth", "position")
    return players.join(profiles, on="player_id", how="left", maintain_order="left").with_columns(
        age=age_on(pl.col("date")),
        time_of_year=(pl.col("date").dt.ordinal_day() - 1) / 366,
        between_rounds=pl.col("on_the_day") & ~pl.col("date").dt.month().is_in(_ROUND_MONTHS),
        days_since_valuation_change=_days_since(pl.col("changed_on")),
        days_left_out=(club["date"] - side["date"]).dt.total_days().clip(0),
        recent_goals_per90=recent["goals"] / (recent["nineties"] + CAUTION),
        recent_start_share=ratio(recent["starts"], recent["games"]),
        result_surprise=record["surprise"] / (record["played"] + CAUTION),
        rated_minutes=record["nineties"].log1p(),
        rated_output=record["output"].log1p(),
        promise_gain=record["promise"].log1p() - record_then["promise"].log1p(),
        league=club["league"],
        club_points=club["points"],
        days_since_valuation=_days_since(_DAY),
        days_since_debut=_days_since(side["debut"]),
        club_games_since=fixtures["league"],
        share_since=share,
        share_change=share - share_before,
        experience_gain=since["nineties"] / (career["nineties"] + 10),
        recent_share=ratio(recent["nineties"], recent_fixtures["games"]),
        recent_output=recent["output"],
        rated_minutes_gain=(record["nineties"] + CAUTION) / (record_then["nineties"] + CAUTION),
        club_rating=club["rating"],
        league_level=club["league_level"],
        club_home_crowd=club["home_crowd"],
        club_rating_change=club["rating"] - club_then["rating"],
        side_rating_change=club["rating"] - side_then["rating"],
        # Trees are slow to learn a difference, so these rough ones are given to them.
        valuation_over_club=_LOG - 1.5 * club["lasting_rating"],
        valuation_over_play=_LOG - (since["rated"] + 2).log() - club["lasting_rating"] / 2,
        valuation_over_record=_LOG
        - (record["nineties"] + 2 * record["output"] + CAUTION).log()
        - club["lasting_rating"] / 2,
    )


def _by_moment(answers: pl.DataFrame) -> list[pl.DataFrame]:
    """As of the day, of the last valuation, and of the one before."""
    return list(answers.iter_slices(answers.height // 3))


def _by_period(timeline: Timeline, **amounts: pl.Expr) -> list[pl.DataFrame]:
    """Sums since the last valuation, between it and the one before, and up to it."""
    running = {name: amount.cast(pl.Float64).fill_null(0).cum_sum() for name, amount in amounts.items()}
    now, then, earlier = _by_moment(timeline.latest(**running).fill_null(0))
    return [now - then, then - earlier, then]


def _days_since(day: pl.Expr | pl.Series) -> pl.Expr:
    return (pl.col("date") - day).dt.total_days()
