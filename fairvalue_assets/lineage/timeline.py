"""The headline numbers from snapshot to snapshot."""

from datetime import date
from itertools import cycle
from typing import TYPE_CHECKING, Any

import polars as pl

from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.store.contract import Table, column
from fairvalue_assets.store.plots import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BASIS = ("league_rule", "min_minutes", "model", "algorithm", "settings")


class SummarySchema(Table):
    snapshot: date = column("The snapshot's date.")
    release: str = column("The release that it was built from.")
    league_rule: str = column("Snapshots under different rules are not like for like.")
    min_minutes: int = column("The population's threshold.")
    model: str = column("Model A, unless the run left it out.")
    algorithm: str = column("The one that was selected for it.", nullable=True)
    settings: str = column("Those that differ from FairValue's defaults.", nullable=True)
    players: int = column("The population.")
    log_rmse: float = column("The model's held-out error.")
    signed_gap: float = column("Its non-UEFA less UEFA gap.", nullable=True)
    gap_ci_low: float = column("The lower end of the gap's 95% interval.", nullable=True)
    gap_ci_high: float = column("The upper end.", nullable=True)
    largest_psi: float = column("Among the monitored features.", nullable=True)
    decision: str = column("What the retraining policy calls for.")

    class Config:
        unique = ("snapshot",)


def summarise(metrics: pl.DataFrame, fairness: pl.DataFrame, decision: pl.DataFrame) -> dict[str, Any]:
    gap = headline(fairness).filter(metric="signed_gap", stratum="all").row(0, named=True)
    return {
        **headline(metrics).row(0, named=True),
        **decision.row(0, named=True),
        "signed_gap": gap["estimate"],
        "gap_ci_low": gap["ci_low"],
        "gap_ci_high": gap["ci_high"],
    }


def across_snapshots(history: pl.DataFrame, axes: "Axes") -> None:
    """A line joins only snapshots that are like for like."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    figure = axes.figure
    axes.remove()
    error, gap, psi = figure.subplots(3, sharex=True)
    alike = history.partition_by(_BASIS, maintain_order=True)
    differing = [name for name in _BASIS if history[name].n_unique() > 1]
    for part, color in zip(alike, cycle([BLUE, ORANGE, GREEN, RED, PURPLE, SKY])):
        style = {"color": color, "marker": "o"}
        basis = ", ".join(str(part[name][0] or "not recorded") for name in differing)
        days = part["snapshot"].to_list()
        error.plot(days, part["log_rmse"].to_numpy(), label=basis, **style)
        gap.plot(days, part["signed_gap"].to_numpy(), **style)
        gap.vlines(days, part["gap_ci_low"].to_numpy(), part["gap_ci_high"].to_numpy(), color=style["color"])
        psi.plot(days, part["largest_psi"].to_numpy(), **style)
    gap.axhline(0, color=GREY, linewidth=1)
    for panel, label in [(error, "Log RMSE"), (gap, "Signed gap"), (psi, "Largest PSI")]:
        panel.set_ylabel(label)
    psi.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    if differing:
        error.legend(title="Not like for like", fontsize=7, title_fontsize=8)
