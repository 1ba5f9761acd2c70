"""`fairvalue run`."""

from datetime import date
from pathlib import Path

import click

from fairvalue_assets.cli.options import IsoDate, parse_pairs, set_option
from fairvalue_assets.errors import UserError


@click.command("run")
@click.option("--source", metavar="DIR|ZIP|URL", help="Default: the home's, else the public bucket.")
@click.option("--release", metavar="ID", help="An archived release, instead of the source's.")
@click.option("--big-five", metavar="DIR", help="FBref tables, for the pricing study. '' forgets them.")
@click.option("--groups", metavar="FILE", help="player_id and a column for each grouping. '' forgets it.")
@click.option(
    "--snapshot", "snapshots", type=IsoDate(), multiple=True, help="Default: the last valuation date."
)
@click.option("--select", "selection", multiple=True, metavar="ASSET", help="Only this and its ancestors.")
@set_option
@click.option("--settings", "settings_file", type=click.Path(path_type=Path), help="A TOML file of settings.")
@click.option("--force", is_flag=True, help="Recompute even what is current.")
def command(
    source: str | None,
    release: str | None,
    snapshots: tuple[date, ...],
    selection: tuple[str, ...],
    pairs: tuple[str, ...],
    settings_file: Path | None,
    force: bool,
    **attached: str | None,
) -> None:
    """Build what is missing or stale. The home remembers --source, --big-five and --groups."""
    from fairvalue_assets.cli.headlines import print_headlines
    from fairvalue_assets.cli.launch import build_snapshot
    from fairvalue_assets.definitions import defs
    from fairvalue_assets.runs.inputs import take_inputs
    from fairvalue_assets.runs.plan import with_ancestors
    from fairvalue_assets.settings import read_settings_file
    from fairvalue_assets.store.home import Home
    from fairvalue_assets.store.records import Ledger

    if source is not None and release:
        raise UserError("Give --source or --release, not both.")
    home = Home.open()
    settings = home.settings(
        (read_settings_file(settings_file) if settings_file else {}) | parse_pairs(pairs)
    )
    nodes = with_ancestors(defs.resolve_asset_graph(), ",".join(selection).replace(",", " ").split())
    inputs = take_inputs(home, source, release, once=False, **attached)
    failures = []
    for snapshot in sorted(set(snapshots)) or (None,):
        try:
            print_headlines(
                Ledger(home), build_snapshot(home, inputs, settings, snapshot, nodes, force=force)
            )
        except UserError as error:  # one unusable date does not cost the others
            failures.append(str(error))
    if failures:
        raise UserError(*"\n".join(failures).splitlines())
