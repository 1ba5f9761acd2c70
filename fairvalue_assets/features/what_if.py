"""Moving the enriched features along with a change to the published ones.

The enriched features are built from games, and a what-if has none. So each moves as it would if the change
were spread evenly over his games. Those of the club change only in a transfer.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairvalue_assets.features.career import HALF_LIVES, PRIOR_NINETIES, YOUTH_YEARS
from fairvalue_assets.frames import from_matrix, updated

_MINUTES_PADDING = 90  # added to both sides of a ratio of minutes, so that it is defined at none
_TYPICAL_TEAM_GOALS = 1.4
_YOUNGEST_DEBUT = 16
_STRONG_SHARE = 0.2  # of a typical player's goals and assists, those against strong sides
_RECENT_SHARE = 0.54  # what two years of games count for with a 365-day half-life

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Edit:
    """The features before and after a what-if, with NaN where one is missing.

    They are in NumPy, as Polars takes ten times as long over so many formulas and so few rows.
    """

    was: Columns
    now: Columns

    def change(self, name: str) -> np.ndarray:
        change = self.now[name] - self.was[name]
        return np.where(np.isnan(change), 0, change)

    def factor(self, name: str, padding: float = 0) -> np.ndarray:
        """Return how many times larger a feature has become."""
        return 1 + self.change(name) / (self.was[name] + padding)

    def extra_european_minutes(self, days: int) -> np.ndarray:
        return self.change("european_minute_share") * self.was[f"minutes_{days}d"]

    def extra_substitute_appearances(self) -> np.ndarray:
        was = self.was["appearances"] * (1 - self.was["start_share"])
        now = self.now["appearances"] * (1 - self.now["start_share"])
        return np.nan_to_num(now - was)

    def output_rate_change(self) -> np.ndarray:
        return self.change("goals_per90") + self.change("assists_per90")

    def rated_output(self, days: int, minutes_factor: np.ndarray) -> np.ndarray:
        extra = self.was[f"rated_minutes_{days}d"] / 90 * self.output_rate_change()
        return ((self.was[f"rated_output_{days}d"] + extra) * minutes_factor).clip(0)


def follow(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """Return `after`, with its enriched features moved to match. `before` has the same rows."""
    edit = _Edit(_LazyColumns(before), _LazyColumns(after))
    with np.errstate(divide="ignore", invalid="ignore"):
        moved = _moved_form(edit) | _moved_career(edit) | _moved_years(edit)
    names = [name for name in after.columns if name in moved]
    return updated(after, from_matrix(np.column_stack([moved[name] for name in names]), names))


def transfer(player: pl.DataFrame, club: pl.DataFrame) -> pl.DataFrame:
    """Return the player's features on the day that he joins a club with those features."""
    arrival = {
        "current_club_minute_share": pl.lit(0.0),
        "tenure_years": pl.lit(0.0),
        "club_moves": pl.col("club_moves") + 1,
        "previous_side_rating": pl.col("club_lasting_rating"),
    }
    return player.with_columns(*club, **{name: value for name, value in arrival.items() if name in player})


class _LazyColumns(Columns):
    """A table's columns, as they are asked for. One that an older home lacks is missing."""

    def __init__(self, table: pl.DataFrame) -> None:
        self._table = table

    def __missing__(self, name: str) -> np.ndarray:
        column = self._table.get_column(name, default=None)
        self[name] = np.full(self._table.height, np.nan) if column is None else column.to_numpy()
        return self[name]


