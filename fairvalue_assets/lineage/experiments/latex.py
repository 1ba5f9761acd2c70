"""The main tables, as LaTeX that compiles with nothing but its base packages."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import polars as pl

from fairvalue_assets.models.labels import MODEL_LABELS

_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    **{character: f"{{{character}}}" for character in "[*"},  # after a row's end, they would belong to it
    "×": r"$\times$",
    "€": r"\texteuro{}",
    "ħ": "h",
}
_INTERVAL = {"estimate": "Estimate", "ci_low": "95% from", "ci_high": "to"}
_PAIR = {"grouping": "Grouping", "group": "Group", "reference": "Against"}
_ROWS_A_PAGE = 30


class TableLayout(NamedTuple):
    caption: str
    headings: Mapping[str, str]
    rows: Callable[[pl.DataFrame], pl.DataFrame] = lambda table: table


MAIN_TABLES = {
    "population_funnel": TableLayout(
        "Players left after each step",
        {"step": "Step", "players": "Players", "uefa": "UEFA", "non_uefa": "Non-UEFA"},
    ),
    "model_metrics": TableLayout(
        "Held-out errors",
        {
            "model": "Model",
            "algorithm": "Algorithm",
            "log_rmse": "Log RMSE",
            "log_r2": "R²",
            "median_error_eur": "Median error, €",
        },
    ),
    "group_gaps": TableLayout(
        "Adjusted premiums, in logs and within leagues",
        _PAIR | {"model": "Model", "scope": "Scope"} | _INTERVAL | {"players": "Players"},
        lambda gaps: gaps.filter(measure="adjusted_premium", within="league", stratum="all").drop_nulls(
            "estimate"
        ),
    ),
    "outcome_tests": TableLayout(
        "The year after a valuation",
        _PAIR | {"outcome": "Outcome"} | _INTERVAL,
        lambda tests: tests.drop_nulls("estimate"),
    ),
    "fairness_metrics": TableLayout(
        "The published audit: non-UEFA less UEFA",
        {"model": "Model", "metric": "Measure"} | _INTERVAL,
        lambda metrics: metrics.filter("selected", stratum="all"),
    ),
    "hypothesis_tests": TableLayout(
        "What the Big Five market pays for", {"question": "Question", "percent": "Effect, %", "p_value": "p"}
    ),
    "sweep": TableLayout(
        "The last sweep", {}, lambda cells: cells.drop("refused", pl.selectors.matches("^pooled_"))
    ),
}


def escape(text: str) -> str:
    """Return text as LaTeX. A character that pdfLaTeX lacks loses its accent, or is written as its code."""

    def escaped(character: str) -> str:
        if character in _ESCAPES:
            return _ESCAPES[character]
        if character.isprintable() and (
            character < "\xa0" or re.match("[À-ÿĀ-ĥĨ-ķĹ-ľŁ-ňŌ-ťŨ-žȘ-ț²–—‘’]", character)
        ):
            return character
        plain = unicodedata.normalize("NFKD", character)[0]
        return plain if plain.isascii() and plain.isalnum() else f"U+{ord(character):04X}"

    return "".join(map(escaped, re.sub(r"\s", " ", text)))


def as_latex(asset: str, table: pl.DataFrame, source: str) -> str:
    """Return `table` environments for `\\input`, a page of rows in each. They need the graphicx package."""
    layout = MAIN_TABLES[asset]
    table = layout.rows(table)
    headings = layout.headings or {name: name.replace("_", " ") for name in table.columns}
    return "\n".join(
        line
        for part in table.select(*headings).iter_slices(_ROWS_A_PAGE)
        for line in _table_environment(part, list(headings.values()), f"{layout.caption}. {source}")
    )


def _table_environment(rows: pl.DataFrame, headings: list[str], caption: str) -> Iterator[str]:
    alignment = "".join("r" if dtype.is_numeric() else "l" for dtype in rows.dtypes)
    yield rf"\begin{{table}}[htbp]\centering\caption{{{escape(caption)}}}"
    yield (
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{"
        + rf"\begin{{tabular}}{{{alignment}}}\hline"
    )
    yield " & ".join(map(escape, headings)) + r" \\ \hline"
    for row in rows.iter_rows(named=True):
        yield " & ".join(_cell(name, value) for name, value in row.items()) + r" \\"
    yield "\\hline\\end{tabular}}\n\\end{table}\n"


def _cell(column: str, value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        number = f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:z.3f}"
        return "$<$0.001" if column == "p_value" and value < 0.001 else number.replace("-", "$-$")
    if value is None:
        return "--"
    return escape(MODEL_LABELS.get(value, value) if column == "model" else str(value))


def document(files: list[str]) -> str:
    """Return a LaTeX document that puts each of these files on a page of its own."""
    preamble = [r"\documentclass{article}", r"\usepackage[T1]{fontenc}", r"\usepackage{graphicx}"]
    inputs = [rf"\input{{{name}}}\clearpage" for name in files]
    return "\n".join([*preamble, r"\begin{document}", *inputs, r"\end{document}", ""])
