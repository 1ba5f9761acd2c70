"""The same commands under 0.2.0 and now, and the questions that only today's can answer."""

import shutil
from contextlib import chdir
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP
from fairvalue_assets.fairness.gaps import POOLED, CodedGroups, regression_data
from fairvalue_assets.fairness.groupings import ORIGIN
from fairvalue_assets.fairness.stored_audit import StoredAudit
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.notebook import load
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.benchmarks.timing import best_in_turns, command, row, stopwatch
from fairvalue_tests.released import unpack


@dataclass(frozen=True)
class Released:
    """0.2.0's code, and a home of its own."""

    folder: Path

    @property
    def home(self):
        return self.folder / "home"

    def in_use(self):
        """Within it, `python -m fairvalue_assets` is 0.2.0."""
        code = self.folder / "code"
        if not code.exists() and not unpack("949c2ae", code):
            raise RuntimeError("this checkout lacks the project's history")
        return chdir(code)

    def command(self, *arguments):
        with self.in_use():
            return command(self.home, *arguments)


def against_the_release(home, released, release, snapshot):
    """Both homes start empty. The two take turns, and each short command's best of three counts."""
    run = ["run", "--source", release, "--snapshot", snapshot]

    def both(name, arguments, repeats=3):
        ours, baseline = best_in_turns(partial(command, home), released.command, arguments, repeats)
        return row(name, ours, baseline, "0.2.0")

    yield both("Everything, cold", run, 1)
    yield both("run, with nothing to do", run)
    player = load("player_features", home=home).sort("minutes")["player_id"][-1]
    short = (["show"], ["show", "model_metrics"], ["why", "model_metrics"], ["players"], ["audit"])
    for arguments in (*short, ["player", player]):
        yield both(" ".join(map(str, arguments)), arguments)
    yield both("Everything, after a new bootstrap size", [*run, "--set", "bootstrap_replicates=1000"], 1)
    yield both("why fairness_metrics, after that", ["why", "fairness_metrics"])
    yield both("A snapshot a month away, in that home", [*run[:-1], snapshot - timedelta(days=30)], 1)


def new_commands(built, folder):
    """On a copy of the home, against the least that any command takes."""
    home = shutil.copytree(built, folder / "home")
    players = load("player_features", home=home)
    ids = load("panel_residuals", home=home).select(pl.col("player_id").unique().sort())
    groups = ids.with_columns(**{f"g{number}": pl.col("player_id").hash(number) % 3 for number in range(100)})
    groups.write_csv(folder / "100-groupings.csv")
    controls = ids.with_columns(**{f"c{number}": pl.col("player_id").hash(number) % 9 for number in range(9)})
    controls.write_csv(folder / "controls.csv")
    typed = players.select("age", "position", "league", "minutes", "goals_per90")
    for rows in (sizes := (10, 10_000, 100_000)):
        typed.sample(rows, with_replacement=True, seed=0).write_csv(folder / f"{rows}-rows.csv")
    variant = ["--experiment", "regulars"]
    command(home, "run", *variant, "--set", "min_minutes=1500", "--select", "population_funnel")
    floor = min(command(home, "show", "population_funnel") for _ in range(3))
    for arguments in [
        ["audit"],
        ["audit", "--pooled"],
        ["audit", "--decompose", "--controls", folder / "controls.csv"],
        ["audit", "--decompose", "--controls", folder / "controls.csv", "--pooled"],
        ["audit", "--groups", folder / "100-groupings.csv"],
        ["audit", "--pooled", "--groups", folder / "100-groupings.csv"],
        ["players"],
        ["players", "--movers"],
        ["player", players["player_id"][0], "--history"],
        *(["predict", folder / f"{rows}-rows.csv", "--format", "csv"] for rows in sizes),
        ["export", folder / "export"],
        ["reproduce", folder / "export"],  # all is in the memo, here and below, so this is the fixed cost
        ["why", "population_funnel", *variant, "--isolate"],
    ]:
        work = " ".join(getattr(word, "name", str(word)) for word in arguments)
        yield row(work, command(home, *arguments), floor, "show")


def pooled_audit(home):
    """The premiums by origin beside pyfixest's, from the same rows and controls, the best of three each."""
    import pyfixest

    ledger = Ledger(home)
    audit = StoredAudit(Results.open(ledger, "oof_predictions"))
    held_out = audit.held_out("enriched", POOLED)
    coded = CodedGroups.of(ORIGIN, held_out.rows, home.settings().min_group_size)
    proxies, known = held_out.proxies.probabilities(coded.codes), coded.codes != NO_GROUP
    members = {f"group_{code}": pl.Series(coded.codes == code).cast(float) for code, _ in coded.pairs}
    controls = {f"proxy_{place}": pl.Series(values) for place, values in enumerate(proxies)}
    rows = held_out.rows.select(
        "player_id",
        "predicted_log_value",
        club=pl.coalesce("club_id", -pl.col("player_id")),
        residual=pl.col("log_value") - pl.col("predicted_log_value"),
        cell=pl.struct("league", "valuation_date").rank("dense"),
        **members | controls,
    )
    frame = rows.filter(known).to_pandas()

    def ours():
        data = regression_data(held_out.rows, POOLED, "league").with_groups(coded.codes, proxies).where(known)
        found = [
            data.compare(*pair, data.sizes(*pair, 1), type(data).adjusted_premium) for pair in coded.pairs
        ]
        return np.array([(one["estimate"], one["standard_error"]) for one in found])

    def theirs():
        formula = f"residual ~ {' + '.join([*members, 'predicted_log_value', *controls])} | cell"
        fit = pyfixest.feols(formula, frame, vcov={"CRV1": "player_id + club"}, fixef_rm="none")
        return np.column_stack([fit.coef()[list(members)], fit.se()[list(members)]])

    timed = {
        work: min((stopwatch(work) for _ in range(3)), key=lambda one: one[0]) for work in (ours, theirs)
    }
    (seconds, found), (their_seconds, expected) = timed.values()
    return {
        "valuations": len(frame),
        "seconds": seconds,
        "pyfixest_seconds": their_seconds,
        "times_faster": their_seconds / seconds,
        "largest_difference_in_estimates": abs(found - expected)[:, 0].max(),
        "least_ratio_of_errors": (found / expected)[:, 1].min(),
        "largest_ratio_of_errors": (found / expected)[:, 1].max(),
    }


def sweeps(folder, release, snapshot):
    """Each in an empty home."""
    sweep = ["sweep", "--source", release, "--snapshot", snapshot]
    one = command(folder / "one", *sweep)
    yield row("One cell", one)
    nine = command(folder / "nine", *sweep, "--vary", "min_minutes=450,900,1800", "--vary", "seed=0,1,2")
    yield row("Three thresholds by three seeds", nine, one, "one cell")
