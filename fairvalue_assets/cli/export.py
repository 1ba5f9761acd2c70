"""`fairvalue export`."""

from datetime import date
from pathlib import Path

import click

from fairvalue_assets.cli.options import experiment_option, names_in, snapshot_option
from fairvalue_assets.cli.output import note_results, say
from fairvalue_assets.lineage.experiments.export import export
from fairvalue_assets.lineage.experiments.manifest import MANIFEST
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.orchestration.files import local_path


@click.command("export")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@snapshot_option
@experiment_option
@click.option("--select", "selection", multiple=True, metavar="ASSET", help="Only these assets' files.")
@click.option(
    "--raw", is_flag=True, help="The input tables and fitted models too. Others keep rights in the data."
)
def command(
    folder: Path, snapshot: date | None, experiment: str | None, selection: tuple[str, ...], raw: bool
) -> None:
    """Write a snapshot's tables, figures, LaTeX and report into DIR, with a manifest for `reproduce`."""
    results = Results.open(open_ledger(experiment), "population", snapshot)
    folder = local_path(folder)
    note_results(results, results.stale_because())
    manifest = export(results, folder, raw=raw, selection=names_in(selection))
    say(
        f"Wrote {len(manifest.files)} files to {folder}.",
        f"`fairvalue reproduce {folder / MANIFEST}` rebuilds them.",
    )
