"""The files that an export makes from its tables: CSV, figures and LaTeX."""

from collections.abc import Collection

import polars as pl

from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.lineage.experiments.curve import specification_curve
from fairvalue_assets.lineage.experiments.latex import MAIN_TABLES, as_latex, document
from fairvalue_assets.lineage.experiments.manifest import Manifest
from fairvalue_assets.lineage.experiments.sweep import SWEEP
from fairvalue_assets.plots import render
from fairvalue_assets.spreadsheets import as_csv

ALL_TABLES = "tables.tex"


def file_stem(asset: str) -> str:
    return asset.replace("/", "-")


def files_from(asset: str, table: pl.DataFrame, manifest: Manifest) -> dict[str, bytes]:
    """Return, by file name, the table's CSV, and its figure and LaTeX if it has them."""
    stem = file_stem(asset)
    files = {f"{stem}.csv": as_csv(table).encode()}
    plot = specification_curve if asset == SWEEP else getattr(CALCULATIONS.get(asset), "plot", None)
    if plot and table.height:
        files[f"figures/{stem}.svg"] = render(plot, table, "svg", manifest.simulated)
    source = "Simulated data: not findings." if manifest.simulated else f"Snapshot {manifest.snapshot}."
    if asset in MAIN_TABLES and (latex := as_latex(asset, table, source)):
        files[f"tables/{stem}.tex"] = latex.encode()
    return files


def all_tables(files: Collection[str]) -> bytes:
    """Return the LaTeX document that typesets the tables among these files."""
    return document([f"tables/{asset}" for asset in MAIN_TABLES if f"tables/{asset}.tex" in files]).encode()
