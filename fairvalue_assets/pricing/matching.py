"""Finding each FBref row's player in Transfermarkt, with which it shares no id.

Squads are paired with clubs first, by the players that they plainly share. A row is then compared only
with those who played for that club in that season, under rules that run from strong to weak.
"""

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.population.names import folded
from fairvalue_assets.pricing.statistics import LEAGUES, SEASON

_SQUAD = [SEASON, "league", "squad"]
_CANDIDATE = [SEASON, "club_id", "player_id"]
_SAME_NAME, _LIKE_NAME = 85, 60  # RapidFuzz scores, out of 100
_TELLING_MINUTES = 270  # below this, team-mates often have the same minutes by chance
OTHER_SEASON = "unmatched: the season's minutes disagree"
REGULAR_MINUTES = 900
# Of the regulars found, nearly all agree on minutes in the right season, and about one in eight in another.
_FEWEST_JUDGED, _LEAST_IN_SQUAD, _LEAST_IN_LEAGUE = 5, 0.5, 0.75

_same_name, _like_name = pl.col("name_score") >= _SAME_NAME, pl.col("name_score") >= _LIKE_NAME
_same_birth_year = pl.col("born") == pl.col("birth_year")
# The sources count stoppage time differently, by up to a minute or so a match.
_tolerance = 10 + pl.col("matches") + 0.02 * pl.col("minutes")
_same_minutes = (pl.col("minutes") - pl.col("played")).abs() <= _tolerance
_same_record = (
    _same_minutes & (pl.col("matches") == pl.col("games")) & (pl.col("minutes") >= _TELLING_MINUTES)
)
RULES = {
    "name, birth year and minutes": _same_name & _same_birth_year & _same_minutes,
    "similar name, birth year and minutes": _like_name & _same_birth_year & _same_minutes,
    "name and minutes": _same_name & _same_minutes,
    "name and birth year": _same_name & _same_birth_year,
    "birth year, matches and minutes": _same_birth_year & _same_record,
}
_SURE_METHODS = ["override", "name, birth year and minutes", "similar name, birth year and minutes"]


def league_appearances(appearances: pl.DataFrame, games: pl.DataFrame) -> pl.DataFrame:
    """Return the games and minutes of each player, club and season in the five leagues."""
    names = {code: name for name, code in LEAGUES.items()}
    seasons = games.filter(pl.col("competition_id").is_in(list(names))).select(
        "game_id", (pl.col("season") + 1).alias(SEASON), league=pl.col("competition_id").replace(names)
    )
    return (
        appearances.join(seasons, on="game_id")
        .group_by(SEASON, "league", "player_id", club_id="player_club_id")
        .agg(games=pl.len().cast(pl.Int64), played=pl.col("minutes_played").sum())
    )


def match_players(rows: pl.DataFrame, players: pl.DataFrame, played: pl.DataFrame) -> pl.DataFrame:
    """Return FBref's `rows`, each with its player and the rule that found him, or its nearest candidate."""
    _refuse_unknown_ids(rows, players)
    people = players.select("player_id", candidate="name", birth_year=pl.col("date_of_birth").dt.year())
    candidates = played.join(people, on="player_id").with_columns(
        their_name=folded(pl.col("candidate")).fill_null("")
    )
    rows = rows.with_columns(our_name=folded(pl.col("player")).fill_null(""))
    rows = rows.join(_clubs_of_squads(rows, candidates), on=_SQUAD, how="left")

    overridden = rows.filter("overridden").select("row_id", SEASON, "club_id", player_id="override_id")
    pairs = _without(_pairs(rows, candidates), overridden)
    found = [overridden.select("row_id", "player_id", method=pl.lit("override"))]
    namesakes = pl.Series(dtype=pl.Int64)
    for method, rule in RULES.items():
        fitting = pairs.filter(rule)
        alone = (pl.len().over("row_id") == 1) & (pl.len().over(_CANDIDATE) == 1)
        # What a strong rule cannot tell apart, a weaker one must not settle by accident.
        namesakes = pl.concat([namesakes, fitting.filter(~alone)["row_id"]])
        certain = fitting.filter(~pl.col("row_id").is_in(namesakes.implode()))
        found.append(certain.select("row_id", "player_id", method=pl.lit(method)))
        pairs = _without(pairs, certain)

    matched = rows.join(pl.concat(found), on="row_id", how="left")
    return _with_reasons(_without_other_seasons(matched), pairs, people, namesakes)


