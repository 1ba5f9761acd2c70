"""The tracker's allow-list: the only one that holds a player's earlier valuations."""

from fairvalue_assets.features.guard import FeatureTable
from fairvalue_assets.store.contract import column, optional


class EarlierValues(FeatureTable):
    """All in logs, and of valuations above zero."""

    last_valuation_log: float = column("The log of his last valuation in euros.")
    last_valuation_change: float = optional("Its change on the one before, in logs.")
    valuation_change_before: float = optional("That one's own change.")
    last_four_valuation_changes: float = optional("The sum of the last four changes.")
    usual_valuation_change: float = optional("The mean size of his changes, with a half-life of two.")
    below_peak_valuation: float = column("His highest valuation so far over his last, in logs.", ge=0)
    valuations: int = column("How many he has had.", ge=1)
    days_since_valuation: int = column("Days since the last.", ge=0)
    valuation_over_club: float = optional("His last valuation against his club's lasting rating, in logs.")
    valuation_over_play: float = optional("The same against his rated minutes and output since.")
    valuation_over_record: float = optional("The same against those with a 400-day half-life.")


class TrackerFeatures(EarlierValues):
    """`Since` is since his last valuation. His club is the last that he played for."""

    age: float = column("In years, on the day.")
    time_of_year: float = column("The day's place in the year, from 0 on 1 January.", ge=0, lt=1)
    on_the_day: bool = column("Whether the row is as of that valuation's own day.")
    days_since_last_match: int = optional("Days since his last club game.", ge=0)
    days_since_debut: int = optional("Days since his first in the release.", ge=0)
    minutes_since: float = column("Club minutes since his last valuation.")
    surprise_since: float = column("His side's margins in them, less those that the ratings expected.")
    club_games_since: float = column("His club's league games since then.")
    games_missed_since: float = column("Those, less his league minutes over 90.")
    share_since: float = optional("His league minutes since then, as a share of his club's.")
    share_before: float = optional("The same between his last two valuations.")
    share_change: float = optional("The first less the second.")
    output_change: float = column("Goals and assists per 90 minutes since then, less those of his career.")
    earlier_minutes: float = column("His club minutes in the release, up to his last valuation.")
    experience_gain: float = column("His minutes since, against those.")
    recent_share: float = optional("His minutes as a share of his club's, with a 45-day half-life.")
    recent_output: float = column("Goals and assists, with a 45-day half-life.")
    rated_minutes_gain: float = column(
        "Rated minutes with a 400-day half-life: now, over at his last valuation."
    )
    rated_output_gain: float = column("The same of his rated goals and assists.")
    club_rating: float = optional("His club's strength in goals a game.")
    league_level: float = optional("Its league's part of that.")
    squad_pedigree: float = optional("Of its players: the best lasting rating that each has played under.")
    club_home_crowd: float = optional("The mean log of its home crowds.")
    club_rating_change: float = optional("Its rating's change since his last valuation.")
    side_rating_change: float = optional("Its rating, less that of his side in his last game before then.")

    @classmethod
    def earlier_values(cls) -> list[str]:
        return EarlierValues.features()
