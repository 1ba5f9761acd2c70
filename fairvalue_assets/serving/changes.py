"""Changing a player's inputs: what depends on them follows, and an impossible record is refused."""

from math import ceil

import numpy as np

from fairvalue_assets.errors import UserError
from fairvalue_assets.population.football import WINDOW, YEAR
from fairvalue_assets.serving.profiles import MOST_GAMES, TOTALS, Given, Inputs
from fairvalue_assets.serving.words import label_of
from fairvalue_assets.sources.vocabulary import POSITION_OF, SUB_POSITIONS

# In minutes. The bounds are on a player's average, and every real record that was measured is inside them.
_MATCH = 90
_SHORTEST_START, _USUAL_START = 45, 85
_LONGEST_AS_SUBSTITUTE, _USUAL_AS_SUBSTITUTE = 60, 20
_EXTRA_TIME_A_GAME, _MOST_EXTRA_TIME = 30, 180
_FULL_YEAR = 4500
_DAYS_A_GAME = 3
_RATE_ROUNDING = 0.011  # two rates that were typed to two decimals may add up to this far from their sum
_PLAYING_TIME = {"minutes", "appearances", "minutes_per_appearance", "starts", "start_share"}


def apply_changes(before: Given, given: Given) -> Inputs:
    """Return a player's inputs with the given ones changed. The rest stay, unless they no longer fit."""
    for total, rate in TOTALS.items():
        if total in given and rate in given:
            raise UserError(f"Give {total} or {label_of(rate).lower()}, not both.")
    given = with_position(given)
    now = {**before, **given}
    now |= _sub_position(now, before, given)
    now |= _playing_time(now, before, given)
    now |= _recent_playing_time(now, before, given)
    now |= _goal_rates(now, given)
    for total in TOTALS:
        now.pop(total, None)
    return now


def with_position(given: Given) -> Given:
    """Return what was given, with the position that its sub-position implies, if it has one."""
    role = given.get("sub_position")
    if not role:
        return given
    position = POSITION_OF[role]
    if given.get("position") not in (None, position):
        raise UserError(f"The position of a {role} is {position}.")
    return {**given, "position": position}


def _sub_position(now: Inputs, before: Given, given: Given) -> Inputs:
    """Return the central sub-position of a new position, unless one was given."""
    if "sub_position" in given or now["position"] == before["position"]:
        return {}
    central = (role for role in SUB_POSITIONS.get(now["position"], ()) if role.startswith(("Cent", "Goal")))
    return {"sub_position": next(central, None)}


def _playing_time(now: Inputs, before: Given, given: Given) -> Inputs:
    """Return minutes, appearances and starts that fit. Those not given move only if they must."""
    if not _PLAYING_TIME & given.keys():
        return {}
    minutes, minutes_a_game = now["minutes"], given.get("minutes_per_appearance")
    games = _appearances(now, before, given)
    starts = _starts_in(games, now, given)
    if "minutes" not in given:
        if minutes_a_game:
            minutes = max(games, round(minutes_a_game * games))
        elif not _fits(minutes, games, starts):
            minutes = max(games, round(_USUAL_START * starts + _USUAL_AS_SUBSTITUTE * (games - starts)))
    starts_given = "starts" in given or "start_share" in given
    if not starts_given and not _fits(minutes, games, starts):
        usual_starts = (minutes - _USUAL_AS_SUBSTITUTE * games) / (_USUAL_START - _USUAL_AS_SUBSTITUTE)
        starts = min(games, max(0, round(usual_starts)))

    both_given = "minutes" in given and "appearances" in given
    if minutes_a_game and both_given and abs(minutes_a_game - minutes / games) > 0.5:
        raise UserError(
            f"Minutes per appearance are minutes over appearances, here {minutes / games:.1f}. "
            "Leave them out."
        )
    if not _fits(minutes, games, starts):
        among = f" in {games} appearances" if "appearances" in given or minutes_a_game else ""
        raise UserError(
            f"{starts:.0f} starts{among} do not fit {minutes} minutes. A start is an appearance, and "
            f"averages {_SHORTEST_START} to {_MATCH} minutes; "
            f"a substitute averages 1 to {_LONGEST_AS_SUBSTITUTE}."
        )
    share_is_unchanged = starts == now["start_share"] * games  # dividing again would move its last digit
    return {
        "minutes": minutes,
        "appearances": games,
        "minutes_per_appearance": minutes / games,
        "start_share": now["start_share"] if share_is_unchanged else starts / games,
    }


