"""The audit's bootstrap beside fairlearn's: the same players, measures and number of replicates.

`python -m fairvalue_tests.benchmarks.bootstrap [REPLICATES]`
"""

import time

import numpy as np
from fairlearn.metrics import MetricFrame

from fairvalue_assets.fairness.bootstrap import compare_groups
from fairvalue_assets.fairness.groupings import PUBLISHED_PAIR
from fairvalue_assets.fairness.measures import error_measures
from fairvalue_assets.population.people import NON_UEFA, UEFA
from fairvalue_assets.settings import FairnessSettings
from fairvalue_tests.fairness.populations import draw_population, with_noisy_estimates

# Plain NumPy, so that the baseline does not pay for scikit-learn's input checks.
ERRORS = {
    "unstratified_gap": lambda actual, predicted: np.mean(actual - predicted),
    "mae_gap": lambda actual, predicted: np.mean(np.abs(actual - predicted)),
    "rmse_gap": lambda actual, predicted: np.sqrt(np.mean((actual - predicted) ** 2)),
}


def metric_frame(players, **options):
    return MetricFrame(
        metrics=ERRORS,
        y_true=players["log_value"].to_numpy(),
        y_pred=players["predicted_log_value"].to_numpy(),
        sensitive_features=players["group"].to_numpy(),
        **options,
    )


def measure(replicates=2000, players=None):
    """fairlearn is given the pooled measures alone; ours computes the gap within leagues too."""
    if players is None:
        players = with_noisy_estimates(draw_population(0, leagues=14, clubs=16))

    def ours():
        rows = compare_groups(
            players, PUBLISHED_PAIR, error_measures(), FairnessSettings(bootstrap_replicates=replicates)
        )
        return next(row["estimate"] for row in rows if row["metric"] == "mae_gap")

    def fairlearn():
        frame = metric_frame(players, n_boot=replicates, ci_quantiles=[0.025, 0.975], random_state=0)
        return frame.by_group["mae_gap"][NON_UEFA] - frame.by_group["mae_gap"][UEFA]

    rows = []
    for method in (fairlearn, ours):
        wall, cpu = time.perf_counter(), time.process_time()
        gap = method()
        times = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
        rows.append({"method": method.__name__, "players": players.height, **times, "mae_gap": float(gap)})
    return [{**row, "speed_up": rows[0]["seconds"] / row["seconds"]} for row in rows]
