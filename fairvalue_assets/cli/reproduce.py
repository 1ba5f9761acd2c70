"""`fairvalue reproduce`."""

from pathlib import Path

import click
import polars as pl

from fairvalue_assets.cli.launch import all_nodes, build_snapshot, launching
from fairvalue_assets.cli.options import file_options, format_option
from fairvalue_assets.cli.output import note, print_table
from fairvalue_assets.errors import UserError
from fairvalue_assets.experiments.export import MANIFEST, Manifest, read_manifest
from fairvalue_assets.experiments.reproduce import MATCHING, compare_tables
from fairvalue_assets.lineage.current import ATTACHMENTS, Archived, current_inputs
from fairvalue_assets.lineage.experiments import remember_options
from fairvalue_assets.runs.inputs import take_inputs
from fairvalue_assets.runs.plan import with_ancestors
from fairvalue_assets.settings import parse_settings
from fairvalue_assets.sources.releases import list_releases
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger

_BESIDE = "reproduced"


@click.command("reproduce")
@click.argument("path", metavar="MANIFEST", type=click.Path(exists=True, path_type=Path))
@file_options
@format_option("table", "csv", "json")
def command(path: Path, format_: str, **files: str | None) -> None:
    """Rebuild an export in this home, and say which tables match. It succeeds only if all do."""
    path = path / MANIFEST if path.is_dir() else path
    manifest, home = read_manifest(path), Home.open()
    settings = parse_settings(manifest.settings)
    experiment = _BESIDE if current_inputs(home).release else None
    inputs = _inputs(home, manifest, files, once=bool(experiment))
    if experiment:
        note(f"This home has results of its own, so these go beside them: --experiment {experiment}.")
        remember_options(home, experiment, {"settings": manifest.settings, "release": inputs.release})
    if inputs.release != manifest.archived["release"]:
        note(f"This is release {inputs.release}, and the export's was {manifest.archived['release']}.")
    graph = all_nodes(home)
    nodes = with_ancestors(graph, [node.name for node in graph if node.name in manifest.assets])
    with launching(home) as ahead:
        rebuilt = build_snapshot(
            home, inputs, settings, manifest.snapshot, nodes, ahead=ahead, experiment=experiment
        )
    verdicts = compare_tables(Ledger(home), manifest, path.parent, rebuilt)
    print_table(verdicts.sort(pl.col("result").is_in(MATCHING), maintain_order=True), format_)
    if failed := verdicts.filter(~pl.col("result").is_in(MATCHING)).height:
        raise UserError(f"{failed} of {verdicts.height} tables do not match.")
    note(f"All {verdicts.height} tables match.")


def _inputs(home: Home, manifest: Manifest, files: dict[str, str | None], *, once: bool) -> Archived:
    """Those named, else the export's own where this home has them archived."""
    wanted, kept = manifest.archived, {}
    for name, kind in ATTACHMENTS.items():
        if files[name] is None and (content_id := wanted.get(name)):
            if not kind.kept(home, content_id):
                raise UserError(f"The export was built with {kind.title}. Give them with --{kind.option}.")
            kept[name] = content_id
    has_release = files["source"] is None and any(one.id == wanted["release"] for one in list_releases(home))
    named = {name: files[name] or "" for name in ATTACHMENTS}
    taken = take_inputs(home, files["source"], wanted["release"] if has_release else None, once=once, **named)
    return taken.model_copy(update=kept)
