"""`fairvalue simulate`."""

from pathlib import Path
from typing import Any

import click

from fairvalue_assets.orchestration.files import local_path
from fairvalue_assets.simulation.release import write_release


@click.command("simulate")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--scale", default=1.0, show_default=True, help="1 gives about 5,800 eligible players.")
@click.option("--premium", default=0.0, show_default=True, help="Added to non-UEFA players' log values.")
@click.option("--uefa-foreign-premium", default=0.0, show_default=True, help="The same for UEFA foreigners.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def command(folder: Path, **options: Any) -> None:
    """Write a simulated release in upstream's format, with FBref-like tables in DIR/big-five."""
    write_release(local_path(folder), **options)
    click.echo(f"Wrote a simulated release to {folder}")
