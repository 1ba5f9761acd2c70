"""Everything that is measured in each league and season, by the view whose rows it counts.

Each entry gives the table and column to blame, the message, and what is counted. A `Fault` may then give its
limits, and a `Rate` gives its plausible range and perhaps its drift: see `grading.py`.
"""

from collections.abc import Callable, Sequence
from datetime import date
from itertools import combinations

import polars as pl

from fairvalue_assets.sources.health.grading import Fault, Measure, Rate
from fairvalue_assets.sources.leagues import SIDE
from fairvalue_assets.sources.vocabulary import ALL_SUB_POSITIONS, FEET, HEIGHTS_CM, POSITION_OF, POSITIONS

c = pl.col
CITIZENSHIP = "country_of_citizenship"
_SCORE, _CLUBS = "home_club_goals, away_club_goals", "home_club_id, away_club_id"
_VALUE = "market_value_in_eur"
_SEASON = ("league", "season")

# The shares above which a fault is noted, warned of, and damage.
_GAPS = (0, 0.05, 0.30)  # rows that are lost, as a few always are
_SLIPS = (0.02, 0.05, 0.15)  # what honest records get wrong now and then
_BLANKS = (0.10, 0.10, 0.25)  # what upstream does not know of every player
_MENDED = (0, 0, 1)  # put right as it is read, so never damage

_FULL_TIME = SIDE * 90  # a side's minutes in a game
_SLACK = 15  # minutes
_SUMMER_BREAK = (167, 188)  # days of the year: from mid-June to the first week of July
_PANDEMIC = (date(2020, 3, 1), date(2022, 7, 1))


def _either(test: Callable[[Callable[[str], pl.Expr]], pl.Expr]) -> pl.Expr:
    """Return whether the test holds for one of a game's sides. It is given that side's columns."""
    return test(lambda name: c(f"home_{name}")) | test(lambda name: c(f"away_{name}"))


def _both(name: str) -> pl.Expr:
    return c(f"home_{name}") + c(f"away_{name}")


def _not_in(name: str, allowed: tuple[str, ...]) -> pl.Expr:
    return ~c(name).is_in(allowed).fill_null(False)


_PLAYED = c("home_club_goals").is_not_null()
_UNLISTED = _either(lambda side: side("listed").fill_null(0) < SIDE)
_LISTED = ~_UNLISTED
_SHORT = _either(lambda side: side("minutes_played") + 90 * side("sent_off") < _FULL_TIME - _SLACK)
_EXCHANGED = (c("home_goals") == c("away_club_goals")) & (c("away_goals") == c("home_club_goals"))
_NORMAL_TIMES = ~c("date").is_between(*_PANDEMIC)

# fmt: off
_GAMES = [
    Fault("appearances", "game_id", "games do not list 11 players a side", _UNLISTED, _GAPS, among=_PLAYED),
    Fault("appearances", "minutes_played", "sides fall short of 990 minutes, as if players were missing",
          _SHORT, _SLIPS, among=_LISTED),
    Fault("appearances", "minutes_played", "sides play well over 990 minutes",
          _either(lambda side: side("minutes_played") > _FULL_TIME + 90), _SLIPS),
    # Either table may be the wrong one.
    *(Fault(table, column, "each side's players have scored the other side's goals",
            _EXCHANGED & (c("home_goals") != c("away_goals")), (0.01, 0.02, 0.05))
      for table, column in [("appearances", "player_club_id"), ("games", f"{_SCORE}, {_CLUBS}")]),
    Fault("appearances", "goals", f"players score more than their side in games' {_SCORE}",
          _either(lambda side: side("goals") > side("club_goals")) & ~_EXCHANGED, _SLIPS),
    Fault("appearances", "goals", f"players score two fewer than their side in games' {_SCORE}",
          _either(lambda side: side("goals") < side("club_goals") - 1) & ~_EXCHANGED, _SLIPS, among=~_SHORT),
    Fault("appearances", "assists", "sides have more assists than goals",
          _either(lambda side: side("assists") > side("goals")), (0.1, 0.25, 0.35)),
    Fault("game_events", "game_id", "games with substitutes have no substitution",
          _both("came_on") == 0, _GAPS, among=_both("listed") > 2 * SIDE),
    Fault("game_events", "player_in_id", "substitutions do not leave 11 starters a side",
          _either(lambda side: side("listed") - side("came_on") != SIDE), (0.02, 0.1, 0.3),
          among=_LISTED & ~_SHORT & (_both("came_on") > 0)),
    Fault("games", _SCORE, "games with line-ups have no score",
          _both("club_goals").is_null(), among=_both("listed") > 0),
    Fault("games", "date", "games are played in the summer break",
          c("date").dt.ordinal_day().is_between(*_SUMMER_BREAK), (0.01, 0.02, 0.05), among=_NORMAL_TIMES),
    Fault("games", "date", "the season opens after September",
          c("date").min().over(_SEASON) >= pl.date("season", 10, 1),
          among=c("season") > pl.min("season").over("league")),
    Rate("games", _SCORE, "goals a game are implausible", _both("club_goals"), (1.6, 4.5), 1.35),
    Rate("games", _SCORE, "the home sides' share of wins is implausible",
         c("home_club_goals") > c("away_club_goals"), (0.45, 0.8),
         among=c("home_club_goals") != c("away_club_goals")),
    Rate("games", _SCORE, "too many games are drawn, as if one side's goals were a copy of the other's",
         c("home_club_goals") == c("away_club_goals"), (0, 0.4)),
    Rate("games", "attendance", "crowds are missing or implausible",
         c("attendance").fill_null(0), (500, 100_000), 2, stops=False, among=_PLAYED & _NORMAL_TIMES),
    Rate("appearances", "goals", "the share of the score that players are credited with is implausible",
         _both("goals"), (0.9, 1), among=_both("club_goals") * ~_SHORT),
    Rate("appearances", "assists", "assists a goal are implausible",
         _both("assists"), (0.45, 1), 1.3, among=_both("club_goals")),
    Rate("appearances", "yellow_cards", "yellow cards a game are implausible",
         _both("yellow_cards"), (2, 7.5), 1.35),
    Rate("appearances", "red_cards", "red cards a game are implausible", _both("red_cards"), (0.04, 0.4), 2),
]

