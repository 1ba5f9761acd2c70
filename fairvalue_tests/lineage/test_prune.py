"""What `prune` gives back beside the old outputs: the memo, and Dagster's log."""

import dagster as dg

from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue

POPULATION = ["run", "--select", "population", "--set"]


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def run_ids(home):
    return [run.run_id for run in home.instance.get_runs()]


def test_unneeded_runs_and_memos_go_and_what_is_kept_is_still_traced(audited):
    @dg.asset
    def kept_elsewhere():
        return 1

    theirs = dg.materialize(
        [kept_elsewhere], instance=audited.instance, resources={"io_manager": dg.mem_io_manager}
    )
    for minutes in (900, 1000, 1100, 1200):
        fairvalue(audited, *POPULATION, f"min_minutes={minutes}")
    last, before_last, *unneeded, _, first = run_ids(audited)
    (audited.folder / "memo" / "of-another-installation.json").write_text("{}")
    sizes = {name: size_of(audited.folder / name) for name in ("memo", "dagster")}
    states, why = as_json(audited, "show"), as_json(audited, "why", "population")

    assert "and 2 old runs" in fairvalue(audited, "prune", "--keep", "2").stdout
    assert run_ids(audited) == [last, before_last, theirs.run_id, first]
    assert not [path for path in audited.folder.rglob("*.db*") if path.name.startswith(tuple(unneeded))]
    assert all(size_of(audited.folder / name) < size for name, size in sizes.items())
    assert not (audited.folder / "memo" / "of-another-installation.json").exists()
    assert [bool(audited.instance.all_logs(run)) for run in run_ids(audited)] == [True, True, True, False]
    assert (as_json(audited, "show"), as_json(audited, "why", "population")) == (states, why)
    assert Ledger(audited).latest("model_metrics").run_id == first

    assert "0 old outputs and 0 old runs" in fairvalue(audited, "prune", "--keep", "2").stdout
    assert " 0 assets computed" in fairvalue(audited, *POPULATION, "min_minutes=1100").stderr
