"""`fairvalue ui`."""

import os
import runpy
import signal
import socket
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click
import uvicorn
from dotenv import dotenv_values

from fairvalue_assets.cli.options import public_url_option
from fairvalue_assets.cli.output import note
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.defaults import current_inputs
from fairvalue_assets.orchestration.files import write_bytes
from fairvalue_assets.orchestration.gateway import HOST, Gateway
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.instance import set_log_level
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.sources.releases import PINNED_DATE, load_release

_WORKSPACE = (
    "load_from: [python_module: {module_name: fairvalue_assets.launchpad, location_name: fairvalue}]\n"
)
_TICK_SECONDS = "1800"  # a tick may have to download a release


@click.command("ui")
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@click.option("--source", metavar="DIR|ZIP|URL", help="Give the home this source first.")
@public_url_option
@click.option(
    "--read-only", is_flag=True, help="Nothing can be launched, switched or deleted in the browser."
)
def command(port: int, source: str | None, public_url: str | None, read_only: bool) -> None:
    """Start the Dagster UI and its daemon on this home, on loopback."""
    home = Home.open()
    listener = _listen(port)
    if source is not None:
        from fairvalue_assets.orchestration.runs.inputs import take_inputs

        take_inputs(home, source)
    release = current_inputs(home).release
    Ledger(home).add_snapshot(load_release(home, release).last_valuation if release else PINNED_DATE)
    workspace = home.dagster_folder / "ui" / "workspace.yaml"
    write_bytes(workspace, _WORKSPACE.encode())
    set_log_level(home.dagster_folder)
    for kind in ("SCHEDULE", "SENSOR"):
        os.environ.setdefault(f"DAGSTER_{kind}_GRPC_TIMEOUT_SECONDS", _TICK_SECONDS)
    _set_environment(home)
    _move_to(workspace.parent)

    gateway = Gateway(home.objects, _free_port(), public_url or "")
    Thread(target=_serve, args=[gateway, listener], daemon=True).start()
    address = f"http://{HOST}:{port}{gateway.prefix}"
    behind = f", for the proxy at {public_url}" if public_url else ""
    note(f"The UI for {home.folder} is starting at {address}{behind}. Ctrl-C stops it.")

    # `dagster dev` has no options for these two, but the web server that it starts reads them.
    os.environ["DAGSTER_WEBSERVER_PATH_PREFIX"] = gateway.prefix
    if read_only:
        os.environ["DAGSTER_WEBSERVER_READ_ONLY"] = "true"
    # Dagster treats SIGTERM as it finds Ctrl-C treated, and a job in a script's background ignores that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # `dagster dev` works, but says that `dg`, which an installed FairValue does not need, supersedes it.
    warnings.filterwarnings("ignore", "Function `dev_command` is superseded")
    sys.argv[1:] = ["dev", "--workspace", str(workspace), "--host", HOST, "--port", str(gateway.dagster_port)]
    sys.argv += ["--log-level", "warning"]
    runpy.run_module("dagster", run_name="__main__")


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UserError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms to be sent
    return listener


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def _serve(gateway: Gateway, listener: socket.socket) -> None:
    """Serve from the moment that Dagster's web server does. Until then, a browser that comes early waits."""
    while True:
        with suppress(ConnectionError), socket.create_connection((HOST, gateway.dagster_port)):
            break
        time.sleep(0.2)
    uvicorn.Server(uvicorn.Config(gateway.app(), log_config=None, access_log=False)).run([listener])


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
