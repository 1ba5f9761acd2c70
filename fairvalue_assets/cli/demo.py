"""`fairvalue demo`."""

import logging
import os
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from fairvalue_assets.cli.headlines import print_headlines
from fairvalue_assets.cli.launch import all_nodes, build_snapshot
from fairvalue_assets.cli.options import parse_pairs, set_option
from fairvalue_assets.cli.output import note
from fairvalue_assets.lineage.defaults import Archived, current_inputs
from fairvalue_assets.orchestration.files import PARTIAL
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs.plan import nodes_to_build
from fairvalue_assets.pricing.archive import BIG_FIVE
from fairvalue_assets.simulation.release import write_release
from fairvalue_assets.sources.archive import take_release
from fairvalue_assets.sources.releases import list_releases


@click.command("demo")
@click.option("--scale", default=1.0, show_default=True, help="The release's size, against upstream's.")
@set_option
def command(scale: float, pairs: tuple[str, ...]) -> None:
    """Build everything on a simulated release, offline. Real results are never replaced."""
    home = Home.open()
    settings = home.settings(parse_pairs(pairs))
    if current_inputs(home).source or not all(release.simulated for release in list_releases(home)):
        apart = str(home.folder / "demo")
        os.environ["FAIRVALUE_HOME"] = apart  # the run's steps look there too
        home = Home.open()
        note(f"This home has its own data, so the demo's is apart: FAIRVALUE_HOME={shlex.quote(apart)}")
    note("Simulating a release. Its players and figures are invented.")
    logging.getLogger("fairvalue").setLevel(logging.ERROR)  # the reader's notes would name scratch files
    with home.in_use():
        inputs = _simulated_inputs(home, scale)
        nodes = nodes_to_build(all_nodes(home), (), settings.models)
        records = build_snapshot(home, inputs, settings, None, nodes)
    print_headlines(Ledger(home), records)


def _simulated_inputs(home: Home, scale: float) -> Archived:
    with TemporaryDirectory(dir=home.folder, suffix=PARTIAL) as scratch:
        write_release(Path(scratch), scale=scale, dirty=False)  # a first run should warn of nothing
        release = take_release(home, scratch)
        big_five = BIG_FIVE.take(home, Path(scratch, "big-five"))
    inputs = Archived.model_validate({"release": release.id, BIG_FIVE.name: big_five})
    home.write_json("inputs", inputs.model_dump())
    return inputs
