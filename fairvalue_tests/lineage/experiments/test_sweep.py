import pytest

from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue

SWEEP = ["sweep", "--select", "model_metrics,fairness_metrics"]


def test_cells_equal_runs_a_refused_one_spares_the_rest_and_nothing_is_built_twice(audited, tmp_path):
    before = as_json(audited, "show")
    dates = ["--snapshot", "2026-06-12", "--snapshot", "2031-01-01"]
    sweep = [*SWEEP, "--vary", "min_minutes=450,1500,0450", *dates, "--figure", tmp_path / "curve.svg"]
    cells = as_json(audited, *sweep)
    assert [(cell["min_minutes"], bool(cell["refused"])) for cell in cells] == [
        (450, False),
        (450, True),
        (1500, False),
        (1500, True),
    ]
    assert as_json(audited, "show") == before
    assert as_json(audited, "show", "sweep") == cells
    assert "min_minutes = 1500" in (tmp_path / "curve.svg").read_text()

    fairvalue(audited, "run", "--select", "model_metrics,fairness_metrics", "--set", "min_minutes=1500")
    for asset in ("population", "model_metrics", "fairness_metrics"):
        record = Ledger(audited).latest(asset)
        assert record.reused
        assert record.numbers.items() <= cells[2].items()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            f"--vary seed={','.join(map(str, range(20)))} --vary trials={','.join(map(str, range(1, 21)))}",
            "= 400 cells",
        ),
        ("--vary sead=1,2", "Try: seed"),
        ("--vary seed=1,x", "seed='x'"),
        ("--vary seed=", "no values"),
        ("--vary seed=1,2 --set seed=3", "both varied and set"),
        ("--vary seed=1 --select report", "key numbers"),
        ("--vary test_season=2020", "must come after"),
        ("", "something to vary"),
    ],
)
def test_a_mistaken_sweep_is_refused_at_once(audited_once, arguments, message):
    assert message in fairvalue(audited_once, "sweep", *arguments.split(), fails=True).stderr