_MISLABELLED = c("season") != c("by_date")
_LABELS = [
    Fault("games", "season", "games are labelled with another season than their date's, which is used",
          _MISLABELLED, _MENDED),
    Fault("games", "date", "games are dated outside their season, as if day and month were swapped",
          _MISLABELLED, among=_MISLABELLED.mean().over(_SEASON) < 0.5),
]


def _as_their_games(limits: tuple[float, float, float]) -> list[Measure]:
    return [
        *(Fault(table, "date", "appearances and their games differ in date",
                c("date") != c("game_date"), limits)
          for table in ("appearances", "games")),
        Fault("appearances", "competition_id", "appearances and their games differ in competition",
              (c("competition_id") != c("filed_under")) & (c("competition_id") != c("league")), limits),
    ]


# Where a player has either of two counts in a game, they are equal under one time in ten.
_COPIES = [
    Rate("appearances", f"{one}, {other}", "two counts agree too often, as if one were a copy of the other",
         c(one) == c(other), (0, 0.15), among=(c(one) > 0) | (c(other) > 0))
    for one, other in combinations(("goals", "assists", "yellow_cards", "red_cards"), 2)
]

_CLUB, _SAME_PLAYER = c("player_club_id"), c("player_id").shift() == c("player_id").shift(-1)
_APPEARANCES = [
    *_as_their_games((0, 0.01, 0.05)),
    *_COPIES,
    Fault("games", "game_id", "appearances belong to unknown games", c("game_date").is_null(), _GAPS),
    Fault("players", "player_id", "appearances belong to unknown players", ~c("is_known"), _GAPS),
    Fault("appearances", "player_club_id", f"players appear for neither side in games' {_CLUBS}",
          (c("home_club_id") != _CLUB) & (c("away_club_id") != _CLUB), (0, 0.01, 0.03)),
    Fault("appearances", "player_club_id, player_id", "players change club for one game",
          (_CLUB.shift() != _CLUB) & (_CLUB.shift(-1) != _CLUB), (0.005, 0.01, 0.03), among=_SAME_PLAYER),
    Fault("game_events", "player_in_id", "substitutes play the whole of appearances' minutes_played",
          c("minutes_played") >= 90, _SLIPS, among=c("came_on")),
    Fault("appearances", "yellow_cards", "players have over two yellow cards in a game",
          c("yellow_cards") > 2, among=c("yellow_cards") > 0),
    Fault("appearances", "red_cards", "players have over one red card in a game",
          c("red_cards") > 1, among=c("red_cards") > 0),
]

