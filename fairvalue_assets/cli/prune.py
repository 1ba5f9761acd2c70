"""`fairvalue prune`."""

import click

from fairvalue_assets.lineage.ledgers import delete_experiment, open_ledger
from fairvalue_assets.lineage.prune import prune, require_whole_log
from fairvalue_assets.orchestration.home import Home


@click.command("prune")
@click.option("--keep", type=click.IntRange(min=1), default=3, show_default=True, help="Versions to keep.")
@click.option("--experiment", metavar="NAME", help="Delete this experiment too.")
def command(keep: int, experiment: str | None) -> None:
    """Delete all but each asset's latest versions. What they were built from, and all releases, stay.

    Runs that made none of those go too, with their history.
    """
    home = Home.open()
    with home.exclusive():
        require_whole_log(home)
        ledger = open_ledger(experiment, home)
        if ledger.experiment:
            delete_experiment(ledger)
        pruned = prune(home, keep)
    megabytes = pruned.bytes_freed / 1e6
    click.echo(f"Deleted {pruned.outputs:,} old outputs and {pruned.runs:,} old runs, {megabytes:,.1f} MB.")
