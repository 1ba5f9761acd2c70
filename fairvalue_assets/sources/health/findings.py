"""Every finding on a release: its measures graded, and the seasons and rounds that it lacks altogether."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise

import polars as pl

from fairvalue_assets.sources.health.grading import Finding, finding, grade
from fairvalue_assets.sources.health.measures import MEASURES
from fairvalue_assets.sources.health.views import RawTables, Views
from fairvalue_assets.sources.schemas import HealthSchema
from fairvalue_assets.sources.window import SPARED, USABLE, days_of_play, usable_range

WARNING_SHARE, DAMAGE_SHARE = 0.95, 0.85  # of a season's games
# League seasons that the pandemic or the war ended early, and the day on which a late one ended.
CUT_SHORT = {("BE1", 2019), ("FR1", 2019), ("NL1", 2019), ("SC1", 2019), ("UKR1", 2021)}
OVERRAN = {2019: date(2020, 8, 15)}
MAX_VALUATION_GAP = timedelta(45)
LONGEST_BREAK = timedelta(100)
_DAY = timedelta(1)


def examine(raw: RawTables, *, pinned: bool = False) -> pl.DataFrame:
    """Return every finding, with the days that it concerns. In the pinned release, damage only warns."""
    first, last = usable_range(raw.raw_appearances, raw.raw_player_valuations, raw.raw_competitions)
    last_valuation = raw.raw_player_valuations.select(pl.max("date")).item()
    views = Views(raw)
    findings = [
        finding("player_valuations", "date", "note", USABLE, (first, last)),
        *_play_offs(views.play_offs),
        *_seasons(views, last_valuation),
        *_champions_leagues(raw.raw_games, last_valuation),
        *_valuation_gaps(raw.raw_player_valuations, views.appearances),
    ]
    for view, measures in MEASURES.items():
        findings += grade(getattr(views, view), measures)
    if raw.raw_transfers.is_empty():  # a choice that the user can make, unlike the loss of some
        findings = [found for found in findings if found["table"] != "transfers"]
        findings.append(finding("transfers", None, "warning", "there are no transfers", (None, None)))
    for found in findings:
        if pinned and found["severity"] == "damage":
            found |= {"severity": "warning", "message": found["message"] + SPARED}
    return HealthSchema.of(findings)


def _play_offs(games: pl.DataFrame) -> Iterator[Finding]:
    seasons = games.group_by("league", "season", "filed_under").agg(
        pl.len(), pl.min("date"), last=pl.max("date")
    )
    for league, season, code, count, *days in seasons.iter_rows():
        message = f"the play-off games of {code} count as the league's"
        where = {"league": league, "season": season}
        yield finding("games", "competition_id", "note", message, days, **where, detail=f"{count} games")


def _seasons(views: Views, last_valuation: date) -> Iterator[Finding]:
    """Yield where each league's record starts and ends, and the seasons between that are missing or short."""
    last_season = _season_on(last_valuation, first_month=10)  # by October, every league has begun
    for league, start in views.starts.iter_rows():
        games = views.games.filter(league=league)
        message = f"the record starts on {start}"
        yield finding("appearances", "date", "partial", message, (None, start - _DAY), league=league)
        end = games.drop_nulls("home_club_goals").select(pl.max("date")).item()
        if end and end + LONGEST_BREAK < last_valuation:
            message = f"the record ends on {end}"
            yield finding("games", "date", "partial", message, (end + LONGEST_BREAK, None), league=league)
        first_season = games.filter(date=start).select(pl.min("season")).item() or _season_on(start)
        most_games_a_club = 0.0  # in any earlier season
        for season in range(first_season, last_season + 1):
            found = games.filter(season=season)
            opens, closes = date(season, 8, 15), date(season + 1, 5, 31)
            where = {"league": league, "season": season}
            is_over = OVERRAN.get(season, closes) < last_valuation
            if found.is_empty():
                yield finding("games", "season", "damage", "the season is missing", (opens, closes), **where)
            elif first_season < season and is_over and (league, season) not in CUT_SHORT:
                yield from (lost | where for lost in _lost_games(found, most_games_a_club, opens, closes))
            most_games_a_club = max(most_games_a_club, 2 * found.height / max(_clubs_in(found), 1))


def _season_on(day: date, first_month: int = 7) -> int:
    return day.year if day.month >= first_month else day.year - 1


def _champions_leagues(games: pl.DataFrame, last_valuation: date) -> Iterator[Finding]:
    """Yield each season without a Champions League, from the first that has one."""
    seasons = set(games.filter(competition_id="CL")["season"])
    for season in range(min(seasons, default=last_valuation.year), last_valuation.year):
        if season not in seasons:
            message = "the Champions League is missing"
            span = (date(season, 9, 15), date(season + 1, 5, 31))
            yield finding("games", "competition_id", "damage", message, span, season=season)


def _clubs_in(games: pl.DataFrame) -> int:
    """Return the number of clubs with more than one game, so that a stray row adds none."""
    games_of_each = pl.concat([games["home_club_id"], games["away_club_id"]]).unique_counts()
    return int((games_of_each > 1).sum())


def _lost_games(
    games: pl.DataFrame, most_games_a_club: float, opens: date, closes: date
) -> Iterator[Finding]:
    """Yield a finding if the season has too few games, dated from its longest gap between them."""
    clubs = _clubs_in(games)
    expected = clubs * min(clubs - 1, most_games_a_club / 2)  # a double round robin, unless it never had one
    if games.height < WARNING_SHARE * expected:
        severity = "damage" if games.height < DAMAGE_SHARE * expected else "warning"
        gaps = pairwise(sorted([opens, *games["date"], closes]))
        gap_start, _ = max(gaps, key=lambda gap: gap[1] - gap[0])
        span = (gap_start + 7 * _DAY, closes)
        detail = f"{games.height} games among {clubs} clubs"
        yield finding("games", "game_id", severity, "the season has lost games", span, detail=detail)


def _valuation_gaps(valuations: pl.DataFrame, appearances: pl.DataFrame) -> Iterator[Finding]:
    """Yield each long spell without a valuation, between the first game and the last."""
    first_game, last_game = days_of_play(appearances)
    days = valuations["date"].unique().sort().to_list()
    for before, after in pairwise([*days, last_game + _DAY]):
        if after > first_game and after - before - _DAY > MAX_VALUATION_GAP:
            first, last = before + _DAY, after - _DAY
            message = f"no league has a valuation from {first} to {last}"
            season = _season_on(first)
            yield finding("player_valuations", "date", "damage", message, (first, last), season=season)
