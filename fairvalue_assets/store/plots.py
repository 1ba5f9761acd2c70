"""One chart style for the UI and the report. A plot is a function that draws a table on given axes."""

import base64
import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Plot = Callable[[pl.DataFrame, "Axes"], None]
# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
GREY = "#6B7280"
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler('color', {[BLUE, ORANGE, GREEN, RED, PURPLE, SKY]})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#E5E7EB",
    "legend.frameon": False,
    "font.size": 11,
    "text.parse_math": False,  # names from users' files stay text
    "svg.hashsalt": "fairvalue",  # the same chart gives the same bytes
    "svg.fonttype": "none",
}


def render(plot: Plot, table: pl.DataFrame, kind: str, simulated: bool) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE):
        figure = Figure(figsize=(6.4, 4), layout="constrained")
        plot(table, figure.subplots())
        if simulated:
            figure.suptitle("Simulated data", x=0.99, ha="right", color=RED, fontsize=10)
        image = io.BytesIO()
        figure.savefig(image, format=kind, dpi=90, metadata={"Date": None, "Creator": None})
    return image.getvalue()


def as_png(plot: Plot, table: pl.DataFrame, *, simulated: bool) -> str:
    return base64.b64encode(render(plot, table, "png", simulated)).decode()


def forest(axes: "Axes", table: pl.DataFrame, label: str, *, zero: float = 0.0) -> None:
    """One row a `label`: its `estimate` as a dot, on a line from `ci_low` to `ci_high`."""
    rows = range(table.height)
    axes.hlines(rows, table["ci_low"].to_numpy(), table["ci_high"].to_numpy(), color=BLUE)
    axes.plot(table["estimate"].to_numpy(), rows, "o", color=BLUE)
    axes.axvline(zero, color=GREY, linewidth=1)
    axes.set_yticks(rows, table[label].to_list())
    axes.invert_yaxis()