def _refuse_unknown_ids(rows: pl.DataFrame, players: pl.DataFrame) -> None:
    unknown = rows.drop_nulls("override_id").join(
        players, left_on="override_id", right_on="player_id", how="anti"
    )
    if unknown.height:
        player, player_id = unknown.select("player", "override_id").row(0)
        raise UserError(f"The overrides file gives {player} the id {player_id}, which is not in the release.")


def _clubs_of_squads(rows: pl.DataFrame, candidates: pl.DataFrame) -> pl.DataFrame:
    """Return each squad's club: the one with most of the minutes of the players whose names match exactly."""
    votes = (
        rows.join(
            candidates, left_on=[SEASON, "league", "our_name"], right_on=[SEASON, "league", "their_name"]
        )
        .group_by(*_SQUAD, "club_id")
        .agg(votes=pl.min_horizontal("minutes", "played").sum())
    )
    count = pl.col("votes")
    most_of_squad = 2 * count > count.sum().over(_SQUAD)
    most_of_club = 2 * count > count.sum().over(SEASON, "club_id")
    return votes.filter(most_of_squad, most_of_club).drop("votes")


def _pairs(rows: pl.DataFrame, candidates: pl.DataFrame) -> pl.DataFrame:
    """Return each row beside each candidate of its club and season, with their `name_score`."""
    from rapidfuzz import fuzz, process

    ours = rows.select("row_id", SEASON, "club_id", "our_name", "born", "matches", "minutes")
    pairs = ours.join(candidates, on=[SEASON, "club_id"])
    exact = pl.col("our_name") == pl.col("their_name")
    # Scoring is slow, so a row with a plain match keeps only the candidates that a rule could accept.
    has_plain_match = (exact & _same_minutes).any().over("row_id")
    pairs = pairs.filter(exact | _same_birth_year | _same_minutes | ~has_plain_match)
    scores = process.cpdist(
        pairs["our_name"].to_list(), pairs["their_name"].to_list(), scorer=fuzz.token_set_ratio
    )
    return pairs.with_columns(name_score=pl.Series(scores).round().cast(pl.Int64))


def _without(pairs: pl.DataFrame, taken: pl.DataFrame) -> pl.DataFrame:
    """Return the pairs whose row and candidate are both still free."""
    return pairs.join(taken, on="row_id", how="anti").join(taken, on=_CANDIDATE, how="anti")


def _without_other_seasons(matched: pl.DataFrame) -> pl.DataFrame:
    """Return the matches, undone in any squad or league whose minutes suggest another season.

    Names and birth years fit any season that a player spent at the club, so only minutes can tell.
    """
    judged = (pl.col("minutes") >= REGULAR_MINUTES) & pl.col("method").is_in(list(RULES))
    agrees = judged & (pl.col("method") != "name and birth year")

    def fails(group: list[str], least: float) -> pl.Expr:
        return ((judged.sum() >= _FEWEST_JUDGED) & (agrees.sum() < least * judged.sum())).over(group)

    wrong = fails(_SQUAD, _LEAST_IN_SQUAD) | fails([SEASON, "league"], _LEAST_IN_LEAGUE)
    return matched.with_columns(
        player_id=pl.when(~wrong).then("player_id"),
        method=pl.when(wrong).then(pl.lit(OTHER_SEASON)).otherwise("method"),
    )


def _with_reasons(
    matched: pl.DataFrame, left: pl.DataFrame, people: pl.DataFrame, namesakes: pl.Series
) -> pl.DataFrame:
    """Return the rows, with why any has no player, and whether it is `doubtful`."""
    nearest = (
        left.sort("name_score", "player_id", descending=[True, False])
        .unique("row_id", keep="first")
        .select("row_id", nearest_id="player_id")
    )
    method = (
        pl.when(pl.col("method").is_not_null())
        .then("method")
        .when(pl.col("club_id").is_null())
        .then(pl.lit("unmatched: club not in the release"))
        .when(pl.col("row_id").is_in(namesakes.implode()))
        .then(pl.lit("unmatched: namesakes"))
        .otherwise(pl.lit("unmatched: no candidate fits"))
    )
    return (
        matched.join(nearest, on="row_id", how="left")
        .with_columns(method=method, candidate_id=pl.coalesce("player_id", "nearest_id"))
        .join(people, left_on="candidate_id", right_on="player_id", how="left")
        .select(
            SEASON,
            "player",
            "squad",
            "player_id",
            "method",
            doubtful=~pl.col("method").is_in(_SURE_METHODS),
            candidate="candidate",
            candidate_id="candidate_id",
            born="born",
            minutes="minutes",
            club_id="club_id",
            row_id="row_id",
        )
    )
