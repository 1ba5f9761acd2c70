"""The server follows the runs that finish, and no others."""

import shutil

import pytest
from fastapi.testclient import TestClient

from fairvalue_assets.models import intervals
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.serving.app import create_app
from fairvalue_assets.serving.following import Follower
from fairvalue_tests.commands import QUICK, fairvalue
from fairvalue_tests.processes import wait_for

RIDGE = ["--set", "models=context", "--set", "algorithms=ridge"]
SERVED = ["run", "--select", "served_models,prediction_intervals", *RIDGE]


@pytest.fixture
def home(built, tmp_path):
    return Home.open(shutil.copytree(built.folder, tmp_path / "home"))


def test_a_run_is_served_once_it_has_finished_and_then_whole(home, ids, monkeypatch):
    follower = Follower(Ledger(home))
    with TestClient(create_app(follower.latest(), follower), base_url="http://127.0.0.1") as client:

        def ask():
            return client.get(f"/players/{ids[0]}").json()

        def origin():
            return client.get("/health").json()["origin"]

        first = ask()
        assert (first["origin"]["settings"]["trials"], first["origin"]["stale"]) == (3, None)

        with monkeypatch.context() as broken:
            broken.setattr(intervals, "held_out_intervals", None)
            fairvalue(home, *SERVED, fails=True)
        assert Ledger(home).latest("served_models").choices["algorithms"] == ["ridge"]
        fairvalue(home, "run", "--select", "population_funnel", "--force")  # it succeeds, at the same date
        assert Follower(Ledger(home)).latest().player(ids[0], None).model_dump(mode="json") == first
        assert ask() == first

        fairvalue(home, *SERVED)
        wait_for(lambda: origin()["run"] != first["origin"]["run"])
        second = ask()
        assert (second["served"]["model"], len(second["held_out"]["intervals"])) == ("context", 2)
        assert second["origin"]["settings"]["algorithms"] == ["ridge"]
        assert all(words in client.get("/").text for words in (second["origin"]["run"], "algorithms=ridge"))

        (home.folder / "settings.toml").write_text(QUICK + "seed = 3")
        assert wait_for(lambda: origin()["stale"] == "the home's seed is now 3")


def test_a_backfill_leaves_every_command_on_the_newest_date(home, ids):
    follower = Follower(Ledger(home))
    served = follower.latest()
    before = {command: fairvalue(home, *command).stdout for command in [("player", ids[0]), ("players",)]}

    fairvalue(home, *SERVED, "--snapshot", "2025-06-30")

    assert str(follower.follow(served).origin.snapshot) == "2026-06-12"
    for command, printed in before.items():
        result = fairvalue(home, *command)
        assert result.stdout == printed
        assert "newest snapshot, 2026-06-12, although 2025-06-30 was built after it" in result.stderr
