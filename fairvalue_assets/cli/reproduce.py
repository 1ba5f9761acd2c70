"""`fairvalue reproduce`."""

from pathlib import Path

import click
import polars as pl

from fairvalue_assets import __version__
from fairvalue_assets.cli.launch import all_nodes, build_snapshot
from fairvalue_assets.cli.options import file_options, format_option
from fairvalue_assets.cli.output import note, print_table
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.defaults import ATTACHMENTS, Archived, current_inputs
from fairvalue_assets.lineage.experiments.manifest import MANIFEST, Manifest, read_manifest
from fairvalue_assets.lineage.experiments.reproduce import MATCHING, compare_tables, faulty_files
from fairvalue_assets.lineage.experiments.verify import State, file_states
from fairvalue_assets.lineage.ledgers import experiment_names, recalled_options, remember_options
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs.inputs import take_inputs
from fairvalue_assets.orchestration.runs.plan import nodes_to_build, with_ancestors
from fairvalue_assets.settings import parse_settings
from fairvalue_assets.sources.releases import list_releases

_EXPERIMENT = "reproduced"
_MARK = "made_by_reproduce"  # among an experiment's options, until `run` is given others for it


@click.command("reproduce")
@click.argument("path", metavar="MANIFEST", type=click.Path(exists=True, path_type=Path))
@file_options
@format_option("table", "csv", "json")
def command(path: Path, format_: str, **files: str | None) -> None:
    """Rebuild an export, and say which tables match. It fails if any differs, or a file was changed."""
    path = path / MANIFEST if path.is_dir() else path
    manifest, home = read_manifest(path), Home.open()
    settings = parse_settings(manifest.settings)
    states = file_states(path.parent, manifest)
    if manifest.fairvalue != __version__:
        note(f"The export is from FairValue {manifest.fairvalue}, and this is {__version__}.")
    experiment = _free_experiment(home) if current_inputs(home).release else None
    inputs = _inputs(home, manifest, files, once=bool(experiment))
    if experiment:
        note(f"This home has results of its own, so these go beside them: --experiment {experiment}.")
        options = {"settings": manifest.settings, "release": inputs.release, _MARK: True}
        remember_options(home, experiment, options)
    if inputs.release != manifest.archived["release"]:
        note(f"This is release {inputs.release}, and the export's was {manifest.archived['release']}.")
    graph = nodes_to_build(all_nodes(home), (), settings.models)
    nodes = with_ancestors(graph, [node.name for node in graph if node.name in manifest.assets])
    with home.in_use():
        rebuilt = build_snapshot(home, inputs, settings, manifest.snapshot, nodes, experiment=experiment)
    _report(compare_tables(Ledger(home), manifest, path.parent, rebuilt), states, format_)


def _report(tables: pl.DataFrame, states: dict[str, State], format_: str) -> None:
    """Print the verdicts, faults first, and raise a UserError if there is any fault."""
    files = faulty_files(states)
    matches = pl.col("result").is_in(MATCHING)
    print_table(pl.concat([files, tables]).sort(matches, maintain_order=True), format_)
    if unchecked := [name for name, state in states.items() if state == "unchecked"]:
        note(f"Not checked, as the manifest has no checksums for them: {', '.join(unchecked)}.")
    failures = []
    if files.height:
        failures.append(f"{files.height} of the export's {len(states)} files are edited or missing.")
    if differing := tables.filter(~matches).height:
        failures.append(f"{differing} of {tables.height} tables do not match.")
    if failures:
        raise UserError(" ".join(failures))
    note(f"All {tables.height} tables match, and {len(states) - len(unchecked)} files are as exported.")


def _free_experiment(home: Home) -> str:
    """Return "reproduced", or if the user has an experiment of that name, "reproduced-2" and so on."""
    taken = {name.lower() for name in experiment_names(home) if _MARK not in recalled_options(home, name, {})}
    name, number = _EXPERIMENT, 1
    while name in taken:
        number += 1
        name = f"{_EXPERIMENT}-{number}"
    return name


def _inputs(home: Home, manifest: Manifest, files: dict[str, str | None], *, once: bool) -> Archived:
    """Return the inputs that were named, else the export's own where this home has them archived."""
    wanted = manifest.archived
    kept = {}
    for name, kind in ATTACHMENTS.items():
        if files[name] is None and (content_id := wanted.get(name)):
            if not kind.kept(home, content_id):
                raise UserError(f"The export was built with {kind.title}. Give them with --{kind.option}.")
            kept[name] = content_id
    has_release = files["source"] is None and any(one.id == wanted["release"] for one in list_releases(home))
    named = {name: files[name] or "" for name in ATTACHMENTS}
    taken = take_inputs(home, files["source"], wanted["release"] if has_release else None, once=once, **named)
    return taken.model_copy(update=kept)