_AGE = (c("date") - c("date_of_birth")).dt.total_days() / 365.25
_KEEPER, _HEIGHT = c("position") == "Goalkeeper", c("height_in_cm")
_COMPATRIOTS = c("compatriots")
_MAJORITY = _COMPATRIOTS > 0.5
_LEAGUES_FILLED = c("league").filter(_MAJORITY).n_unique().over("season", "country")
_PROFILES = [
    Fault("players", "date_of_birth", "birth dates are blank", c("date_of_birth").is_null()),
    Fault("players", "date_of_birth", "regulars are under 15 or over 45", ~_AGE.is_between(15, 45)),
    Fault("players", "date_of_birth", "regulars share one birth date",
          pl.len().over(*_SEASON, "date_of_birth") > (pl.len().over(_SEASON) / 100).clip(5),
          among=c("date_of_birth").is_not_null()),
    Rate("players", "date_of_birth", "the share of regulars under 25 is implausible",
         _AGE < 25, (0.2, 0.7), 1.3),
    Rate("players", "date_of_birth", "too many regulars are under 18", _AGE < 18, (0, 0.04)),
    Rate("players", "date_of_birth", "too many regulars are over 36", _AGE > 36, (0, 0.04)),
    Fault("players", CITIZENSHIP, "citizenships are blank or unknown", c("confederation").is_null(), _BLANKS),
    Fault("players", CITIZENSHIP, "one citizenship fills the league, or most of several leagues",
          (_COMPATRIOTS > 0.95) | (_MAJORITY & (_LEAGUES_FILLED > 1))),
    Rate("players", CITIZENSHIP, "the share of non-UEFA regulars is implausible",
         c("confederation") != "UEFA", (0.03, 0.7), 2),
    # Shuffling citizenships is also how a user tests that no model sees them, so this only warns.
    Rate("players", CITIZENSHIP, "no citizenship is common in the league",
         _COMPATRIOTS.max().over(_SEASON), (0.14, 1), stops=False),
    Fault("players", "position", "positions are blank or unknown", _not_in("position", POSITIONS), _SLIPS),
    Fault("players", "sub_position", "sub-positions are blank or unknown",
          _not_in("sub_position", ALL_SUB_POSITIONS), _SLIPS),
    Fault("players", "position, sub_position", "sub-positions belong to another position",
          c("sub_position").replace_strict(POSITION_OF, default=None) != c("position")),
    Rate("players", "position", "the share of goalkeepers is implausible", _KEEPER, (0.04, 0.14)),
    Rate("players", "sub_position", "the share of centre-backs among defenders is implausible",
         c("sub_position") == "Centre-Back", (0.3, 0.7), among=c("position") == "Defender"),
    Rate("players", "position", "attackers' share of the goals is implausible",
         c("goals") * (c("position") == "Attack"), (0.42, 0.8), among=c("goals")),
    Fault("players", "foot", "feet are blank or unknown", _not_in("foot", FEET), _BLANKS),
    Rate("players", "foot", "the share of left-footers is implausible", c("foot") == "left", (0.14, 0.36)),
    Rate("players", "foot, sub_position", "too many full-backs play on their weaker side",
         (c("foot") == "left") != (c("sub_position") == "Left-Back"), (0, 0.15), stops=False,
         among=c("sub_position").is_in(["Left-Back", "Right-Back"])),
    Fault("players", "height_in_cm", "heights are blank or impossible",
          ~_HEIGHT.is_between(*HEIGHTS_CM).fill_null(False), _BLANKS),
    Rate("players", "height_in_cm", "the share of regulars over 182 cm is implausible",
         _HEIGHT > 182, (0.3, 0.7)),
    Rate("players", "height_in_cm, position", "too many goalkeepers are short",
         _HEIGHT < 181, (0, 0.08), stops=False, among=_KEEPER),
]

# A player who retires falls to nothing.
_RATIO = pl.when(c(_VALUE) > 0, c("previous") > 0).then(c(_VALUE) / c("previous"))
_CHANGE = pl.when(c("days_since") < 240).then(_RATIO)
_YEARLY = c("days_since").is_between(240, 450)  # where a release has one round a season
_ROUND = (*_SEASON, c("date").dt.month())
_VALUATIONS = [
    Fault("player_valuations", _VALUE, "values are under €10,000 or over €400M",
          ~c(_VALUE).is_between(10_000, 400_000_000), (0, 0.03, 0.08)),
    Fault("player_valuations", _VALUE, "values are over five times the last, or under a fifth of it",
          ~_CHANGE.is_between(0.2, 5), (0.05, 0.08, 0.15)),
    Fault("player_valuations", _VALUE, "much of a round of values moves by half, as if in another unit",
          pl.max_horizontal((_CHANGE > 1.5).mean().over(_ROUND), (_CHANGE < 0.67).mean().over(_ROUND)) > 0.4,
          among=c("in_full_round") & (_CHANGE.count().over(_ROUND) >= 30)),
    Rate("player_valuations", _VALUE, "too many values double or halve in a year",
         ~_RATIO.is_between(0.5, 2), (0, 0.35), among=_YEARLY & (_YEARLY.mean().over(_SEASON) > 0.5)),
    Fault("player_valuations", _VALUE, "values pile up at the highest, as if capped",
          c(_VALUE) == c(_VALUE).max().over(_SEASON), (0.04, 0.04, 0.08), among=pl.len().over(_SEASON) > 200),
    Rate("player_valuations", _VALUE, "too many values are under €100,000", c(_VALUE) < 100_000, (0, 0.4)),
    Rate("player_valuations", _VALUE, "too many values are over €100M", c(_VALUE) > 100_000_000, (0, 0.25)),
    Rate("player_valuations", "date", "too many players are valued twice in a week",
         c("days_since") < 7, (0, 0.04)),
    Rate("player_valuations", _VALUE, "too many values never change", _CHANGE == 1, (0, 0.75)),
]

