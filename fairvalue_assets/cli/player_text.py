"""A player's answer as the terminal shows it."""

from collections.abc import Iterator
from math import exp

from fairvalue_assets.estimates.answers import Estimate, Explanation, Interval, Player
from fairvalue_assets.estimates.waterfall import spell
from fairvalue_assets.features.own import OWN
from fairvalue_assets.models.registry import MODEL_LABELS

_OWN_SHOWN = 5


def describe(player: Player) -> Iterator[str]:
    served = player.served
    facts = [served.inputs["sub_position"] or player.position, player.club, player.league]
    yield f"{player.name} ({player.player_id}): {', '.join(map(str, filter(None, facts)))}"
    if player.origin.simulated:
        yield "SIMULATED DATA: this player and his values are invented."
    yield ""
    market = _euros(player.market_value_eur or 0)
    yield f"Market value       {market}, {player.tier}, on {player.valuation_date}"
    yield f"Held-out estimate  {_estimate(player.held_out)}"
    yield f"Served estimate    {_estimate(served)}"
    yield f"{MODEL_LABELS[served.model]}: the held-out estimate never saw him; compare it with the market."
    yield "The served model was refitted on everyone, him included, and gives the explanations below."
    if player.what_if:
        yield from _what_if(served, player.what_if)
    yield from _explanation(player.what_if or served, "what-if" if player.what_if else "served")
    yield ""
    yield "Comparable players, with market value and held-out estimate"
    for other in player.comparables:
        who = f"{other.name} ({other.player_id}), {int(other.age)}, {other.club or other.league}"
        held_out = _euros(other.held_out.value_eur) + _ranges(other.held_out.intervals[:1])
        yield f"  {_euros(other.market_value_eur or 0):>8} on {other.valuation_date}  {held_out:<36}{who}"
    yield ""
    yield player.origin.use


def _what_if(served: Explanation, changed: Explanation) -> Iterator[str]:
    yield ""
    yield "What if (served model)"
    for name, value in changed.inputs.items():
        if spell(value) != spell(served.inputs[name]):
            yield f"  {name:<28}{spell(served.inputs[name])} → {spell(value)}"
    yield f"What-if estimate   {_estimate(changed)}; {exp(changed.log_value - served.log_value) - 1:+.0%}"
    yield from changed.notes


def _explanation(explanation: Explanation, kind: str) -> Iterator[str]:
    yield ""
    yield f"Why the {kind} estimate (SHAP, in logs and as a factor)"
    base = explanation.base_log_value
    yield f"  {'An average player':<48}{base:7.3f}  {_euros(exp(base))}"
    for step in explanation.waterfall:
        yield f"  {step.label:<48}{step.contribution:+7.3f}  ×{exp(step.contribution):.2f}"
    yield f"  {'The estimate':<48}{explanation.log_value:7.3f}  {_euros(explanation.value_eur)}"
    if own := [one for one in explanation.contributions if one.feature.startswith(OWN)]:
        yield ""
        yield "Your own features, the largest first"
        for one in own[:_OWN_SHOWN]:
            label = f"{one.feature.removeprefix(OWN)}: {spell(one.value)}"
            yield f"  {label:<48}{one.contribution:+7.3f}  ×{exp(one.contribution):.2f}"
    chances = ", ".join(f"{tier} {chance:.0%}" for tier, chance in explanation.tier_probabilities.items())
    yield ""
    yield f"Tier probabilities: {chances}"
    if explanation.route:
        yield f"Route to the next tier: {explanation.route.summary}"


def _estimate(estimate: Estimate) -> str:
    return f"{_euros(estimate.value_eur)}, {estimate.tier}{_ranges(estimate.intervals)}"


def _ranges(intervals: list[Interval]) -> str:
    ranges = [f"{one.level:.0%}: {_euros(one.low_eur)} to {_euros(one.high_eur)}" for one in intervals]
    return f" ({'; '.join(ranges)})" if ranges else ""


def _euros(value: float) -> str:
    return f"€{value / 1e6:,.{1 if value >= 1e7 else 2}f}M" if value >= 999_500 else f"€{value / 1e3:.0f}k"
