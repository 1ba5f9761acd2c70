"""`fairvalue ui`."""

import os
import runpy
import sys
import warnings

import click

from fairvalue_assets.cli.output import note
from fairvalue_assets.lineage.current import current_inputs
from fairvalue_assets.sources.releases import PINNED_DATE, load_release
from fairvalue_assets.store.files import write_bytes
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.links import FILES_PORT, serve_files
from fairvalue_assets.store.records import Ledger

_WORKSPACE = (
    "load_from: [python_module: {module_name: fairvalue_assets.launchpad, location_name: fairvalue}]\n"
)
_TICK_SECONDS = "1800"  # a tick may have to download a release


@click.command("ui")
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@click.option("--source", metavar="DIR|ZIP|URL", help="Give the home this source first.")
def command(port: int, source: str | None) -> None:
    """Start the Dagster UI and its daemon on this home, on loopback."""
    home = Home.open()
    if source is not None:
        from fairvalue_assets.runs.inputs import take_inputs

        take_inputs(home, source)
    release = current_inputs(home).release
    Ledger(home).add_snapshot(load_release(home, release).last_valuation if release else PINNED_DATE)
    workspace = home.dagster_folder / "workspace.yaml"
    write_bytes(workspace, _WORKSPACE.encode())
    for kind in ("SCHEDULE", "SENSOR"):
        os.environ.setdefault(f"DAGSTER_{kind}_GRPC_TIMEOUT_SECONDS", _TICK_SECONDS)
    os.environ |= {"FAIRVALUE_HOME": str(home.folder), "DAGSTER_HOME": str(home.dagster_folder)}
    try:
        serve_files(home.objects, FILES_PORT)
    except OSError:
        note(f"Port {FILES_PORT} is taken, perhaps by another home's UI, so links to files may not work.")
    note(f"The UI for {home.folder} is starting at http://127.0.0.1:{port}. Ctrl-C stops it.")
    # `dagster dev` works, but says that `dg`, which an installed FairValue does not need, supersedes it.
    warnings.filterwarnings("ignore", "Function `dev_command` is superseded")
    sys.argv[1:] = ["dev", "--workspace", str(workspace), "--host", "127.0.0.1", "--port", str(port)]
    sys.argv += ["--log-level", "warning"]
    runpy.run_module("dagster", run_name="__main__")
