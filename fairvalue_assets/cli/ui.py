"""`fairvalue ui`."""

import os
import runpy
import sys
import warnings
from pathlib import Path

import click
from dotenv import dotenv_values

from fairvalue_assets.cli.output import note
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.defaults import current_inputs
from fairvalue_assets.orchestration.files import write_bytes
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.links import FILES_PORT, serve_files
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.sources.releases import PINNED_DATE, load_release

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
        from fairvalue_assets.orchestration.runs.inputs import take_inputs

        take_inputs(home, source)
    release = current_inputs(home).release
    Ledger(home).add_snapshot(load_release(home, release).last_valuation if release else PINNED_DATE)
    workspace = home.dagster_folder / "ui" / "workspace.yaml"
    write_bytes(workspace, _WORKSPACE.encode())
    for kind in ("SCHEDULE", "SENSOR"):
        os.environ.setdefault(f"DAGSTER_{kind}_GRPC_TIMEOUT_SECONDS", _TICK_SECONDS)
    _set_environment(home)
    _move_to(workspace.parent)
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


def _set_environment(home: Home) -> None:
    """Point the environment at this home, and take every other variable from `.env`, as Dagster does."""
    homes = {"FAIRVALUE_HOME": str(home.folder), "DAGSTER_HOME": str(home.dagster_folder)}
    os.environ |= homes
    try:
        from_file = {name: value for name, value in dotenv_values(".env").items() if value is not None}
    except UnicodeDecodeError:
        raise UserError(f"{Path('.env').resolve()} is not UTF-8 text. Save it so, or move it.") from None
    for name, folder in homes.items():
        if from_file.get(name, folder) != folder:
            note(f"{name} in .env is ignored: the UI opens the same home as every other command.")
    os.environ |= from_file | homes


def _move_to(folder: Path) -> None:
    """Change to a folder with no `.env`, which each of Dagster's services would lay over its environment.

    Imports still find what they would have, and `launchpad` takes the runs back to the working folder.
    """
    here = Path.cwd()
    search_path = [here / entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, [here, *search_path]))
    os.environ["FAIRVALUE_WORKING_FOLDER"] = str(here)
    os.chdir(folder)
