"""The server follows the runs that finish, and no others."""

import shutil
import time

from fastapi.testclient import TestClient

from fairvalue_assets.estimates.finished import FinishedRuns
from fairvalue_assets.models import assets
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger
from fairvalue_assets.studio.app import create_app
from fairvalue_tests.commands import fairvalue


def test_a_run_is_served_once_it_has_finished_and_then_whole(built, ids, tmp_path, monkeypatch):
    home = Home.open(shutil.copytree(built.folder, tmp_path / "home"))
    ledger = Ledger(home)
    run = ["run", "--select", "served_models,prediction_intervals", "--set", "models=context"]
    run += ["--set", "algorithms=ridge"]
    runs = FinishedRuns(ledger)
    with TestClient(create_app(runs.latest(), runs), base_url="http://127.0.0.1") as client:
        first = client.get(f"/players/{ids[0]}").json()

        with monkeypatch.context() as broken:
            broken.setattr(assets.intervals, "held_out_intervals", None)
            fairvalue(home, *run, fails=True)
        half = ledger.latest("served_models").run_id
        assert not half.startswith(first["origin"]["run"])
        assert FinishedRuns(ledger).latest().origin.run == first["origin"]["run"]
        assert client.get(f"/players/{ids[0]}").json() == first

        fairvalue(home, *run)
        for _ in range(600):
            if (second := client.get(f"/players/{ids[0]}").json()) != first:
                break
            time.sleep(0.1)
        assert half.startswith(second["origin"]["run"])
        assert (second["served"]["model"], len(second["held_out"]["intervals"])) == ("context", 2)
        assert second["origin"]["run"] in client.get("/").text
