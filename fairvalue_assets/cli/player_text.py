"""A player's answer as the terminal shows it."""

from collections.abc import Container, Iterator, Sequence
from math import exp, expm1

from fairvalue_assets.features.own import OWN
from fairvalue_assets.formatting import euros, whole_percent
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.serving.answers import (
    CurrentEstimate,
    Estimate,
    Explanation,
    History,
    Interval,
    ListedPlayer,
    Origin,
    Player,
    Value,
)
from fairvalue_assets.serving.waterfall import value_in_words
from fairvalue_assets.serving.words import label_of

BLIND = "Blind: what his record is worth, by a model that saw no market value of his."
TRACKER = "Tracker: what Transfermarkt may say next, given what it said last and what he has done since."

_OWN_SHOWN = 5


def describe(player: Player) -> Iterator[str]:
    """Yield the lines of `fairvalue player`."""
    served = player.served
    yield from _heading(player, served.inputs["sub_position"], player.origin)
    if player.market_value_eur is None:
        yield "Market value       none yet"
    else:
        market = euros(player.market_value_eur)
        yield f"Market value       {market}, {player.tier}, on {player.valuation_date}"
    if player.held_out:
        yield f"Held-out estimate  {_estimate(player.held_out)}"
    yield f"Served estimate    {_estimate(served)}"
    yield f"{MODEL_LABELS[served.model]}. {MODELS[served.model].meaning}"
    if player.held_out:
        yield "The held-out estimate never saw him, and is as of that valuation: compare it with the market."
    yield "The served model was refitted on everyone, and gives the explanations below."
    if player.note:
        yield player.note
    if player.today:
        yield from _today(player.today, player.origin)
    if player.what_if:
        yield from _what_if(served, player.what_if)
    yield from _explanation(player.what_if or served, "what-if" if player.what_if else "served")
    yield ""
    yield "Comparable players, with market value and held-out estimate"
    for other in player.comparables:
        who = f"{other.name} ({other.player_id}), {int(other.age)}, {other.club or other.league_name}"
        held_out = euros(other.held_out.value_eur) + _ranges(other.held_out.intervals[:1])
        yield f"  {euros(other.market_value_eur or 0):>8} on {other.valuation_date}  {held_out:<36}{who}"
    yield ""
    yield player.origin.use


def describe_history(history: History) -> Iterator[str]:
    """Yield the lines of `fairvalue player --history`."""
    yield from _heading(history.player, None, history.origin)
    rows = [
        (
            str(one.date),
            *map(euros, (one.market_value_eur, one.blind_eur, one.tracker_eur)),
            one.club or "",
            one.league_name,
        )
        for one in history.moments
    ]
    yield from columns([("Date", "Market", "Blind", "Tracker", "Club", "League"), *rows], right=range(1, 4))
    yield from ("", BLIND, TRACKER, history.origin.use)


def columns(rows: Sequence[Sequence[str]], right: Container[int]) -> Iterator[str]:
    """Yield the rows as lines of aligned columns. Those whose index is in `right` are aligned right."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(widths[at]) if at in right else cell.ljust(widths[at]) for at, cell in enumerate(row)
        )
        yield "  ".join(cells).rstrip()


def _heading(player: ListedPlayer, role: Value, origin: Origin) -> Iterator[str]:
    facts = [role or player.position, player.club, player.league_name]
    yield f"{player.name} ({player.player_id}): {', '.join(map(str, filter(None, facts)))}"
    if origin.simulated:
        yield "SIMULATED DATA: this player and his values are invented."
    yield ""


def _today(today: CurrentEstimate, origin: Origin) -> Iterator[str]:
    yield ""
    yield f"As of {today.as_of}, at {today.club or 'a club'} ({today.league_name})"
    if origin.release_age:
        yield origin.release_age
    yield f"Blind estimate     {_with_ranges(today, 'blind')}"
    if today.tracker_eur:
        move = f"{whole_percent(today.move_percent)} on his last value"
        yield f"Tracker            {_with_ranges(today, 'tracker')}; {move}"
    yield BLIND
    if today.tracker_eur:
        yield TRACKER


def _with_ranges(today: CurrentEstimate, kind: str) -> str:
    """Return the "blind" or the "tracker" estimate, with its intervals."""
    figures = today.model_dump()
    intervals = [
        Interval(level=level / 100, low_eur=low, high_eur=figures[f"{kind}_high_{level}_eur"])
        for level in (80, 90)
        if (low := figures[f"{kind}_low_{level}_eur"]) is not None
    ]
    return euros(figures[f"{kind}_eur"]) + _ranges(intervals)


def _what_if(served: Explanation, changed: Explanation) -> Iterator[str]:
    yield ""
    yield "What if (served model)"
    for name, value in changed.inputs.items():
        if value_in_words(value) != value_in_words(served.inputs[name]):
            yield f"  {label_of(name):<32}{value_in_words(served.inputs[name])} → {value_in_words(value)}"
    move = whole_percent(100 * expm1(changed.log_value - served.log_value))
    yield f"What-if estimate   {_estimate(changed)}; {move}"
    yield from changed.notes


def _explanation(explanation: Explanation, kind: str) -> Iterator[str]:
    yield ""
    yield f"Why the {kind} estimate (SHAP, in logs and as a factor)"
    base = explanation.base_log_value
    yield f"  {'An average player':<48}{base:7.3f}  {euros(exp(base))}"
    for step in explanation.waterfall:
        yield f"  {step.label:<48}{step.contribution:+7.3f}  ×{exp(step.contribution):.2f}"
    yield f"  {'The estimate':<48}{explanation.log_value:7.3f}  {euros(explanation.value_eur)}"
    if own := [one for one in explanation.contributions if one.feature.startswith(OWN)]:
        yield ""
        yield "Your own features, the largest first"
        for one in own[:_OWN_SHOWN]:
            label = f"{one.feature.removeprefix(OWN)}: {value_in_words(one.value)}"
            yield f"  {label:<48}{one.contribution:+7.3f}  ×{exp(one.contribution):.2f}"
    chances = ", ".join(f"{tier} {chance:.0%}" for tier, chance in explanation.tier_probabilities.items())
    yield ""
    yield f"Tier probabilities: {chances}"
    if explanation.route:
        yield f"Route to the next tier: {explanation.route.summary}"


def _estimate(estimate: Estimate) -> str:
    return f"{euros(estimate.value_eur)}, {estimate.tier}{_ranges(estimate.intervals)}"


def _ranges(intervals: list[Interval]) -> str:
    ranges = [f"{one.level:.0%}: {euros(one.low_eur)} to {euros(one.high_eur)}" for one in intervals]
    return f" ({'; '.join(ranges)})" if ranges else ""
