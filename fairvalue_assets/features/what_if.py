"""Moving the enriched features along with a change to the published ones.

The enriched features are built from games, and a what-if has none. So each moves as it would if the change
were spread evenly over his games. Those of the club change only in a transfer.
"""

from functools import cache

import polars as pl

from fairvalue_assets.features.career import CAUTION, HALF_LIVES, YOUTH_YEARS

_LEAST = 90  # added to both sides of a ratio of minutes, so that it is defined at none
_TYPICAL_TEAM_GOALS = 1.4
_YOUNGEST_DEBUT = 16


def follow(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """`after`, with its enriched features moved to match. `before` has the same rows."""
    moved, read = _moves()
    both = after.hstack([before[name].alias(f"was_{name}") for name in read])
    return after.with_columns(both.select(moved))


def transfer(player: pl.DataFrame, club: pl.DataFrame) -> pl.DataFrame:
    """The player on the day that he joins a club with those features."""
    arrival = {
        "current_club_minute_share": pl.lit(0.0),
        "tenure_years": pl.lit(0.0),
        "club_moves": pl.col("club_moves") + 1,
        "previous_side_rating": pl.col("club_lasting_rating"),
    }
    return player.with_columns(*club, **{name: value for name, value in arrival.items() if name in player})


@cache
def _moves() -> tuple[list[pl.Expr], set[str]]:
    """And the earlier columns that they read. Building them takes longer than running them on a player."""
    moved = [move.alias(name) for name, move in (_form() | _record() | _years()).items()]
    names = (name for move in moved for name in move.meta.root_names())
    return moved, {name.removeprefix("was_") for name in names if name.startswith("was_")}


def _was(name: str) -> pl.Expr:
    return pl.col(f"was_{name}")


def _change(name: str) -> pl.Expr:
    return (pl.col(name) - _was(name)).fill_null(0)


def _factor(name: str, least: float = 0) -> pl.Expr:
    return 1 + _change(name) / (_was(name) + least)


def _more_european(days: int) -> pl.Expr:
    return _change("european_minute_share") * _was(f"minutes_{days}d")


def _rated_output(name: str, rated_minutes: pl.Expr, more_minutes: pl.Expr) -> pl.Expr:
    at_new_rate = _was(name) + rated_minutes / 90 * (_change("goals_per90") + _change("assists_per90"))
    return (at_new_rate * more_minutes).clip(0)


def _form() -> dict[str, pl.Expr]:
    moved = {}
    for days in HALF_LIVES:
        more = _factor("minutes") if days > 365 else _factor("minutes_last_365", _LEAST)
        more *= 0.5 ** (_change("days_since_last_match") / days)
        minutes = _was(f"minutes_{days}d")
        trust_was, trust = (played / (played + 90 * CAUTION) for played in (minutes, minutes * more))
        for name in ("minutes", "rated_minutes"):
            moved[f"{name}_{days}d"] = _was(f"{name}_{days}d") * more
        for name in ("goals_per90", "assists_per90"):
            rate = _was(f"{name}_{days}d")
            moved[f"{name}_{days}d"] = (
                rate + rate * (trust / trust_was - 1).fill_nan(0) + trust * _change(name)
            ).clip(0)
        moved |= {
            f"european_minutes_{days}d": (
                (_was(f"european_minutes_{days}d") + _more_european(days)) * more
            ).clip(0),
            f"available_share_{days}d": (_was(f"available_share_{days}d") * more).clip(0, 1),
            f"start_share_{days}d": (_was(f"start_share_{days}d") + _change("start_share")).clip(0, 1),
            f"rated_output_{days}d": _rated_output(
                f"rated_output_{days}d", _was(f"rated_minutes_{days}d"), more
            ),
        }
    return moved


def _record() -> dict[str, pl.Expr]:
    """Long sums gain what the 540-day ones do, and his whole record shifts with his age."""
    more, strength = _factor("minutes"), _was("side_rating_540d").exp().fill_null(1)
    rated = _was("rated_minutes_540d")
    more_rated = rated * (more - 1)
    more_output = _rated_output("rated_output_540d", rated, more) - _was("rated_output_540d")
    output_rate = _change("goals_per90") + _change("assists_per90")
    younger = (-_change("age") / YOUTH_YEARS).exp()
    promise = _was("early_promise").exp() - 1
    in_europe = (more * _factor("european_minute_share")).fill_nan(1).clip(0, 1)
    return {
        **{name: _was(name) * in_europe for name in ("champions_league_minutes", "european_output")},
        "career_minutes": (_was("career_minutes") + more_rated / strength).clip(0),
        "career_european_minutes": (_was("career_european_minutes") + _more_european(540)).clip(0),
        "career_rated_output": (_was("career_rated_output") + more_output).clip(0),
        "early_promise": _logged("early_promise", promise * (more * younger - 1)),
        "early_output": _logged(
            "early_output",
            (_was("early_output").exp() - 1) * (more * younger - 1) + promise * output_rate * more * younger,
        ),
        "goal_involvement": (_was("goal_involvement") + output_rate / _TYPICAL_TEAM_GOALS).clip(0),
        "spell_share": (_was("spell_share") * more).clip(0, _was("spell_share").clip(1)),
    }


def _years() -> dict[str, pl.Expr]:
    """His debut shifts with his age, but not into childhood: there his career gets shorter."""
    shifted = _was("debut_age") + _change("age")
    debut = shifted.clip(pl.min_horizontal(_YOUNGEST_DEBUT, _was("debut_age"), pl.col("age") - 1))
    career = _was("career_years") - (debut - shifted)
    return {
        "debut_age": debut,
        "career_years": career,
        "tenure_years": pl.min_horizontal(_was("tenure_years"), career),
    }


def _logged(name: str, extra: pl.Expr) -> pl.Expr:
    """A feature that is log(1 + sum), with `extra` added to the sum."""
    return (_was(name) + (extra / _was(name).exp()).clip(-0.999999).log1p()).clip(0)
