"""Whether a tier is further away for one audit group than for the other."""

from itertools import product
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.explanations.counterfactuals import LOWER_TIERS
from fairvalue_assets.explanations.importance import EVERYONE
from fairvalue_assets.population.people import NON_UEFA, UEFA

METRICS = {"found_rate": "found", "mean_size": "size"}
STRATA = (EVERYONE, *LOWER_TIERS)
_FAMILY_ERROR = 0.05
_FEWEST = 10


def compare_groups(counterfactuals: pl.DataFrame, sample: pl.DataFrame) -> list[dict[str, Any]]:
    """Return each gap between the groups, with Bonferroni's intervals: all hold together at 95%."""
    answers = counterfactuals.join(sample, on=["model", "player_id"]).sort("model", "player_id")
    comparisons = list(product(answers["model"].unique(), METRICS, STRATA))
    rows = []
    for model, metric, stratum in comparisons:
        alpha = _FAMILY_ERROR / len(comparisons)
        chosen = answers.filter(model=model)
        if stratum != EVERYONE:
            chosen = chosen.filter(from_tier=stratum)
        uefa, non_uefa = (
            chosen.filter(group=group)[METRICS[metric]].drop_nulls().cast(pl.Float64).to_numpy()
            for group in (UEFA, NON_UEFA)
        )
        row = {"model": model, "metric": metric, "stratum": stratum, "level": 1 - alpha}
        sizes = {"n_uefa": len(uefa), "n_non_uefa": len(non_uefa)}
        rows.append(row | sizes | _gap(metric, non_uefa, uefa, alpha))
    return rows


def _gap(metric: str, non_uefa: np.ndarray, uefa: np.ndarray, alpha: float) -> dict[str, Any]:
    """Return the two means, and their difference with its interval; or the reason why there is none."""
    from scipy.stats import ttest_ind
    from statsmodels.stats.proportion import confint_proportions_2indep

    if min(len(uefa), len(non_uefa)) < _FEWEST:
        return {"reason": f"fewer than {_FEWEST} players in a group"}
    if metric == "found_rate":
        low, high = confint_proportions_2indep(
            non_uefa.sum(), len(non_uefa), uefa.sum(), len(uefa), method="newcomb", alpha=alpha
        )
    else:
        low, high = ttest_ind(non_uefa, uefa, equal_var=False).confidence_interval(1 - alpha)
    means = {"uefa": uefa.mean(), "non_uefa": non_uefa.mean()}
    return means | {"estimate": non_uefa.mean() - uefa.mean(), "ci_low": low, "ci_high": high}
