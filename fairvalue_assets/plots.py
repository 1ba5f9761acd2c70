"""One chart style for the UI and the report. A plot is a function that draws a table on given axes."""

import base64
import io
from collections.abc import Callable
from textwrap import fill
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Plot = Callable[[pl.DataFrame, "Axes"], None]
# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
GREY = "#6B7280"
WIDTH = 4.6  # inches, so that on a phone a point of text is still a pixel
SHOWN = ("shown", "shown_low", "shown_high")  # an estimate and its interval, in the units of their chart
_LABEL_LETTERS, _ROW_LETTERS = 30, 25
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler('color', {[BLUE, ORANGE, GREEN, RED, PURPLE, SKY]})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#E5E7EB",
    "legend.frameon": False,
    "font.size": 10.5,
    "text.parse_math": False,  # names from users' files stay text
    "svg.hashsalt": "fairvalue",  # the same chart gives the same bytes
    "svg.fonttype": "none",
}


def render(plot: Plot, table: pl.DataFrame, kind: str, simulated: bool) -> bytes:
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    with style.context(["default", _STYLE]):  # whatever style a notebook, or Optuna in it, has set
        figure = Figure(figsize=(WIDTH, 3.6), layout="constrained")
        plot(table, figure.subplots())
        for axes in figure.axes:
            axes.set_xlabel(fill(axes.get_xlabel(), _LABEL_LETTERS))
        if simulated:
            figure.suptitle("Simulated data", x=0.99, ha="right", color=RED, fontsize=10)
        # Left to `savefig`, the layout would cost a further pass of drawing.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        image = io.BytesIO()
        figure.savefig(image, format=kind, dpi=110, metadata={"Date": None, "Creator": None})
    return image.getvalue()


def as_png(plot: Plot, table: pl.DataFrame, *, simulated: bool) -> str:
    """In 256 colours, which is under a third of the size: Dagster's log keeps a copy for every run."""
    from PIL import Image

    drawn, image = Image.open(io.BytesIO(render(plot, table, "png", simulated))), io.BytesIO()
    drawn.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(image, "png")
    return base64.b64encode(image.getvalue()).decode()


def as_shown(rows: pl.DataFrame, interval: pl.Expr, unit: str) -> pl.DataFrame:
    """Return the rows with SHOWN and `unit`. `interval` gives an estimate and its two ends in that unit."""
    shown = rows.select(interval)
    shown.columns = list(SHOWN)
    return rows.hstack(shown).with_columns(unit=pl.lit(unit))


def forest(axes: "Axes", table: pl.DataFrame, label: str, *, zero: float = 0.0) -> None:
    """Draw a dot on a line for each row of `as_shown`, named by its `label`."""
    middle, low, high = table.select(SHOWN).to_numpy().T
    axes.hlines(range(table.height), low, high, color=BLUE)
    dots(axes, middle, range(table.height), table, BLUE)
    axes.axvline(zero, color=GREY, linewidth=1)
    name_rows(axes, table[label].to_list())
    axes.invert_yaxis()


def dots(axes: "Axes", x: Any, y: Any, rows: pl.DataFrame, colour: str) -> None:
    """Draw a dot for each row. It is hollow if the row was tested, and is not `clear`."""
    fills = [colour if row.get("clear", True) else "white" for row in rows.to_dicts()]
    axes.scatter(x, y, facecolors=fills, edgecolors=colour, linewidths=1.3, zorder=3)


def clear_legend(figure: Any, marker: str = "o") -> None:
    """Say, below the figure, what filled and hollow marks mean."""
    from matplotlib.lines import Line2D

    marks = [
        Line2D([], [], linestyle="", marker=marker, color=GREY, markerfacecolor=fill, label=label)
        for label, fill in [("Clear", GREY), ("Not clear", "white")]
    ]
    figure.legend(handles=marks, loc="outside lower center", ncols=2, fontsize=10, borderpad=0)


def name_rows(axes: "Axes", names: list[str]) -> None:
    """Wrapped, in a figure that grows tall enough to hold them."""
    wrapped = ["\n".join(fill(line, _ROW_LETTERS) for line in name.splitlines()) for name in names]
    axes.set_yticks(range(len(names)), wrapped)
    if hasattr(axes.figure, "set_figheight") and len(axes.figure.axes) == 1:
        lines = max((name.count("\n") + 1 for name in wrapped), default=1)
        axes.figure.set_figheight(1.4 + len(names) * (0.1 + 0.17 * lines))
