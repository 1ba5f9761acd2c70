"""The enriched model's allow-list, one class for each family of features, and its other tables."""

from datetime import date
from typing import Any

from fairvalue_assets.contract import Table, column, optional
from fairvalue_assets.features.career import HALF_LIVES
from fairvalue_assets.features.guard import FeatureTable
from fairvalue_assets.population.schemas import PopulationSchema


def _at_each_half_life(family: str, **descriptions: str) -> Any:
    """Return a contract with one column for each of these features and each half-life."""
    columns = {
        f"{name}_{days}d": optional(f"{description} A game's weight halves every {days} days.")
        for name, description in descriptions.items()
        for days in HALF_LIVES
    }
    namespace = {**columns, "__annotations__": dict.fromkeys(columns, float), "__module__": __name__}
    return type(family, (FeatureTable,), namespace)


class ClubStanding(FeatureTable):
    club_rating: float = optional("His club's strength in goals a game, from league and European results.")
    league_level: float = optional("The part of that rating which the club's league has earned in Europe.")
    club_lasting_rating: float = optional("The club's mean rating, with a half-life of 100 games.")
    club_momentum: float = column("Its recent league margins, less those that the ratings expected.")
    club_goals_for: float = optional("Its league goals a game, with a 180-day half-life.")
    club_goals_against: float = optional("Goals conceded a league game, with a 180-day half-life.")
    club_home_crowd: float = optional("The mean log of its home crowds, with a half-life of 30 games.")
    club_away_crowd: float = optional("The same of the crowds that it draws away.")
    club_league_games: float = column("Its top-flight games, with a 900-day half-life: few if promoted.")
    club_league_games_recent: float = column("Its top-flight games, with a 365-day half-life.")
    club_european_games_recent: float = column("Its European games, with a 180-day half-life.")
    club_european_games: float = column("Its European games, with a 900-day half-life.")
    club_champions_league_games: float = column("Its Champions League games, with a 900-day half-life.")


class Squad(FeatureTable):
    """Means over those who played for his club, by minutes, with a half-life of 25 games."""

    squad_pedigree: float = optional(
        "Of his club's players: the best lasting rating that each has played under."
    )
    squad_recruitment: float = optional("The lasting rating of the clubs that they came from.")
    squad_age: float = optional("Their mean age.")
    squad_youth: float = optional("The share of minutes that goes to those under 23.")


RecentForm = _at_each_half_life(
    "RecentForm",
    minutes="Club minutes.",
    available_share="League minutes, as a share of those that his club has played.",
    start_share="Share of appearances that he started.",
    goals_per90="Goals per 90 minutes, shrunk towards none.",
    assists_per90="Assists per 90 minutes, shrunk towards none.",
    european_minutes="Minutes in international club games.",
)
Company = _at_each_half_life(
    "Company",
    side_rating="The mean rating of the sides that he played for.",
    rated_minutes="Minutes, counting for more in a stronger side.",
    rated_output="Goals and assists, counting for more in a stronger side.",
    goal_difference="His side's margin in the games that he played, weighted by his minutes.",
)


class OnPitch(FeatureTable):
    """With a 365-day half-life, and games weighted by his minutes."""

    opponent_rating: float = optional("The mean rating of his opponents.")
    played_league_level: float = optional("The mean level of the leagues that he played in.")
    result_surprise: float = column("His side's margin, less the one that the ratings expected.")
    goals_conceded_per90: float = optional("Goals that his side conceded.")
    clean_sheet_share: float = optional("Share of games in which it conceded none.")
    goal_involvement: float = column("His goals and assists over his side's goals.")
    full_game_share: float = column("Share of starts in which he played 90 minutes.")
    champions_league_minutes: float = column("Minutes in the Champions League.")
    european_output: float = column("Goals and assists in international club games.")
    substitute_appearances: float = column("Games in which he came on.")
    games_missed_in_spells: float = column("League games missed in runs of four or more.")
    games_missed_singly: float = column("League games missed in shorter runs.")


class Leagues(FeatureTable):
    """Shares of his club minutes, with a 900-day half-life."""

    premier_league_share: float = column("The share of his minutes that were in the Premier League.")
    la_liga_share: float = column("The share in La Liga.")
    serie_a_share: float = column("The share in Serie A.")
    bundesliga_share: float = column("The share in the Bundesliga.")
    ligue_1_share: float = column("The share in Ligue 1.")
    other_leagues_share: float = column("The share in every other league.")
    recent_premier_league_share: float = column("The share in the Premier League, with a 180-day half-life.")


