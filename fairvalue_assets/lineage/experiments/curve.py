"""A sweep's specification curve: each cell's estimate in order of size, above the choices that gave it."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fairvalue_assets.plots import GREY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVES = 2


def specification_curve(cells: pl.DataFrame, axes: "Axes") -> None:
    """Plot the first key numbers that have intervals, or else the last key number."""
    cells = cells.filter(pl.col("refused").is_null())
    choices = cells.columns[: cells.get_column_index("snapshot") + 1]  # the varied settings, and the date
    numbers = cells.drop(choices).select(pl.selectors.numeric()).columns
    drawn = [name for name in numbers if f"{name}_ci_low" in numbers][:_CURVES] or numbers[-1:]
    cells = cells.sort(drawn[0], nulls_last=True, maintain_order=True)
    varied = [name for name in choices if cells[name].n_unique() > 1]
    options = [(name, value) for name in varied for value in cells[name].unique().sort()]

    figure = axes.figure
    positions = np.arange(1, cells.height + 1)
    axes.remove()
    lower_height = 0.5 + 0.22 * len(options)
    figure.set_size_inches(6.4, 3.6 + lower_height)  # type: ignore[union-attr]
    curve, dots = figure.subplots(2, sharex=True, height_ratios=[3, lower_height])
    for shift, name in enumerate(drawn):
        (line,) = curve.plot(
            positions + 0.2 * shift, cells[name].to_numpy(), "o", label=name.replace("_", " ")
        )
        if f"{name}_ci_low" in numbers:
            ends = (cells[f"{name}_ci_{end}"].to_numpy() for end in ("low", "high"))
            curve.vlines(positions + 0.2 * shift, *ends, color=line.get_color())
            curve.axhline(0, color=GREY, linewidth=1)
            curve.set_ylabel("In logs, with 95% interval")
    curve.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=_CURVES, fontsize=10)
    for row, (name, value) in enumerate(options):
        chosen = positions[(cells[name] == value).to_numpy()]
        dots.plot(chosen, np.full(len(chosen), row), "s", color=GREY)
    dots.set_yticks(range(len(options)), [f"{name} = {value}" for name, value in options], fontsize=9)
    dots.set(ylim=(len(options), -1), xticks=[], xlabel="Cells, in order of the first estimate")
