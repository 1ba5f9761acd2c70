"""`fairvalue ui`, started in a folder that has a `.env`."""

import os
import socket
import subprocess
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
from dotenv import dotenv_values

from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.processes import PATIENCE_SECONDS, fairvalue_process, free_port, is_listening, wait_for

LAUNCH = """
mutation($config: RunConfigData) {
  launchRun(executionParams: {
    selector: {
      repositoryLocationName: "fairvalue", repositoryName: "__repository__", jobName: "__ASSET_JOB",
      assetSelection: [{path: ["release"]}], assetCheckSelection: []
    },
    runConfigData: $config
  }) { __typename }
}
"""


@pytest.fixture
def working_folder(tmp_path):
    folder = tmp_path / "work"
    (folder / "other").mkdir(parents=True)
    (folder / ".env").write_text(
        f"DAGSTER_HOME='{folder / 'other'}'\nFAIRVALUE_HOME='{folder / 'other'}'\nOWN_SECRET=kept\n"
    )
    return folder


def test_dagster_gets_the_files_other_variables_and_this_home(home, working_folder, monkeypatch):
    seen = {}
    monkeypatch.chdir(working_folder)
    monkeypatch.setattr("sys.argv", ["fairvalue"])
    monkeypatch.setattr("fairvalue_assets.cli.ui._serve", lambda *_: None)
    monkeypatch.setattr("runpy.run_module", lambda *_, **__: seen.update(os.environ | dotenv_values(".env")))
    with patch.dict(os.environ):
        assert "DAGSTER_HOME in .env is ignored" in fairvalue(home, "ui", "--port", free_port()).stderr
    assert (Path(seen["FAIRVALUE_HOME"]), Path(seen["DAGSTER_HOME"])) == (home.folder, home.dagster_folder)
    assert seen["OWN_SECRET"] == "kept"


def test_a_port_that_is_taken_is_refused(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refusal = fairvalue(home, "ui", "--port", taken.getsockname()[1], fails=True)
    assert "Try another --port" in refusal.stderr


@pytest.mark.slow
def test_a_run_lands_in_this_home_and_finds_a_relative_source(home, working_folder, small_release):
    (working_folder / "tables").symlink_to(small_release)
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    arguments = ["ui", "--port", port, "--source", "tables"]
    with fairvalue_process(home, *arguments, cwd=working_folder, **quiet):
        wait_for(lambda: is_listening(port))
        config = {"resources": {"inputs": {"config": {"source": "tables"}}}}
        request = {"query": LAUNCH, "variables": {"config": config}}
        answer = httpx.post(
            f"http://127.0.0.1:{port}/graphql", json=request, timeout=PATIENCE_SECONDS, trust_env=False
        )
        assert "LaunchRunSuccess" in answer.text
        (run,) = wait_for(lambda: [one for one in home.instance.get_runs() if one.is_finished], pause=1)
    assert run.is_success
    assert Ledger(home).latest("release")
    assert not list((working_folder / "other").iterdir())
