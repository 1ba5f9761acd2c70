"""The same commands under 0.1.0 and now, and the questions that only today's can answer."""

from contextlib import chdir

import polars as pl

from fairvalue_assets.notebook import load
from fairvalue_tests.benchmarks.timing import command, row
from fairvalue_tests.released import FORMATS, unpack


def against_the_release(folder, release, snapshot):
    if not unpack(FORMATS[1], folder / "code"):
        raise RuntimeError("this checkout lacks the project's history")
    run = ["run", "--source", release, "--snapshot", snapshot]

    def both(name, arguments, repeats):
        now = min(command(folder / "now", *arguments) for _ in range(repeats))
        with chdir(folder / "code"):
            then = min(command(folder / "then", *arguments) for _ in range(repeats))
        return row(name, now, then, "0.1.0")

    yield both("Everything, cold", run, 1)
    player = load("population", home=folder / "now")["player_id"][0]
    for arguments in (run, ["show"], ["show", "model_metrics"], ["why", "model_metrics"], ["player", player]):
        yield both(" ".join(map(str, arguments[:2])), arguments, 2)


def audits(home):
    ids = load("panel_residuals", home=home).select(pl.col("player_id").unique().sort())
    groups = ids.with_columns(**{f"g{number}": pl.col("player_id").hash(number) % 3 for number in range(100)})
    groups.write_csv(home / "groups.csv")
    floor = command(home, "show", "population_funnel")
    for arguments in (
        ["audit"],
        ["audit", "--pooled"],
        ["audit", "--pooled", "--groups", home / "groups.csv"],
    ):
        yield row(" ".join(map(str, arguments[:3])), command(home, *arguments), floor, "show")


def sweeps(folder, release, snapshot):
    """Each in an empty home."""
    sweep = ["sweep", "--source", release, "--snapshot", snapshot]
    one = command(folder / "one", *sweep)
    yield row("One cell", one)
    nine = command(folder / "nine", *sweep, "--vary", "min_minutes=450,900,1800", "--vary", "seed=0,1,2")
    yield row("Three thresholds by three seeds", nine, one, "one cell")
