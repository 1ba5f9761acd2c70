"""What a reader must know before trusting a player's three figures, or why one is missing."""

from collections.abc import Iterator, Mapping
from typing import Any

from fairvalue_assets.serving.answers import CurrentEstimate
from fairvalue_assets.serving.directory import PlayerDirectory
from fairvalue_assets.serving.squads import NOT_BUILT


def why_not_both_dates(directory: PlayerDirectory, player: Mapping[str, Any]) -> str | None:
    """Return why he is not estimated both at his valuation and at the snapshot, if he is not."""
    if directory.results.optional("current_estimates") is None:
        return NOT_BUILT
    if player["excluded_at"]:
        return f"He is outside the study's population: {player['left_out_because']}."
    if player["league_today"] is None:
        return (
            f"On {directory.snapshot} the data do not show him playing enough in a league that they cover. "
            f"So there is no guess at his next value, and his record is as of {player['valuation_date']}."
        )
    return None


def caveats_of_today(player: Mapping[str, Any], today: CurrentEstimate) -> Iterator[str]:
    """Yield the caveats of a player who is estimated as of the snapshot."""
    if player["is_long_absent"]:
        club = today.club or "his last club"
        yield (
            f"No game of his is on record since {today.last_played_on}. He may be injured, out of the side, "
            f"or at a club that the data miss; he is still counted as a player of {club}."
        )
    if player["reason"] == "a market value of zero" and today.last_value_eur:
        yield "The market value given is his last above zero, and the guess at his next starts from it."
    if today.last_value_eur is None:
        yield "He has never been valued, and a guess at his next value starts from his last."
    elif today.tracker_eur is None:
        yield "A guess at his next value needs the tracker, and these results have none."