_GAMES_A_CLUB = (2 * pl.len() / c("home_club_id").append(c("away_club_id")).n_unique()).over(_SEASON)
_SPAN = (c("date").max() - c("date").min()).dt.total_days().over(_SEASON)
_ROUND_MONTHS = (3, 6, 10, 12)  # in which most players are valued
_EARLY_DAYS = pl.when(c("date").dt.day() <= 12).then("date")
_NO_LINE_UP = pl.when(_PLAYED).then(c("listed").is_null())
_BORN = c("date_of_birth").dt
_IS_LEAGUE = c("type").eq_missing("domestic_league")

MEASURES: dict[str, Sequence[Measure]] = {
    "games": _GAMES,
    "games_by_label": _LABELS,
    "fixtures": [
        Fault("games", "date", "clubs play twice in two days", c("rest") < 2),
        Fault("appearances", "player_club_id", "a club has lost most of its line-ups",
              _NO_LINE_UP & (_NO_LINE_UP.mean().over("season", "club_id") > 0.5), (0, 0, 0)),
    ],
    "european_fixtures": [
        Fault("appearances", "game_id", "European games have no line-up",
              c("listed").is_null(), (0, 0.2, 0.5)),
    ],
    "competitions": [
        Fault("games", "competition_id", "games are filed under a league that is not their clubs'",
              c("settled_under") != c("league"), (0, 0, 0.02)),
        Fault("competitions", "type", "a league is not typed domestic_league",
              ~_IS_LEAGUE & (_GAMES_A_CLUB > 16)),
        Fault("competitions", "type", "a cup is typed domestic_league",
              _IS_LEAGUE & (_GAMES_A_CLUB < 4) & (_SPAN > 90)),
    ],
    "appearances": _APPEARANCES,
    "other_appearances": [
        *_as_their_games(_GAPS),  # one game is a large share of a league's few
        *_COPIES,
        Rate("appearances", "minutes_played", "minutes in cups are implausible",
             c("minutes_played"), (45, 95)),
        Rate("appearances", "goals", "goals in cups are implausible", c("goals"), (0.03, 0.25)),
        Rate("appearances", "assists", "assists in cups are implausible", c("assists"), (0.015, 0.2)),
    ],
    "profiles": _PROFILES,
    "everyone": [
        # Footballers are more often born early in the year.
        Rate("players", "date_of_birth", "births fall late in the year, as if day and month were swapped",
             _BORN.month() > _BORN.day(), (0, 0.525),
             among=(_BORN.day() <= 12) & (_BORN.day() != _BORN.month())),
    ],
    "regulars": [
        Fault("player_valuations", "player_id, date", "regulars go unvalued all season",
              ~c("is_valued"), (0.1, 0.15, 0.3)),
        Fault("player_valuations", "date", "regulars have no valuation after January",
              c("valued_on") < pl.date(c("season") + 1, 2, 1), (0.5, 0.5, 1), among=c("is_due")),
    ],
    "valuations": [
        Fault("player_valuations", "player_id", "rows belong to no one in players", ~c("is_known"), _GAPS),
        Fault("player_valuations", "date", "days are the usual months' numbers, as if the two were swapped",
              (_EARLY_DAYS.dt.day().is_in(_ROUND_MONTHS).mean().over("season") > 0.75)
              & (_EARLY_DAYS.n_unique().over("season") > 20)),
    ],
    "league_valuations": _VALUATIONS,
    "moves": [
        Rate("transfers", "player_id", "players who change club in the line-ups have no transfers at all",
             ~c("has_transfers"), (0, 0.25), among=c("is_active")),
        Rate("transfers", "transfer_date, to_club_id", "changes of club in the line-ups have no transfer",
             ~c("is_recorded"), (0, 0.12), among=c("has_transfers")),
    ],
    "transfers": [
        Fault("transfers", "from_club_id", "players leave clubs that they never joined",
              (c("joined_on") > c("date")).fill_null(True), (0.1, 0.15, 0.3)),
    ],
}
# fmt: on
