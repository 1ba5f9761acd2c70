"""`fairvalue prune`."""

import click

from fairvalue_assets.lineage.prune import prune
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger


@click.command("prune")
@click.option("--keep", type=click.IntRange(min=1), default=3, show_default=True, help="Versions to keep.")
def command(keep: int) -> None:
    """Delete all but each asset's latest versions. What they were built from, and all releases, stay."""
    home = Home.open()
    with home.alone():
        files, size = prune(Ledger(home), keep)
    click.echo(f"Deleted {files:,} old outputs, {size / 1e6:,.1f} MB.")