def _appearances(now: Inputs, before: Given, given: Given) -> int:
    """Return his appearances: as given or as they were, or else the count that best fits his new minutes."""
    minutes, games = now["minutes"], now["appearances"]
    if "appearances" in given:
        return games
    if "minutes" not in given:
        return max(games, given.get("starts", 0))
    if minutes_a_game := given.get("minutes_per_appearance"):
        return max(1, round(minutes / minutes_a_game))
    if _fits(minutes, games, _starts_in(games, now, given)):
        return games
    at_his_usual_length = minutes / before["minutes_per_appearance"]
    counts = np.arange(1, MOST_GAMES + 1)
    nearest_first = counts[abs(counts - at_his_usual_length).argsort(kind="stable")].tolist()
    fitting = (count for count in nearest_first if _fits(minutes, count, _starts_in(count, now, given)))
    return next(fitting, nearest_first[0])


def _starts_in(games: int, now: Inputs, given: Given) -> float:
    return float(given.get("starts", now["start_share"] * games))


def _fits(minutes: int, games: int, starts: float) -> bool:
    """Return whether a player could have so many minutes from so many games and starts."""
    extra_time = min(_MOST_EXTRA_TIME, _EXTRA_TIME_A_GAME * starts)
    least = max(games, round(_SHORTEST_START * starts))
    most = round(_MATCH * starts + _LONGEST_AS_SUBSTITUTE * (games - starts) + extra_time)
    return starts <= games and least <= minutes <= most


def _recent_playing_time(now: Inputs, before: Given, given: Given) -> Inputs:
    """Return the last year's minutes and the days since his last match, such that his games fit before it."""
    if not (_PLAYING_TIME | {"minutes_last_365", "days_since_last_match"}) & given.keys():
        return {}
    minutes, games, idle_days = now["minutes"], now["appearances"], now["days_since_last_match"]
    recent_minutes = given.get("minutes_last_365")
    most_idle_days = WINDOW.days - 1 - _DAYS_A_GAME * (games - 1)
    if "days_since_last_match" not in given:
        if recent_minutes:
            recent_games = ceil(recent_minutes / _MATCH)
            most_idle_days = min(most_idle_days, YEAR.days - 1 - _DAYS_A_GAME * (recent_games - 1))
        if recent_minutes == 0:
            idle_days = max(idle_days, YEAR.days)
        else:
            idle_days = max(0, min(idle_days, most_idle_days))

    played_this_year = idle_days < YEAR.days
    room_in_first_year = _most_minutes_in(WINDOW.days - max(idle_days, YEAR.days))
    least_recent = max(minutes - room_in_first_year, 1 if played_this_year else 0)
    most_recent = min(minutes, _most_minutes_in(YEAR.days - idle_days))
    if recent_minutes is None:
        in_proportion = before["minutes_last_365"] * minutes // before["minutes"]
        one_game = ceil(minutes / games)
        usual = min(in_proportion or one_game, max(_FULL_YEAR, before["minutes_last_365"]))
        recent_minutes = min(max(usual, least_recent), most_recent)

    if recent_minutes > minutes:
        raise UserError(f"Minutes in the last year are part of minutes, so at most {minutes}.")
    if played_this_year != (recent_minutes != 0):
        raise UserError(
            "Minutes in the last year are zero when days since last match are 365 or more, and only then."
        )
    if idle_days > most_idle_days:
        raise UserError(f"{games} appearances do not fit two years whose last {idle_days} days had none.")
    if not least_recent <= recent_minutes <= most_recent:
        raise UserError(
            f"{minutes} minutes, {recent_minutes} of them in the last 365 days and none in the last "
            f"{idle_days}, do not fit a game every {_DAYS_A_GAME} days."
        )
    return {"minutes_last_365": recent_minutes, "days_since_last_match": idle_days}


def _most_minutes_in(days: int) -> int:
    games = max(0, ceil(days / _DAYS_A_GAME))
    return _MATCH * games + min(_MOST_EXTRA_TIME, _EXTRA_TIME_A_GAME * games)


def _goal_rates(now: Inputs, given: Given) -> Inputs:
    """Return goals, assists and their sum per 90 minutes, from totals where those were given."""
    rates = {}
    for total in ("goals", "assists"):
        rate = TOTALS[total]
        rates[rate] = given[total] / (now["minutes"] / 90) if total in given else now[rate]
    both = sum(rates.values())
    if abs(given.get("goal_contributions_per90", both) - both) > _RATE_ROUNDING:
        raise UserError(
            f"Goals and assists per 90 are the two rates together, here {both:.2f}. Change those."
        )
    return rates | {"goal_contributions_per90": both}
