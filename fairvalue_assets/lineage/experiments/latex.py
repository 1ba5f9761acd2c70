"""The main tables, as LaTeX that compiles with nothing but its base packages."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from fairvalue_assets.formatting import listed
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
_INTERVAL = {"estimate": "Estimate", "standard_error": "S.E.", "ci_low": "95% from", "ci_high": "to"}
_SIZES = {"players": "Players", "reference_players": "Reference players"}
_PAIR = {"grouping": "Grouping", "group": "Group", "reference": "Against"}
_ROWS_A_PAGE, _MOST_NOTES = 30, 8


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
        _PAIR | {"model": "Model", "scope": "Scope"} | _INTERVAL | _SIZES,
        lambda gaps: gaps.filter(measure="adjusted_premium", within="league", stratum="all"),
    ),
    "gap_decomposition": TableLayout(
        "Parts of each gap, in logs and within leagues",
        _PAIR | {"scope": "Scope", "part": "Part"} | _INTERVAL | _SIZES,
        lambda parts: parts.filter(within="league"),
    ),
    "outcome_tests": TableLayout(
        "The year after a valuation, at equal value: values and fees in logs, minutes in thousands, and the "
        "share who leave",
        _PAIR | {"outcome": "Outcome"} | _INTERVAL | _SIZES,
        lambda tests: tests.with_columns(
            pl.col(list(_INTERVAL)) / pl.when(outcome="next_minutes").then(1000).otherwise(1)
        ),
    ),
    "fairness_metrics": TableLayout(
        "The published audit: non-UEFA less UEFA",
        {"model": "Model", "metric": "Measure"}
        | _INTERVAL
        | {"non_uefa_players": "Non-UEFA", "uefa_players": "UEFA"},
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
    """Return one of the main tables. `source` ends its caption."""
    layout = MAIN_TABLES[asset]
    return typeset(layout.rows(table), layout.headings, f"{layout.caption}. {source}", label=asset)


def audit_as_latex(table: pl.DataFrame, held_equal: Sequence[str], source: str) -> str:
    """Return an answer of `fairvalue audit`, under a caption and a label that say what was asked."""
    first, groupings = table.row(0, named=True), table["grouping"].unique(maintain_order=True).to_list()
    kind, subject = ("part", "Parts of the gap") if "part" in table else ("measure", "Gaps")
    strata = {"stratum": "Among"} if table["stratum"].n_unique() > 1 else {}
    years = "pooled over the years" if first["scope"] == "pooled" else "at the snapshot"
    asked = listed(groupings) if len(groupings) <= 3 else f"{len(groupings)} groupings"
    caption = (
        f"{subject} by {asked}, in logs, within {first['within']}s and {years}. Held equal: "
        f"{listed(['the record', *held_equal])}. Model: {MODEL_LABELS.get(first['model'], first['model'])}. "
        f"Standard errors are clustered by club and player. {source}"
    )
    label = "-".join(["audit", kind, *groupings[:3], *held_equal, first["scope"], first["within"], *strata])
    return typeset(table, _PAIR | strata | {kind: kind.title()} | _INTERVAL | _SIZES, caption, label)


def typeset(table: pl.DataFrame, headings: Mapping[str, str], caption: str, label: str) -> str:
    """Return `table` environments for `\\input`, a page of rows in each. They need the graphicx package.

    With no headings, every column is shown. Rows without an estimate become notes under the last page.
    """
    notes = []
    if {"estimate", "reason"} <= set(table.columns):
        notes = _notes_on(table.filter(pl.col("estimate").is_null()))
        table = table.drop_nulls("estimate")
    headings = headings or {name: name.replace("_", " ") for name in table.columns}
    cells = pl.DataFrame([_cells(column) for column in table.select(*headings)])
    alignment = "".join("r" if table[name].dtype.is_numeric() else "l" for name in headings)
    pages = list(cells.iter_slices(_ROWS_A_PAGE)) or ([cells] if notes else [])
    label = "tab:" + re.sub(r"[^A-Za-z0-9]+", "-", label).strip("-")
    lines = []
    for number, rows in enumerate(pages, start=1):
        page_caption = f"{caption} Part {number} of {len(pages)}." if len(pages) > 1 else caption
        page_label = label if number == 1 else f"{label}-{number}"
        lines += [
            rf"\begin{{table}}[htbp]\centering\caption{{{escape(page_caption)}}}\label{{{page_label}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{",
            rf"\begin{{tabular}}{{{alignment}}}\hline",
            " & ".join(map(escape, headings.values())) + r" \\ \hline",
            *(" & ".join(row) + r" \\" for row in rows.iter_rows()),
            r"\hline\end{tabular}}",
        ]
        if notes and number == len(pages):
            lines.append(rf"\par\smallskip{{\footnotesize\raggedright {escape(' '.join(notes))}\par}}")
        lines.append("\\end{table}\n")
    return "\n".join(lines)


def _notes_on(withheld: pl.DataFrame) -> list[str]:
    """Return a sentence for each grouping, or else measure, that has rows without an estimate."""
    subject = "grouping" if "grouping" in withheld else "metric"
    notes = []
    for (name,), rows in withheld.group_by(subject, maintain_order=True):
        groups = (
            [group for group in rows["group"].unique(maintain_order=True) if group] if "group" in rows else []
        )
        which = listed(groups) if len(groups) <= 3 else f"{len(groups)} groups"
        notes.append(f"Withheld, {name}{f' ({which})' if which else ''}: {rows['reason'][0]}")
    if len(notes) > _MOST_NOTES:
        others = withheld[subject].unique(maintain_order=True)[_MOST_NOTES:]
        return [*notes[:_MOST_NOTES], f"Also withheld, in whole or part: {', '.join(others)}."]
    return notes


def _cells(column: pl.Series) -> pl.Series:
    """Return a column as LaTeX. Its numbers have the same decimals: none if all are large, else three."""
    is_whole = column.dtype.is_integer() or (column.dtype.is_float() and (column.abs() >= 100).all())

    def cell(value: Any) -> str:
        if value is None:
            return "--"
        if not column.dtype.is_numeric():
            return escape(MODEL_LABELS.get(value, value) if column.name == "model" else str(value))
        if column.name == "p_value" and value < 0.001:
            return "$<$0.001"
        return format(value, ",.0f" if is_whole else "z,.3f").replace("-", "$-$")

    return pl.Series(column.name, [cell(value) for value in column], pl.String)


def document(files: list[str]) -> str:
    """Return a LaTeX document that puts each of these files on a page of its own."""
    preamble = [r"\documentclass{article}", r"\usepackage[T1]{fontenc}", r"\usepackage{graphicx}"]
    inputs = [rf"\input{{{name}}}\clearpage" for name in files]
    return "\n".join([*preamble, r"\begin{document}", *inputs, r"\end{document}", ""])