class Career(FeatureTable):
    """As far back as the release's appearances go. Sums and means have a 1,500-day half-life."""

    debut_age: float = column("His age at his first appearance in the release.")
    career_years: float = column("Years since that appearance.")
    career_minutes: float = column("Club minutes.")
    career_european_minutes: float = column("Minutes in international club games.")
    career_rated_output: float = column("Goals and assists, counting for more in a stronger side.")
    career_side_rating: float = optional("The mean rating of the sides that he played for.")
    side_pedigree: float = optional("Their mean squad_pedigree, with a 700-day half-life.")
    side_crowd: float = optional("Their mean club_home_crowd, with a 700-day half-life.")
    side_away_crowd: float = optional("The same of their club_away_crowd.")
    early_promise: float = column(
        "Log games played, counting for more the younger he was and stronger his side."
    )
    early_output: float = column("The same of his goals and assists.")
    peak_rated_minutes: float = column("The most that his rated minutes have been, with a 270-day half-life.")
    peak_promise: float = column("The same of his games, counted as in early_promise and not in logs.")
    peak_minutes: float = column("The same of his plain minutes.")
    output_against_strong_sides: float = column(
        "Goals and assists against sides rated over 0.8, with a 700-day half-life."
    )
    minutes_before_last_move: float = optional(
        "His minutes as he last changed club, with a 270-day half-life."
    )
    crowd_before_last_move: float = optional("The club_home_crowd of the side that he then left.")
    first_side_crowd: float = optional("The club_home_crowd of the side in which he first appeared.")
    best_side_crowd: float = optional("The highest of any side that he played for.")
    rated_minutes_under_24: float = column("All his rated minutes before he turned 24.")
    best_side_rating: float = optional("The highest lasting rating of a side that he played for.")
    first_side_rating: float = optional("That of the side in which he first appeared.")
    previous_side_rating: float = optional("That of the last other club that he appeared for.")
    club_moves: float = column("Changes of club, as his appearances show them.")
    tenure_years: float = column("Years since he first appeared in this spell at his club.")
    arrival_month: float = column("When he first appeared in his last spell, from 0 for July.")
    arrival_share: float = optional("His 90s a league game, over that spell's first ten.")
    spell_share: float = optional("His 90s a league game, over the whole spell.")


class Calendar(FeatureTable):
    calendar_year: float = column("The date of the estimate, in years: prices drift.")
    time_of_year: float = column("Its place in the year, from 0 on 1 January.", ge=0, lt=1)


FAMILIES: dict[str, type[FeatureTable]] = {
    "club standing": ClubStanding,
    "squad": Squad,
    "recent form": RecentForm,
    "company": Company,
    "on the pitch": OnPitch,
    "leagues": Leagues,
    "career": Career,
    "calendar": Calendar,
}


class ClubRatingsSchema(Squad):
    club_id: int = column("The club.")
    date: date = column("The day of the game.")
    game_id: int = column("The game.")
    competition_id: str = column("Its competition.")
    in_league: bool = column("Whether that is a domestic league.")
    in_europe: bool = column("Whether it is an international club competition.")
    at_home: bool = column("Whether the club was the home side.")
    attendance: int = optional("Spectators.")
    goals_for: int = column("Includes shoot-out goals.")
    goals_against: int = column("Includes shoot-out goals.")
    rating: float = column("The club's strength after the game, in goals a game.")
    league_level: float = column("Its league's part of that.")
    opponent_rating: float = column("The other side's strength after the game.")
    surprise: float = column("The margin, less the one that the ratings expected.")
    lasting_rating: float = optional("As club_lasting_rating in enriched_features.")
    home_crowd: float = optional("As club_home_crowd there.")
    away_crowd: float = optional("As club_away_crowd there.")

    class Config:
        unique = ("club_id", "date", "game_id")


class EarlierRows(Table):
    snapshot: date = column("The earlier snapshot that the row belongs to.")

    class Config:
        unique = ("snapshot", "player_id")


class EarlierPopulationsSchema(EarlierRows, PopulationSchema):
    half_years_ago: int = column("From that snapshot to this one.", ge=1)

    class Config:
        unique = EarlierRows.Config.unique
