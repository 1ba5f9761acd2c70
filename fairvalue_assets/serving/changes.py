"""Changing a player's inputs: what depends on them follows, and a record that cannot be is refused."""

from math import ceil

import numpy as np

from fairvalue_assets.errors import UserError
from fairvalue_assets.population.football import WINDOW, YEAR
from fairvalue_assets.serving.profiles import MOST_GAMES, TOTALS, Given, Inputs
from fairvalue_assets.serving.words import label_of
from fairvalue_assets.sources.vocabulary import POSITION_OF, SUB_POSITIONS

# In minutes. The bounds are on a player's average, and every real record that was measured is inside them.
_SHORTEST_START, _MATCH, _LONGEST_CAMEO, _EXTRA_TIME = 45, 90, 60, 180
_USUAL_START, _USUAL_CAMEO, _FULL_YEAR = 85, 20, 4500
_DAYS_A_GAME = 3
_PLAYING_TIME = {"minutes", "appearances", "minutes_per_appearance", "starts", "start_share"}


def apply(before: Given, given: Given) -> Inputs:
    """What is not given stays as it was, unless it no longer fits."""
    for total, rate in TOTALS.items():
        if total in given and rate in given:
            raise UserError(f"Give {total} or {label_of(rate).lower()}, not both.")
    given = with_position(given)
    now = {**before, **given}
    for settle in (_role, _playing_time, _calendar, _output):
        now |= settle(now, before, given)
    for total in TOTALS:
        now.pop(total, None)
    return now


def with_position(given: Given) -> Given:
    """A sub-position settles the position."""
    if not (role := given.get("sub_position")):
        return given
    position = POSITION_OF[role]
    require(given.get("position") in (None, position), f"The position of a {role} is {position}.")
    return {**given, "position": position}


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise UserError(otherwise)


def _role(now: Inputs, before: Given, given: Given) -> Inputs:
    if "sub_position" in given or now["position"] == before["position"]:
        return {}
    central = (role for role in SUB_POSITIONS.get(now["position"], ()) if role.startswith(("Cent", "Goal")))
    return {"sub_position": next(central, None)}


def _playing_time(now: Inputs, before: Given, given: Given) -> Inputs:
    """Minutes, appearances and starts. Those that are not given move only if the three do not fit."""
    if not _PLAYING_TIME & given.keys():
        return {}
    minutes, games, each = now["minutes"], now["appearances"], given.get("minutes_per_appearance")

    def starts_in(games: int) -> float:
        return float(given.get("starts", now["start_share"] * games))

    if "appearances" not in given:
        if "minutes" not in given:
            games = max(games, given.get("starts", 0))
        elif each:
            games = max(1, round(minutes / each))
        elif not _fits(minutes, games, starts_in(games)):
            usual = minutes / before["minutes_per_appearance"]
            counts = (abs(np.arange(1, MOST_GAMES + 1) - usual).argsort(kind="stable") + 1).tolist()
            games = next((count for count in counts if _fits(minutes, count, starts_in(count))), counts[0])
    starts = starts_in(games)
    if "minutes" not in given and (each or not _fits(minutes, games, starts)):
        usual = _USUAL_START * starts + _USUAL_CAMEO * (games - starts)
        minutes = max(games, round(each * games if each else usual))
    if not {"starts", "start_share"} & given.keys() and not _fits(minutes, games, starts):
        starts = min(games, max(0, round((minutes - _USUAL_CAMEO * games) / (_USUAL_START - _USUAL_CAMEO))))
    require(
        not (each and {"minutes", "appearances"} <= given.keys() and abs(each - minutes / games) > 0.5),
        f"Minutes per appearance are minutes over appearances, here {minutes / games:.1f}. Leave them out.",
    )
    among = f" in {games} appearances" if "appearances" in given or each else ""
    require(
        _fits(minutes, games, starts),
        f"{starts:.0f} starts{among} do not fit {minutes} minutes. A start is an appearance, and averages "
        f"{_SHORTEST_START} to {_MATCH} minutes; a substitute averages 1 to {_LONGEST_CAMEO}.",
    )
    return {
        "minutes": minutes,
        "appearances": games,
        "minutes_per_appearance": minutes / games,
        "start_share": now["start_share"] if starts == now["start_share"] * games else starts / games,
    }


def _fits(minutes: int, games: int, starts: float) -> bool:
    most = _MATCH * starts + _LONGEST_CAMEO * (games - starts) + min(_EXTRA_TIME, 30 * starts)
    return starts <= games and max(games, round(_SHORTEST_START * starts)) <= minutes <= round(most)


def _calendar(now: Inputs, before: Given, given: Given) -> Inputs:
    """His games must fit between the start of the two years and his last match."""
    if not (_PLAYING_TIME | {"minutes_last_365", "days_since_last_match"}) & given.keys():
        return {}
    minutes, games, idle = now["minutes"], now["appearances"], now["days_since_last_match"]
    recent, latest = given.get("minutes_last_365"), WINDOW.days - 1 - _DAYS_A_GAME * (games - 1)
    if "days_since_last_match" not in given:
        if recent:
            latest = min(latest, YEAR.days - 1 - _DAYS_A_GAME * ((recent - 1) // _MATCH))
        idle = max(idle, YEAR.days) if recent == 0 else max(0, min(idle, latest))
    least = max(minutes - _room(WINDOW.days - max(idle, YEAR.days)), int(idle < YEAR.days))
    most = min(minutes, _room(YEAR.days - idle))
    if recent is None:
        scaled = before["minutes_last_365"] * minutes // before["minutes"]
        usual = min(scaled or ceil(minutes / games), max(_FULL_YEAR, before["minutes_last_365"]))
        recent = min(max(usual, least), most)
    require(recent <= minutes, f"Minutes in the last year are part of minutes, so at most {minutes}.")
    require(
        (idle >= YEAR.days) == (recent == 0),
        "Minutes in the last year are zero when days since last match are 365 or more, and only then.",
    )
    require(idle <= latest, f"{games} appearances do not fit two years whose last {idle} days had none.")
    require(
        least <= recent <= most,
        f"{minutes} minutes, {recent} of them in the last 365 days and none in the last {idle}, "
        f"do not fit a game every {_DAYS_A_GAME} days.",
    )
    return {"minutes_last_365": recent, "days_since_last_match": idle}


def _room(days: int) -> int:
    """The most minutes that can be played in so many days."""
    games = max(0, ceil(days / _DAYS_A_GAME))
    return _MATCH * games + min(_EXTRA_TIME, 30 * games)


def _output(now: Inputs, _: Given, given: Given) -> Inputs:
    rates = {
        TOTALS[total]: given[total] / (now["minutes"] / 90) if total in given else now[TOTALS[total]]
        for total in ("goals", "assists")
    }
    both = sum(rates.values())
    require(
        abs(given.get("goal_contributions_per90", both) - both) <= 0.011,
        f"Goals and assists per 90 are the two rates together, here {both:.2f}. Change those.",
    )
    return rates | {"goal_contributions_per90": both}
