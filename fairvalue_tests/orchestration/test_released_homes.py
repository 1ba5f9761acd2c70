"""A home that a released FairValue built opens whole."""

import pytest

from fairvalue_assets import notebook
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.objects import TABLE, content_hash
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue
from fairvalue_tests.graph import NODES
from fairvalue_tests.processes import fairvalue_process
from fairvalue_tests.released import RELEASES, unpack

QUICKEST = (
    'algorithms = ["ridge"]\nbootstrap_replicates = 50\ncounterfactual_players = 1\nearlier_snapshots = 1\n'
)


@pytest.mark.filterwarnings("ignore:.*(simulated data|is stale)")
@pytest.mark.parametrize("commit", RELEASES)
@pytest.mark.slow
def test_everything_stored_is_read_and_a_run_goes_on_from_it(commit, small_release, tmp_path):
    if not unpack(commit, tmp_path):
        pytest.skip("this checkout lacks the project's history")
    home = Home(tmp_path / "home")
    home.folder.mkdir()
    (home.folder / "settings.toml").write_text(QUICKEST)
    run = ["run", "--source", small_release, "--big-five", small_release / "big-five"]
    with fairvalue_process(home, *run, cwd=tmp_path) as released:
        assert released.wait() == 0

    ledger = Ledger(home)
    records = ledger.newest()
    assert {record.code.fairvalue for record in records.values()} == {RELEASES[commit]}
    for asset, record in records.items():
        if record.suffix == TABLE:
            assert content_hash(ledger.table(record)) == record.version
        else:
            assert fairvalue(home, "show", asset).stdout.strip() == str(ledger.path(record))
    assert {
        row["asset"] for row in as_json(home, "show") if row["state"] != "missing"
    } == records.keys() & NODES
    player = notebook.load("player_estimates", home=home.folder).row(0, named=True)
    assert player["name"] in fairvalue(home, "player", player["player_id"]).stdout
    for model in ("enriched", "context"):
        answer = as_json(home, "player", player["player_id"], "--model", model, "--what-if", "age=30")
        latest = answer["today"]["blind_eur"] if answer["today"] else answer["held_out"]["value_eur"]
        assert answer["blind"]["value_eur"] == latest
    assert as_json(home, "shortlist")

    again = fairvalue(home, *run)
    assert "left out" not in again.stderr
    assert {row["state"] for row in as_json(home, "show")} == {"current"}
    assert player["name"] in fairvalue(home, "player", player["player_id"]).stdout
    whys = {
        asset: as_json(home, "why", asset, "--against", records[asset].run_id)
        for asset in records.keys() & NODES
    }
    assert [asset for asset, why in whys.items() if not (why["identical"] or why["causes"])] == []
    why = as_json(home, "why", "model_metrics", "--against", records["model_metrics"].run_id)
    for split in why["attribution"]:
        assert sum(split["parts"].values()) == pytest.approx(split["change"])
    assert "enriched" in [split["model"] for split in why["attribution"]]
    against = ["--against", records["player_estimates"].run_id, "--player", player["player_id"]]
    his_inputs = as_json(home, "why", "player_estimates", *against)["player"]["inputs"]
    assert all(one["before"] != pytest.approx(one["after"], rel=1e-10) for one in his_inputs)

    old = records["release"].choices["release"]
    fairvalue(home, "run", "--release", old, "--select", "population_funnel", "--set", "min_minutes=900")
    assert "min_minutes" in [cause["name"] for cause in as_json(home, "why", "population_funnel")["causes"]]
    assert records["population_funnel"].version in [
        row["version"] for row in as_json(home, "history", "population_funnel")
    ]
