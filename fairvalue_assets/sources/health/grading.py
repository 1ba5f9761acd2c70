"""What a measure is, and the one grader that turns any of them into findings by league and season."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from statistics import median
from typing import Any

import polars as pl

Finding = dict[str, Any]

_FEW = 3  # so many wrong rows are dirt, however small the league
_STANDARD_ERRORS = 3
_EARLIER_SEASONS = 5


@dataclass(frozen=True)
class Measure(ABC):
    """A sum of `count` over a sum of `among`. A row where either is missing is not judged."""

    table: str
    column: str
    message: str
    count: pl.Expr
    among: pl.Expr = field(default=pl.lit(1), kw_only=True)

    @abstractmethod
    def severity(self, count: float, among: float, usual: float | None) -> str | None:
        """Return "note", "warning", "damage" or None. `usual` is the league's rate in earlier seasons."""

    @abstractmethod
    def detail(self, count: float, among: float, usual: float | None) -> str: ...


@dataclass(frozen=True)
class Fault(Measure):
    """Counts rows that are wrong. `limits` are the shares above which it is noted, warned of and damage."""

    limits: tuple[float, float, float] = (0, 0.01, 0.05)

    def severity(self, count: float, among: float, usual: float | None) -> str | None:
        note, warning, damage = (share * among for share in self.limits)
        if count > max(damage, _FEW):
            return "damage"
        if count > max(warning, _FEW if warning else 0):
            return "warning"
        return "note" if count > note else None

    def detail(self, count: float, among: float, usual: float | None) -> str:
        return f"{count:,.0f} of {among:,.0f} ({count / among:.1%})"


@dataclass(frozen=True)
class Rate(Measure):
    """A rate that must lie in `plausible`, and within a factor of `drift` of earlier seasons.

    Beyond that factor it is a warning. Beyond its square, or outside `plausible`, it is damage.
    """

    plausible: tuple[float, float]
    drift: float | None = None
    stops: bool = True  # if not, what would be damage only warns

    def severity(self, count: float, among: float, usual: float | None) -> str | None:
        if self._is_out_of_range(count, among, usual, drift_power=2):
            return "damage" if self.stops else "warning"
        if self._is_out_of_range(count, among, usual, drift_power=1):
            return "warning"
        return None

    def _is_out_of_range(self, count: float, among: float, usual: float | None, drift_power: int) -> bool:
        low, high = self.plausible
        if self.drift and usual:
            low = max(low, usual / self.drift**drift_power)
            high = min(high, usual * self.drift**drift_power)
        fewest, most = low * among, high * among  # as counts, whose noise is about their square root
        too_few = count < fewest - _STANDARD_ERRORS * fewest**0.5
        too_many = count > max(most + _STANDARD_ERRORS * most**0.5, _FEW)
        return too_few or too_many

    def detail(self, count: float, among: float, usual: float | None) -> str:
        earlier = "" if usual is None else f"; earlier seasons {usual:,.2f}"
        low, high = self.plausible
        return (
            f"{count / among:,.2f}, from {count:,.0f} in {among:,.0f}; plausible {low:g} to {high:g}{earlier}"
        )


def finding(
    table: str, column: str | None, severity: str, message: str, days: Sequence[date | None], **more: Any
) -> Finding:
    """Return a row of `release_health`. `days` are the first and the last that it concerns."""
    named = {"table": table, "column": column, "severity": severity, "message": message}
    return named | {"first_date": days[0], "last_date": days[1]} | more


def grade(rows: pl.DataFrame, measures: Sequence[Measure]) -> Iterator[Finding]:
    """Yield a finding for each measure, league and season that is out of bounds.

    `rows` have a `league`, a `season` and a `date`, and whatever the measures read.
    """
    days = _daily_totals(rows, measures)
    seasons = days.drop("date").group_by("league", "season").sum().sort("season", "league").to_dicts()
    for number, measure in enumerate(measures):
        columns = (f"count{number}", f"among{number}")
        rates: dict[str | None, list[float]] = defaultdict(list)
        for totals in seasons:
            league, season = totals["league"], totals["season"]
            count, among = totals[f"count{number}"], totals[f"among{number}"]
            if not among:
                continue
            usual = median(rates[league][-_EARLIER_SEASONS:]) if len(rates[league]) > 1 else None
            severity = measure.severity(count, among, usual)
            if severity != "damage":
                rates[league].append(count / among)
            if severity:
                own = days.filter(pl.col("league").eq_missing(league), pl.col("season").eq_missing(season))
                span = _days_concerned(measure, own.select("date", *columns).sort("date").rows(), usual)
                where = {"league": league, "season": season, "detail": measure.detail(count, among, usual)}
                yield finding(measure.table, measure.column, severity, measure.message, span, **where)


def _daily_totals(rows: pl.DataFrame, measures: Sequence[Measure]) -> pl.DataFrame:
    """Return the sums `countN` and `amongN` of the Nth measure, by league, season and date."""
    sums = {}
    for number, measure in enumerate(measures):
        count, among = measure.count.cast(pl.Float64), measure.among.cast(pl.Float64)
        sums[f"count{number}"] = pl.when(among > 0).then(count)
        sums[f"among{number}"] = pl.when(count.is_not_null()).then(among)
    day = ("league", "season", "date")
    return rows.lazy().select(*day, **sums).group_by(day).sum().collect()


def _days_concerned(
    measure: Measure, days: list[tuple[date, float, float]], usual: float | None
) -> tuple[date | None, date | None]:
    """Return the first and last days that a finding concerns.

    The first is the day on which the season's running totals reached their final severity, so that no
    earlier snapshot is flagged for it.
    """
    first = last = severity_so_far = None
    total_count = total_among = 0.0
    for day, count, among in days:
        total_count += count
        total_among += among
        severity = measure.severity(total_count, total_among, usual)
        if severity != severity_so_far:
            first = last = day
            severity_so_far = severity
        rows_concerned = count if isinstance(measure, Fault) else among
        if rows_concerned:
            last = day
    return first, last
