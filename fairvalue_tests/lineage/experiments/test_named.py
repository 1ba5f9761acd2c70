import dagster as dg
import pytest

from fairvalue_assets.notebook import load
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import as_json, fairvalue

RUN, STRICT = ["run", "--select", "model_metrics"], ["--experiment", "very-strict"]


@pytest.mark.filterwarnings("ignore:.*simulated data")
def test_an_experiment_lives_beside_the_main_results_and_shares_their_work(audited):
    def main():
        return (
            as_json(audited, "show"),
            as_json(audited, "history", "model_metrics"),
            audited.read_json("inputs"),
        )

    before = main()
    fairvalue(audited, *RUN, *STRICT, "--set", "min_minutes=2000")
    assert main() == before
    theirs = Ledger(audited, "very-strict")
    assert theirs.latest("raw_games").reused
    assert load("population", experiment="very-strict").height < load("population").height
    assert audited.instance.get_latest_materialization_event(
        dg.AssetKey(["experiments", "very-strict", "population"])
    )
    assert "nothing to compute" in fairvalue(audited, *RUN, *STRICT).stderr  # it remembers its settings

    for arguments, ends in [(STRICT, [450, 2000]), (["--against", "very-strict"], [2000, 450])]:
        (cause,) = as_json(audited, "why", "model_metrics", *arguments)["causes"]
        assert [cause["name"], cause["before"], cause["after"]] == ["min_minutes", *ends]

    population = theirs.latest("population")
    fairvalue(audited, "prune", "--keep", "1")
    assert theirs.kept(population)
    fairvalue(audited, "prune", *STRICT)
    assert not theirs.kept(population)
    assert main() == before
    assert "no experiment" in fairvalue(audited, "show", *STRICT, fails=True).stderr


@pytest.mark.parametrize("name", ["../up", "", "2024-06-12", "two words"])
def test_a_name_must_be_plain(audited_once, name):
    assert "a letter" in fairvalue(audited_once, *RUN, "--experiment", name, fails=True).stderr
