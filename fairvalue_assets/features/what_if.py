"""Moving the enriched features along with a change to the published ones.

The enriched features are built from games, and a what-if has none. So each moves as it would if the change
were spread evenly over his games. Those of the club change only in a transfer.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairvalue_assets.features.career import CAUTION, HALF_LIVES, YOUTH_YEARS
from fairvalue_assets.frames import from_matrix, updated

_LEAST = 90  # added to both sides of a ratio of minutes, so that it is defined at none
_TYPICAL_TEAM_GOALS = 1.4
_YOUNGEST_DEBUT = 16
_STRONG_SHARE = 0.2  # of a typical player's goals and assists, those against strong sides
_RECENT_SHARE = 0.54  # what two years of games count for with a 365-day half-life

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Edit:
    """In NumPy, as Polars takes ten times as long over so many formulas and so few rows. Missing is NaN."""

    was: Columns
    now: Columns

    def change(self, name: str) -> np.ndarray:
        change = self.now[name] - self.was[name]
        return np.where(np.isnan(change), 0, change)

    def factor(self, name: str, least: float = 0) -> np.ndarray:
        return 1 + self.change(name) / (self.was[name] + least)

    def more_european(self, days: int) -> np.ndarray:
        return self.change("european_minute_share") * self.was[f"minutes_{days}d"]

    def more_cameos(self) -> np.ndarray:
        was, now = (his["appearances"] * (1 - his["start_share"]) for his in (self.was, self.now))
        return np.nan_to_num(now - was)

    def output_rate(self) -> np.ndarray:
        return self.change("goals_per90") + self.change("assists_per90")

    def rated_output(self, days: int, more_minutes: np.ndarray) -> np.ndarray:
        extra = self.was[f"rated_minutes_{days}d"] / 90 * self.output_rate()
        return ((self.was[f"rated_output_{days}d"] + extra) * more_minutes).clip(0)


def follow(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """`after`, with its enriched features moved to match. `before` has the same rows."""
    edit = _Edit(_Numbers(before), _Numbers(after))
    with np.errstate(divide="ignore", invalid="ignore"):
        moved = _form(edit) | _record(edit) | _years(edit)
    names = [name for name in after.columns if name in moved]
    return updated(after, from_matrix(np.column_stack([moved[name] for name in names]), names))


def transfer(player: pl.DataFrame, club: pl.DataFrame) -> pl.DataFrame:
    """The player on the day that he joins a club with those features."""
    arrival = {
        "current_club_minute_share": pl.lit(0.0),
        "tenure_years": pl.lit(0.0),
        "club_moves": pl.col("club_moves") + 1,
        "previous_side_rating": pl.col("club_lasting_rating"),
    }
    return player.with_columns(*club, **{name: value for name, value in arrival.items() if name in player})


class _Numbers(Columns):
    """A table's columns, as they are asked for. One that an older home lacks is missing."""

    def __init__(self, table: pl.DataFrame) -> None:
        self._table = table

    def __missing__(self, name: str) -> np.ndarray:
        column = self._table.get_column(name, default=None)
        return self.setdefault(
            name, np.full(self._table.height, np.nan) if column is None else column.to_numpy()
        )


def _form(edit: _Edit) -> Columns:
    was, moved = edit.was, {}
    for days in HALF_LIVES:
        more = edit.factor("minutes") if days > 365 else edit.factor("minutes_last_365", _LEAST)
        more *= 0.5 ** (edit.change("days_since_last_match") / days)
        minutes = was[f"minutes_{days}d"]
        trust_was, trust = (played / (played + 90 * CAUTION) for played in (minutes, minutes * more))
        more_trust = np.where(trust_was > 0, trust / trust_was, 1)
        for name in ("minutes", "rated_minutes"):
            moved[f"{name}_{days}d"] = was[f"{name}_{days}d"] * more
        for name in ("goals_per90", "assists_per90"):
            moved[f"{name}_{days}d"] = (was[f"{name}_{days}d"] * more_trust + trust * edit.change(name)).clip(
                0
            )
        european = was[f"european_minutes_{days}d"] + edit.more_european(days)
        moved |= {
            f"european_minutes_{days}d": (european * more).clip(0),
            f"available_share_{days}d": (was[f"available_share_{days}d"] * more).clip(0, 1),
            f"start_share_{days}d": (was[f"start_share_{days}d"] + edit.change("start_share")).clip(0, 1),
            f"rated_output_{days}d": edit.rated_output(days, more),
        }
    return moved


def _record(edit: _Edit) -> Columns:
    """Long sums gain what the 540-day ones do, and his whole record shifts with his age."""
    was, more, output_rate = edit.was, edit.factor("minutes"), edit.output_rate()
    strength = np.exp(np.nan_to_num(was["side_rating_540d"]))
    more_rated = was["rated_minutes_540d"] * (more - 1)
    more_output = edit.rated_output(540, more) - was["rated_output_540d"]
    more_early = more * np.exp(-edit.change("age") / YOUTH_YEARS)
    promise, early_output = np.expm1(was["early_promise"]), np.expm1(was["early_output"])
    in_europe = np.fmin(more * edit.factor("european_minute_share"), 1).clip(0)
    return {
        **{name: was[name] * in_europe for name in ("champions_league_minutes", "european_output")},
        "career_minutes": (was["career_minutes"] + more_rated / strength).clip(0),
        "career_european_minutes": (was["career_european_minutes"] + edit.more_european(540)).clip(0),
        "career_rated_output": (was["career_rated_output"] + more_output).clip(0),
        "early_promise": _logged(was["early_promise"], promise * (more_early - 1)),
        "early_output": _logged(
            was["early_output"], early_output * (more_early - 1) + promise * output_rate * more_early
        ),
        "peak_promise": was["peak_promise"] * np.exp(-edit.change("age") / YOUTH_YEARS),
        "peak_minutes": was["peak_minutes"] * more.clip(1),
        "output_against_strong_sides": (
            was["output_against_strong_sides"] + more_output / strength * _STRONG_SHARE
        ).clip(0),
        "substitute_appearances": (was["substitute_appearances"] + edit.more_cameos() * _RECENT_SHARE).clip(
            0
        ),
        "goal_involvement": (was["goal_involvement"] + output_rate / _TYPICAL_TEAM_GOALS).clip(0),
        "spell_share": (was["spell_share"] * more).clip(0, was["spell_share"].clip(1)),
    }


def _years(edit: _Edit) -> Columns:
    """His debut shifts with his age, but not into childhood: there his career gets shorter."""
    was = edit.was
    shifted = was["debut_age"] + edit.change("age")
    debut = shifted.clip(np.fmin(was["debut_age"], edit.now["age"] - 1).clip(max=_YOUNGEST_DEBUT))
    career = was["career_years"] - (debut - shifted)
    return {"debut_age": debut, "career_years": career, "tenure_years": np.fmin(was["tenure_years"], career)}


def _logged(logged: np.ndarray, extra: np.ndarray) -> np.ndarray:
    """A feature that is log(1 + sum), with `extra` added to the sum."""
    return (logged + np.log1p((extra / np.exp(logged)).clip(-0.999999))).clip(0)