def _moved_form(edit: _Edit) -> Columns:
    """Return the features that are kept at each half-life, after the edit."""
    was = edit.was
    moved = {}
    for days in HALF_LIVES:
        if days > 365:
            minutes_factor = edit.factor("minutes")
        else:
            minutes_factor = edit.factor("minutes_last_365", _MINUTES_PADDING)
        minutes_factor *= 0.5 ** (edit.change("days_since_last_match") / days)
        for name in ("minutes", "rated_minutes"):
            moved[f"{name}_{days}d"] = was[f"{name}_{days}d"] * minutes_factor

        old_weight = _shrinkage_weight(was[f"minutes_{days}d"])
        new_weight = _shrinkage_weight(moved[f"minutes_{days}d"])
        weight_factor = np.where(old_weight > 0, new_weight / old_weight, 1)
        for name in ("goals_per90", "assists_per90"):
            rate = was[f"{name}_{days}d"] * weight_factor + new_weight * edit.change(name)
            moved[f"{name}_{days}d"] = rate.clip(0)

        european = was[f"european_minutes_{days}d"] + edit.extra_european_minutes(days)
        moved |= {
            f"european_minutes_{days}d": (european * minutes_factor).clip(0),
            f"available_share_{days}d": (was[f"available_share_{days}d"] * minutes_factor).clip(0, 1),
            f"start_share_{days}d": (was[f"start_share_{days}d"] + edit.change("start_share")).clip(0, 1),
            f"rated_output_{days}d": edit.rated_output(days, minutes_factor),
        }
    return moved


def _shrinkage_weight(minutes: np.ndarray) -> np.ndarray:
    """Return the share of a rate that is left once it is shrunk towards zero, as in `describe_form`."""
    return minutes / (minutes + 90 * PRIOR_NINETIES)


def _moved_career(edit: _Edit) -> Columns:
    """Return the career's sums after the edit. They gain what the 540-day ones do, and shift with his age."""
    was = edit.was
    minutes_factor = edit.factor("minutes")
    youth_factor = np.exp(-edit.change("age") / YOUTH_YEARS)
    promise_factor = minutes_factor * youth_factor
    european_factor = np.fmin(minutes_factor * edit.factor("european_minute_share"), 1).clip(0)
    rate_change = edit.output_rate_change()
    strength = np.exp(np.nan_to_num(was["side_rating_540d"]))
    promise = np.expm1(was["early_promise"])
    early_output = np.expm1(was["early_output"])

    extra_minutes = was["rated_minutes_540d"] * (minutes_factor - 1) / strength
    extra_output = edit.rated_output(540, minutes_factor) - was["rated_output_540d"]
    extra_against_strong = extra_output / strength * _STRONG_SHARE
    extra_early_output = early_output * (promise_factor - 1) + promise * rate_change * promise_factor
    extra_as_substitute = edit.extra_substitute_appearances() * _RECENT_SHARE
    return {
        "champions_league_minutes": was["champions_league_minutes"] * european_factor,
        "european_output": was["european_output"] * european_factor,
        "career_minutes": (was["career_minutes"] + extra_minutes).clip(0),
        "career_european_minutes": (was["career_european_minutes"] + edit.extra_european_minutes(540)).clip(
            0
        ),
        "career_rated_output": (was["career_rated_output"] + extra_output).clip(0),
        "early_promise": _add_inside_log(was["early_promise"], promise * (promise_factor - 1)),
        "early_output": _add_inside_log(was["early_output"], extra_early_output),
        "peak_promise": was["peak_promise"] * youth_factor,
        "peak_minutes": was["peak_minutes"] * minutes_factor.clip(1),
        "output_against_strong_sides": (was["output_against_strong_sides"] + extra_against_strong).clip(0),
        "substitute_appearances": (was["substitute_appearances"] + extra_as_substitute).clip(0),
        "goal_involvement": (was["goal_involvement"] + rate_change / _TYPICAL_TEAM_GOALS).clip(0),
        "spell_share": (was["spell_share"] * minutes_factor).clip(0, was["spell_share"].clip(1)),
    }


def _moved_years(edit: _Edit) -> Columns:
    """Return his debut age, career and tenure after the edit.

    His debut shifts with his age, but not into childhood: there his career gets shorter.
    """
    was = edit.was
    shifted = was["debut_age"] + edit.change("age")
    earliest = np.fmin(was["debut_age"], edit.now["age"] - 1).clip(max=_YOUNGEST_DEBUT)
    debut = shifted.clip(earliest)
    career = was["career_years"] - (debut - shifted)
    return {"debut_age": debut, "career_years": career, "tenure_years": np.fmin(was["tenure_years"], career)}


def _add_inside_log(logged: np.ndarray, extra: np.ndarray) -> np.ndarray:
    """Return log(1 + sum + extra), given log(1 + sum)."""
    return (logged + np.log1p((extra / np.exp(logged)).clip(-0.999999))).clip(0)
