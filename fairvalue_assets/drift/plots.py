"""The drift charts."""

from typing import TYPE_CHECKING

import polars as pl

from fairvalue_assets.plots import BLUE, ORANGE, SKY

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def psi_rows(shifts: pl.DataFrame) -> pl.DataFrame:
    """Return every input that has a PSI: the monitored ones first, and each kind from the largest down."""
    return shifts.drop_nulls("psi").sort("monitored", "psi", descending=True, maintain_order=True)


def psi_against_noise(shifts: pl.DataFrame, axes: "Axes") -> None:
    """Draw each input's PSI as a bar, and what chance would give as a diamond."""
    rows = psi_rows(shifts).with_row_index("row")
    for monitored, label, colour in [(True, "Monitored", BLUE), (False, "Others", SKY)]:
        part = rows.filter(monitored=monitored)
        axes.barh(part["row"].to_numpy(), part["psi"].to_numpy(), color=colour, label=label)
    noise = rows["noise_threshold"].to_numpy()
    axes.plot(noise, rows["row"].to_numpy(), "D", color=ORANGE, markersize=5, label="Chance")
    axes.set_yticks(range(rows.height), rows["feature"].str.replace_all("_", " ").to_list())
    axes.invert_yaxis()
    axes.figure.set_figheight(1.5 + 0.21 * rows.height)  # type: ignore[union-attr]
    # One feature's PSI can be a hundred times the others'.
    axes.set_xscale("symlog", linthresh=0.01)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Shift since a year earlier (PSI, log scale)")
    axes.figure.legend(loc="outside lower center", ncols=3, fontsize=10, columnspacing=0.8)
