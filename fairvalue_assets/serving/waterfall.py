"""Contributions as the few steps that a person can take in."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from fairvalue_assets.features.enriched_schemas import FAMILIES
from fairvalue_assets.features.own import OWN
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.serving.answers import Contribution, Value, WaterfallStep
from fairvalue_assets.serving.words import label_of

_STEPS_SHOWN = 10
# The enriched inputs of a family are near copies, so SHAP's split between them says less than their sum.
_FAMILY_OF = {name: family for family, schema in FAMILIES.items() for name in schema.dtypes()}
_PLAINER = {
    "club standing": "his club's strength, crowds and European games",
    "squad": "his team-mates' age and former clubs",
    "recent form": "his recent minutes, goals and assists",
    "company": "his play, weighted by his side's strength",
    "on the pitch": "his opponents, results and absences",
    "leagues": "the leagues that he has played in",
    "career": "his career: early promise, clubs and moves",
    "calendar": "the date, as prices drift",
}


def steps_of(contributions: Sequence[Contribution]) -> list[WaterfallStep]:
    """Return the largest contributions, with each family's summed, and then the rest as one."""
    sums: dict[str, float] = defaultdict(float)
    for one in contributions:
        sums[_family_label(one.feature) or f"{label_of(one.feature)}: {value_in_words(one.value)}"] += (
            one.contribution
        )
    ranked = sorted(sums.items(), key=lambda pair: -abs(pair[1]))
    rest = ("Everything else", sum(size for _, size in ranked[_STEPS_SHOWN:]))
    return [WaterfallStep(label=label, contribution=size) for label, size in [*ranked[:_STEPS_SHOWN], rest]]


@cache
def _family_label(feature: str) -> str | None:
    family = "your own features" if feature.startswith(OWN) else _FAMILY_OF.get(feature)
    if family is None:
        return None
    words = _PLAINER.get(family, family)
    return words[0].upper() + words[1:]


def value_in_words(value: Value) -> str:
    if isinstance(value, str):
        return LEAGUE_NAMES.get(value, value)
    return "unknown" if value is None else f"{round(value, 2):g}"
