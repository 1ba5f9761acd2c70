"""`fairvalue run`."""

from datetime import date
from pathlib import Path
from typing import Any

import click

from fairvalue_assets.cli.options import IsoDate, file_options, names_in, parse_pairs, set_option
from fairvalue_assets.errors import UserError

_ALERTED = 3  # 1 is an error, and 2 a mistake in the command


@click.command("run")
@file_options
@click.option("--release", metavar="ID", help="An archived release, instead of the source's.")
@click.option(
    "--snapshot", "snapshots", type=IsoDate(), multiple=True, help="Default: the last valuation date."
)
@click.option("--select", "selection", multiple=True, metavar="ASSET", help="Only this and its ancestors.")
@set_option
@click.option("--settings", "settings_file", type=click.Path(path_type=Path), help="A TOML file of settings.")
@click.option(
    "--experiment", metavar="NAME", help="Build beside the main results. The name remembers the rest."
)
@click.option("--fail-on", multiple=True, metavar="ALERT", help="Exit 3 on retrain, damage, headline or any.")
@click.option("--force", is_flag=True, help="Recompute even what is current.")
def command(
    snapshots: tuple[date, ...],
    selection: tuple[str, ...],
    pairs: tuple[str, ...],
    settings_file: Path | None,
    experiment: str | None,
    fail_on: tuple[str, ...],
    force: bool,
    **files: str | None,
) -> None:
    """Build what is missing or stale. The home remembers --source and the files given beside it."""
    from fairvalue_assets.cli.headlines import print_headlines
    from fairvalue_assets.cli.launch import all_nodes, build_snapshot
    from fairvalue_assets.cli.output import note
    from fairvalue_assets.lineage.alerts import alerts_named, raised
    from fairvalue_assets.lineage.defaults import current_inputs
    from fairvalue_assets.lineage.ledgers import MAIN, recalled_options, remember_options
    from fairvalue_assets.orchestration.home import Home
    from fairvalue_assets.orchestration.records import Ledger
    from fairvalue_assets.orchestration.runs.inputs import take_inputs
    from fairvalue_assets.orchestration.runs.plan import nodes_to_build
    from fairvalue_assets.settings import read_settings_file
    from fairvalue_assets.sources.releases import load_release

    if files["source"] is not None and files["release"]:
        raise UserError("Give --source or --release, not both.")
    home = Home.open()
    if experiment == MAIN:
        experiment = None

    options: dict[str, Any] = {name: value for name, value in files.items() if value is not None}
    overrides = read_settings_file(settings_file) if settings_file else {}
    overrides |= parse_pairs(pairs)
    if overrides:
        options["settings"] = overrides
    if experiment is not None:
        options = recalled_options(home, experiment, options)
    settings = home.settings(options.get("settings"))
    named_files = {name: options[name] for name in files if name in options}

    alerts = alerts_named(names_in(fail_on))
    selected = names_in(selection)
    if selected:  # an alert needs the asset that it watches
        selected += [asset for asset, _ in alerts.values()]

    failures, alarms = [], []
    with home.in_use():
        nodes = nodes_to_build(all_nodes(home), selected, settings.models)
        # An experiment's files do not replace those that the home remembers.
        for_this_run_only = bool(experiment and named_files and current_inputs(home).release)
        inputs = take_inputs(home, **named_files, once=for_this_run_only)
        if experiment:
            paths = {name: inputs.path_of(name) or "" for name in named_files if name != "release"}
            remember_options(home, experiment, options | paths)
        for snapshot in sorted(set(snapshots)) or (None,):  # None is the release's last valuation date
            try:
                records = build_snapshot(
                    home, inputs, settings, snapshot, nodes, force=force, experiment=experiment
                )
                print_headlines(Ledger(home), records)
                alarms += raised(alerts, records)
            except UserError as error:  # one unusable date does not cost the others
                failures.append(str(error))
    if age := load_release(home, inputs.release or "").age_in_words(date.today()):
        note(age)
    if failures:
        raise UserError(*"\n".join(failures).splitlines())
    if alarms:
        note(f"Alerts: {', '.join(dict.fromkeys(alarms))}. The results are stored.")
        raise SystemExit(_ALERTED)
