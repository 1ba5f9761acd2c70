"""Every stage beside its baseline: `python -m fairvalue_tests.benchmarks --help`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import polars as pl

from fairvalue_assets.cli.options import IsoDate
from fairvalue_assets.cli.output import print_table
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.simulation.release import write_release
from fairvalue_assets.sources.archive import take_release
from fairvalue_tests.benchmarks import (
    api,
    bootstrap,
    counterfactuals,
    interfaces,
    pricing,
    questions,
    stages,
    timing,
)

PARTS = (
    "released",  # first, as it builds the homes that others use, and must find them empty
    "features",
    "tuning",
    "flaml",
    "bootstrap",
    "commands",
    "counterfactuals",
    "pricing",
    "demo",
    "backfill",
    "years",
    "sizes",
    "api",
    "questions",
    "audit",
    "sweep",
)
FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--release", type=FOLDER, help="A folder of .csv.gz tables. Default: a simulated release.")
@click.option("--big-five", type=FOLDER, help="FBref tables. Default: the release's big-five folder.")
@click.option("--known-matches", help="A CSV to score the matcher against.")
@click.option("--snapshot", type=IsoDate(), help="Default: the release's last valuation date.")
@click.option("--scale", "scales", multiple=True, default=[1.0], help="For `sizes`; give several to compare.")
def main(parts, release, big_five, known_matches, snapshot, scales):
    """Time PARTS, by default all of them, in homes of their own. Run it on a quiet machine."""
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if release is None:
            write_release(release := scratch / "release", seed=1)
        found = take_release(Home.open(scratch / "probe"), str(release))
        snapshot = snapshot or found.last_valuation
        click.echo(f"{'SIMULATED release' if found.simulated else 'Release'} {found.id}, snapshot {snapshot}")

        run = ["run", "--source", release, "--snapshot", snapshot]
        released = questions.Released(scratch / "released")

        def built_home():
            timing.command(scratch / "built", *run)
            return scratch / "built"

        def serve_both():
            released.command(*run)
            return api.against_the_release(built_home(), released)

        def built(measure):
            return _apart(measure, Home.open(built_home()))

        def study():
            files = big_five or release / "big-five"
            yield from _apart(pricing.measure, Home.open(scratch / "pricing"), release, files, known_matches)
            run = [
                "run",
                "--source",
                release,
                "--big-five",
                files,
                "--select",
                "shortlist,rolling_tests,fee_test",
            ]
            timed = timing.command(scratch / "cold", *run, "--select", "season_model_metrics,market_effects")
            yield {"figure": "whole_process_seconds", "value": f"{timed.seconds:.1f}"}

        measurements = {
            "features": lambda: stages.features(scratch / "features", release, snapshot),
            "tuning": lambda: stages.tuning(scratch / "tuning", release, snapshot),
            "flaml": lambda: stages.against_flaml(scratch / "flaml", release, snapshot),
            "bootstrap": lambda: _apart(bootstrap.measure),
            "commands": lambda: interfaces.commands(scratch / "commands", release, snapshot),
            "counterfactuals": lambda: built(counterfactuals.measure),
            "api": serve_both,
            "pricing": study,
            "demo": lambda: interfaces.demo(scratch / "demo"),
            "backfill": lambda: interfaces.backfill(scratch / "backfill", release, snapshot),
            "years": lambda: interfaces.years(scratch / "years"),
            "sizes": lambda: interfaces.sizes(scratch / "sizes", scales),
            "released": lambda: questions.against_the_release(scratch / "built", released, release, snapshot),
            "questions": lambda: questions.new_commands(built_home(), scratch / "questions"),
            "audit": lambda: built(questions.pooled_audit),
            "sweep": lambda: questions.sweeps(scratch / "sweep", release, snapshot),
        }
        for part in filter(lambda part: part in parts or not parts, PARTS):
            click.echo(f"\n{part}")
            print_table(pl.DataFrame(list(measurements[part]())))


def _apart(measure, *arguments):
    """The rows of a benchmark that times itself, with the peak memory of both its sides."""
    timed = timing.call(timing.stopwatch, measure, *arguments)
    if isinstance(timed.result, dict):
        figures = timed.result | {"peak_gb": timed.peak_gb}
        return [{"figure": name, "value": f"{value:.5g}"} for name, value in figures.items()]
    return [{**row, "peak_gb": timed.peak_gb} for row in timed.result]


if __name__ == "__main__":
    main()
