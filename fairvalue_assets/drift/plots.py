"""The drift charts."""

from typing import TYPE_CHECKING

import polars as pl

from fairvalue_assets.plots import BLUE, ORANGE, SKY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 12


def psi_against_noise(shifts: pl.DataFrame, axes: "Axes") -> None:
    """Draw the PSI of the monitored features, and of the others that moved most."""
    ranked = shifts.drop_nulls("psi").sort("monitored", "psi", descending=True).head(_SHOWN)
    rows = ranked.with_row_index("row")
    for monitored, label, colour in [(True, "Monitored", BLUE), (False, "Others", SKY)]:
        part = rows.filter(monitored=monitored)
        axes.barh(part["row"].to_numpy(), part["psi"].to_numpy(), color=colour, label=label)
    noise = rows["noise_threshold"].to_numpy()
    axes.plot(noise, rows["row"].to_numpy(), "D", color=ORANGE, markersize=5, label="Chance")
    axes.set_yticks(range(rows.height), rows["feature"].str.replace_all("_", " ").to_list())
    axes.invert_yaxis()
    axes.figure.set_figheight(4.4)  # type: ignore[union-attr]
    # One feature's PSI can be a hundred times the others'.
    axes.set_xscale("symlog", linthresh=0.01)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Shift since a year earlier (PSI, log scale)")
    axes.figure.legend(loc="outside lower center", ncols=3, fontsize=10, columnspacing=0.8)
