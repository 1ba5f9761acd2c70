"""The tracker's allow-list: the only one that holds a player's earlier valuations."""

from fairvalue_assets.contract import column, optional
from fairvalue_assets.features.guard import FeatureTable


class EarlierValues(FeatureTable):
    """All in logs, and of valuations above zero."""

    last_valuation_log: float = column("The log of his last valuation in euros.")
    last_valuation_change: float = optional("Its change on the one before, in logs.")
    last_four_valuation_changes: float = optional("The sum of the last four changes.")
    valuation_trend: float = optional("The mean of his changes, with a half-life of one and a half.")
    usual_valuation_change: float = optional("The mean size of his changes, with a half-life of two.")
    below_peak_valuation: float = column("His highest valuation so far over his last, in logs.", ge=0)
    valuations: int = column("How many he has had.", ge=1)
    days_since_valuation: int = column("Days since the last.", ge=0)
    days_since_valuation_change: int = column("Days since the last that differed from the one before.", ge=0)
    valuation_over_club: float = optional("His last valuation against his club's lasting rating, in logs.")
    valuation_over_play: float = optional("The same against his rated minutes and output since.")
    valuation_over_record: float = optional("The same against those with a 400-day half-life.")


class TrackerFeatures(EarlierValues):
    """`Since` is since his last valuation. His club is the last that he played for."""

    age: float = column("In years, on the day.")
    position: str = optional("As of the last scrape.")
    league: str = optional("That of his club's last league game.")
    time_of_year: float = column("The day's place in the year, from 0 on 1 January.", ge=0, lt=1)
    on_the_day: bool = column("Whether the row is as of that valuation's own day.")
    between_rounds: bool = column("Whether it is, in a month when whole leagues are seldom revalued.")
    days_left_out: int = optional("Days from his last club game to his club's last.", ge=0)
    days_since_debut: int = optional("Days since his first in the release.", ge=0)
    club_games_since: float = column("His club's league games since his last valuation.")
    share_since: float = optional("His league minutes since then, as a share of his club's.")
    share_change: float = optional("That, less the same between his last two valuations.")
    experience_gain: float = column("His club minutes since then, against all his earlier ones.")
    recent_share: float = optional("His minutes as a share of his club's, with a 45-day half-life.")
    recent_output: float = column("Goals and assists, with a 45-day half-life.")
    recent_goals_per90: float = column("Goals per 90 minutes, with a 45-day half-life.")
    recent_start_share: float = optional("The share of his games that he started, with a 45-day half-life.")
    result_surprise: float = column("His side's margins less those expected, with a 400-day half-life.")
    rated_minutes: float = column(
        "The log of his 90s weighted by his side's rating, with a 400-day half-life."
    )
    rated_output: float = column("The same of his goals and assists.")
    rated_minutes_gain: float = column("Those 90s now, over what they were at his last valuation.")
    promise_gain: float = column("The same in logs, where a game counts for more the younger he played it.")
    club_points: float = optional("His club's league points a game, with a half-life of 15 games.")
    club_rating: float = optional("His club's strength in goals a game.")
    league_level: float = optional("Its league's part of that.")
    club_home_crowd: float = optional("The mean log of its home crowds.")
    club_rating_change: float = optional("Its rating's change since his last valuation.")
    side_rating_change: float = optional("Its rating, less that of his side in his last game before then.")

    @classmethod
    def earlier_values(cls) -> list[str]:
        return EarlierValues.features()
