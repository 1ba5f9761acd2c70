"""`fairvalue serve`."""

import gc
import socket
from contextlib import suppress
from datetime import date

import click
import uvicorn

from fairvalue_assets.cli.options import experiment_option, public_url_option, snapshot_option
from fairvalue_assets.cli.output import note, note_results
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.serving.app import HOST, create_app
from fairvalue_assets.serving.following import Follower


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@public_url_option
@snapshot_option
@experiment_option
def command(experiment: str | None, port: int, public_url: str | None, snapshot: date | None) -> None:
    """Serve the HTTP API and the studio on loopback, from the newest snapshot that a run has finished."""
    follower = Follower(open_ledger(experiment), snapshot)
    served = follower.latest()
    note_results(served.results, served.origin.stale)
    app = create_app(served, follower, public_url)
    gc.set_threshold(20_000)  # imports are over, and a refusal's traceback holds its tables until collected
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UserError(f"Cannot listen on port {port}: {error.strerror}. Try another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms to be sent
    address = f"http://{HOST}:{listener.getsockname()[1]}"
    if public_url:
        note(f"Listening at {address}, for a proxy that passes on the path and the Host header unchanged.")
    studio = public_url or address
    note(f"The studio is at {studio}, and the API is described at {studio}/docs. Ctrl-C stops it.")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
