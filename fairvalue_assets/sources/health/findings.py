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
CUT_SHORT = {("BE1", 2019), ("FR1", 2019), ("NL1", 2019), ("SC1", 2019), ("UKR1", 2021)}
OVERRAN = {2019: date(2020, 8, 15)}
MAX_VALUATION_GAP = timedelta(45)
LONGEST_BREAK = timedelta(100)
_DAY = timedelta(1)


def examine(raw: RawTables, *, pinned: bool = False) -> pl.DataFrame:
    """Every finding, with the days that it concerns. The pinned release is never stopped."""
    first, last = usable_range(raw.raw_appearances, raw.raw_player_valuations, raw.raw_competitions)
    views, last_valuation = Views(raw), raw.raw_player_valuations.select(pl.max("date")).item()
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
        message, where = (
            f"the play-off games of {code} count as the league's",
            {"league": league, "season": season},
        )
        yield finding("games", "competition_id", "note", message, days, **where, detail=f"{count} games")


def _seasons(views: Views, last_valuation: date) -> Iterator[Finding]:
    """Where each league's record starts and ends, and the seasons between that are missing or short."""
    under_way = last_valuation.year - (last_valuation.month < 10)  # by October, every league has begun
    for league, start in views.starts.iter_rows():
        games = views.games.filter(league=league)
        message = f"the record starts on {start}"
        yield finding("appearances", "date", "partial", message, (None, start - _DAY), league=league)
        end = games.drop_nulls("home_club_goals").select(pl.max("date")).item()
        if end and end + LONGEST_BREAK < last_valuation:
            message = f"the record ends on {end}"
            yield finding("games", "date", "partial", message, (end + LONGEST_BREAK, None), league=league)
        opening = games.filter(date=start).select(pl.min("season")).item() or start.year - (start.month < 7)
        longest = 0.0  # the most games a club in an earlier season
        for season in range(opening, under_way + 1):
            found = games.filter(season=season)
            span = date(season, 8, 15), date(season + 1, 5, 31)
            where = {"league": league, "season": season}
            is_over = OVERRAN.get(season, span[1]) < last_valuation
            if found.is_empty():
                yield finding("games", "season", "damage", "the season is missing", span, **where)
            elif opening < season and is_over and (league, season) not in CUT_SHORT:
                yield from (short | where for short in _lost_games(found, longest, *span))
            longest = max(longest, 2 * found.height / max(_clubs_in(found), 1))


def _champions_leagues(games: pl.DataFrame, last_valuation: date) -> Iterator[Finding]:
    """Once it has been recorded, a season without it has lost it, or has it under another id."""
    seasons = set(games.filter(competition_id="CL")["season"])
    for season in range(min(seasons, default=last_valuation.year), last_valuation.year):
        if season not in seasons:
            message, span = "the Champions League is missing", (date(season, 9, 15), date(season + 1, 5, 31))
            yield finding("games", "competition_id", "damage", message, span, season=season)


def _clubs_in(games: pl.DataFrame) -> int:
    """A stray row brings no club into a league."""
    return int((pl.concat([games["home_club_id"], games["away_club_id"]]).unique_counts() > 1).sum())


def _lost_games(games: pl.DataFrame, longest: float, opens: date, closes: date) -> Iterator[Finding]:
    """Dated from the season's longest silence, which is where games are most likely to be missing."""
    clubs = _clubs_in(games)
    expected = clubs * min(clubs - 1, longest / 2)
    if games.height < WARNING_SHARE * expected:
        severity = "damage" if games.height < DAMAGE_SHARE * expected else "warning"
        silent, _ = max(pairwise(sorted([opens, *games["date"], closes])), key=lambda gap: gap[1] - gap[0])
        message, detail = "the season has lost games", f"{games.height} games among {clubs} clubs"
        yield finding("games", "game_id", severity, message, (silent + 7 * _DAY, closes), detail=detail)


def _valuation_gaps(valuations: pl.DataFrame, appearances: pl.DataFrame) -> Iterator[Finding]:
    """Long silences while games were being played, up to the last game."""
    first_game, last_game = days_of_play(appearances)
    days = valuations["date"].unique().sort().to_list()
    for before, after in pairwise([*days, last_game + _DAY]):
        if after > first_game and after - before - _DAY > MAX_VALUATION_GAP:
            first, last = before + _DAY, after - _DAY
            message = f"no league has a valuation from {first} to {last}"
            season = first.year - (first.month < 7)
            yield finding("player_valuations", "date", "damage", message, (first, last), season=season)
