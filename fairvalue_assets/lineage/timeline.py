"""The headline numbers from snapshot to snapshot."""

from datetime import date
from itertools import cycle
from typing import TYPE_CHECKING, Any

import polars as pl

from fairvalue_assets.contract import Table, column, optional
from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.headline import leading
from fairvalue_assets.formatting import interval_names, signed_percent
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.plots import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Snapshots are like for like only if they agree on these.
_BASIS = ("league_rule", "min_minutes", "model", "algorithm", "settings")
# By each panel's label, its column, and then any interval's two ends.
_PANELS = {
    "Premium,\nnon-UEFA": interval_names("premium_non_uefa"),
    "Premium,\nUEFA foreign": interval_names("premium_uefa_foreign"),
    "Published\nsigned gap": ["signed_gap", "gap_ci_low", "gap_ci_high"],
    "Log RMSE": ["log_rmse"],
    "Largest PSI": ["largest_psi"],
}


class SummarySchema(Table):
    snapshot: date = column("The snapshot's date.")
    release: str = column("The release that it was built from.")
    league_rule: str = column("Snapshots under different rules are not like for like.")
    min_minutes: int = column("The population's threshold.")
    model: str = column("The model of `log_rmse` and `signed_gap`: Model A, unless the run left it out.")
    algorithm: str = column("The one that was selected for it.", nullable=True)
    settings: str = column("Those that differ from FairValue's defaults.", nullable=True)
    players: int = column("The population.")
    log_rmse: float = column("The model's held-out error.")
    signed_gap: float = column("Its published non-UEFA less UEFA gap.", nullable=True)
    gap_ci_low: float = column("The lower end of the gap's 95% interval.", nullable=True)
    gap_ci_high: float = column("The upper end.", nullable=True)
    premium_model: str = optional("The model of the premiums: the best-informed one that was built.")
    premium_non_uefa: float = optional("The headline: against domestic players, in logs.")
    premium_non_uefa_ci_low: float = optional("The lower end of its 95% interval.")
    premium_non_uefa_ci_high: float = optional("The upper end.")
    premium_uefa_foreign: float = optional("The same of foreigners from UEFA countries.")
    premium_uefa_foreign_ci_low: float = optional("The lower end of its 95% interval.")
    premium_uefa_foreign_ci_high: float = optional("The upper end.")
    largest_psi: float = column("Among the monitored features.", nullable=True)
    decision: str = column("What the retraining policy calls for.")

    class Config:
        unique = ("snapshot",)


def summarise(metrics: pl.DataFrame, fairness: pl.DataFrame, decision: pl.DataFrame) -> dict[str, Any]:
    """Return the leading model's error, its published gap and the retraining decision, as one row."""
    gap = headline(fairness).filter(metric="signed_gap", stratum="all").row(0, named=True)
    return {
        **headline(metrics).row(0, named=True),
        **decision.row(0, named=True),
        "premium_model": leading(fairness)["model"],
        "signed_gap": gap["estimate"],
        "gap_ci_low": gap["ci_low"],
        "gap_ci_high": gap["ci_high"],
    }


def newest_results(history: pl.DataFrame) -> pl.DataFrame:
    """Return each snapshot's results for the UI's preview: the newest first, and each beside its model."""

    def gap(row: dict[str, Any], name: str, low: str, high: str) -> str | None:
        if None in (row[name], row[low], row[high]):
            return None
        return f"{signed_percent(row[name])} ({signed_percent(row[low])} to {signed_percent(row[high])})"

    rows = [
        {
            "snapshot": row["snapshot"],
            "non-UEFA premium": gap(row, *interval_names("premium_non_uefa")),
            "UEFA foreign premium": gap(row, *interval_names("premium_uefa_foreign")),
            "premiums by": MODEL_LABELS.get(row["premium_model"]),
            "published gap": gap(row, "signed_gap", "gap_ci_low", "gap_ci_high"),
            "log RMSE": row["log_rmse"],
            "gap and RMSE by": MODEL_LABELS.get(row["model"]),
            "decision": row["decision"],
            "settings": row["settings"],
        }
        for row in history.sort("snapshot", descending=True).to_dicts()
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def across_snapshots(history: pl.DataFrame, axes: "Axes") -> None:
    """Plot each headline number by date. A line joins only snapshots that are like for like."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    figure = axes.figure
    axes.remove()
    figure.set_size_inches(6.4, 7)  # type: ignore[union-attr]
    panels = dict(zip(_PANELS, figure.subplots(len(_PANELS), sharex=True), strict=True))
    alike = history.partition_by(_BASIS, maintain_order=True)
    differing = [name for name in _BASIS if history[name].n_unique() > 1]
    for part, color in zip(alike, cycle([BLUE, ORANGE, GREEN, RED, PURPLE, SKY])):
        basis = ", ".join(str(part[name][0] or "not recorded") for name in differing)
        days = part["snapshot"].to_list()
        for label, (name, *ends) in _PANELS.items():
            panels[label].plot(days, part[name].to_numpy(), label=basis, color=color, marker="o")
            if ends:
                panels[label].vlines(days, *(part[end].to_numpy() for end in ends), color=color)
                panels[label].axhline(0, color=GREY, linewidth=1)
            panels[label].set_ylabel(label, fontsize=9)
    first, *_, last = panels.values()
    last.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    if differing:
        first.legend(title="Not like for like", fontsize=7, title_fontsize=8)
