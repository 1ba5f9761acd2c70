"""A player's answer as the terminal shows it."""

from collections.abc import Iterator
from math import exp, expm1
from typing import NamedTuple

from fairvalue_assets.cli.figures_text import NEXT, RECORD, columns, move_text
from fairvalue_assets.features.own import OWN
from fairvalue_assets.formatting import euros, whole_percent
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.serving.answers import (
    Comparable,
    CurrentEstimate,
    Explanation,
    History,
    Interval,
    ListedPlayer,
    Origin,
    Overview,
    Value,
)
from fairvalue_assets.serving.waterfall import value_in_words
from fairvalue_assets.serving.words import label_of

_OWN_SHOWN = 5
_COMPARABLE_HEADINGS = ("  Valued on", "Value", "Record alone", "Age", "Player")


class _Figure(NamedTuple):
    name: str
    value: str = "none"
    day: str = ""
    detail: str = ""


def describe(player: Overview) -> Iterator[str]:
    """Yield the lines of `fairvalue player`."""
    blind = player.blind
    league = player.today.league_name if player.today else None
    yield from _heading(player, blind.inputs["sub_position"], league, player.origin)
    yield from columns([_market_value(player), _next_value(player.today), _record_alone(blind)], right=[1])
    yield ""
    yield from player.caveats
    if player.origin.release_age:
        yield player.origin.release_age
    yield from (NEXT, RECORD, f"{MODEL_LABELS[blind.model]}. {MODELS[blind.model].meaning}")
    if changed := player.blind_what_if:
        yield from _what_if(blind, changed)
        yield from _explanation(changed, "would be")
    else:
        yield from _explanation(blind, "is")
    yield from ("", "Comparable players, each at his last valuation")
    yield from columns([_COMPARABLE_HEADINGS, *map(_comparable, player.comparables)], right=[1, 2, 3])
    yield from ("", player.origin.use)


def describe_history(history: History) -> Iterator[str]:
    """Yield the lines of `fairvalue player --history`."""
    yield from _heading(history.player, None, None, history.origin)
    rows = [
        (
            str(one.date),
            *map(euros, (one.market_value_eur, one.tracker_eur, one.blind_eur)),
            one.club or "",
            one.league_name,
        )
        for one in history.moments
    ]
    headings = ("Date", "Market value", "Our guess", "Record alone", "Club", "League")
    yield from columns([headings, *rows], right=range(1, 4))
    yield ""
    yield "Our guess: at that valuation, from before it was known. As of the snapshot, at his next one."
    yield from (RECORD, history.origin.use)


def _heading(player: ListedPlayer, role: Value, league: str | None, origin: Origin) -> Iterator[str]:
    facts = [role or player.position, league, player.whereabouts]
    yield f"{player.name} ({player.player_id}): {', '.join(map(str, filter(None, facts)))}"
    if origin.simulated:
        yield "SIMULATED DATA: this player and his values are invented."
    yield ""


def _market_value(player: Overview) -> _Figure:
    if player.market_value_eur is None:
        return _Figure("Market value")
    on = f"on {player.valuation_date}"
    return _Figure("Market value", euros(player.market_value_eur), on, f"{player.tier}, by Transfermarkt")


def _next_value(today: CurrentEstimate | None) -> _Figure:
    if today is None or today.tracker_eur is None:
        return _Figure("Next value")
    ends = {
        0.8: (today.tracker_low_80_eur, today.tracker_high_80_eur),
        0.9: (today.tracker_low_90_eur, today.tracker_high_90_eur),
    }
    intervals = [
        Interval(level=level, low_eur=low, high_eur=high)
        for level, (low, high) in ends.items()
        if low and high
    ]
    move = f"{move_text(today.move_eur, today.last_value_eur)}, our best guess{_ranges(intervals)}"
    return _Figure("Next value", euros(today.tracker_eur), f"as of {today.as_of}", move)


def _record_alone(blind: Explanation) -> _Figure:
    detail = blind.tier + _ranges(blind.intervals)
    return _Figure("Record alone", euros(blind.value_eur), f"as of {blind.as_of}", detail)


def _comparable(other: Comparable) -> tuple[str, ...]:
    who = f"{other.name} ({other.player_id}), {other.whereabouts or other.league_name}"
    values = euros(other.market_value_eur), euros(other.held_out.value_eur)
    return (f"  {other.valuation_date}", *values, str(int(other.age)), who)


def _what_if(blind: Explanation, changed: Explanation) -> Iterator[str]:
    yield ""
    yield "What if"
    for name, value in changed.inputs.items():
        if value_in_words(value) != value_in_words(blind.inputs[name]):
            yield f"  {label_of(name):<32}{value_in_words(blind.inputs[name])} → {value_in_words(value)}"
    move = whole_percent(100 * expm1(changed.log_value - blind.log_value))
    yield f"Record alone  {euros(changed.value_eur)}, {move}, {changed.tier}{_ranges(changed.intervals)}"


def _explanation(explanation: Explanation, verb: str) -> Iterator[str]:
    yield from explanation.notes
    yield ""
    yield f"Why his record {verb} worth {euros(explanation.value_eur)} (SHAP, in logs and as a factor)"
    base = explanation.base_log_value
    yield f"  {'An average player':<48}{base:7.3f}  {euros(exp(base))}"
    for step in explanation.waterfall:
        yield f"  {step.label:<48}{step.contribution:+z7.3f}  ×{exp(step.contribution):.2f}"
    yield f"  {'Record alone':<48}{explanation.log_value:7.3f}  {euros(explanation.value_eur)}"
    if own := [one for one in explanation.contributions if one.feature.startswith(OWN)]:
        yield ""
        yield "Your own features, the largest first"
        for one in own[:_OWN_SHOWN]:
            label = f"{one.feature.removeprefix(OWN)}: {value_in_words(one.value)}"
            yield f"  {label:<48}{one.contribution:+z7.3f}  ×{exp(one.contribution):.2f}"
    chances = ", ".join(f"{tier} {chance:.0%}" for tier, chance in explanation.tier_probabilities.items())
    yield ""
    yield f"Tier probabilities: {chances}"
    if explanation.route:
        yield f"Route to the next tier: {explanation.route.summary}"


def _ranges(intervals: list[Interval]) -> str:
    ranges = [f"{one.level:.0%}: {euros(one.low_eur)} to {euros(one.high_eur)}" for one in intervals]
    return f" ({'; '.join(ranges)})" if ranges else ""
