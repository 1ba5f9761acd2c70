"""Calling the command line as a user does."""

import json

from click.testing import CliRunner

from fairvalue_assets.cli.main import main

LIGHT = 'models = ["context"]\nalgorithms = ["ridge"]\nbootstrap_replicates = 50\n'
QUICK = "trials = 3\nbootstrap_replicates = 200\ncounterfactual_players = 4\nearlier_snapshots = 2\n"


def fairvalue(home, *arguments, fails=False):
    result = CliRunner().invoke(
        main, list(map(str, arguments)), env={"FAIRVALUE_HOME": str(home.folder)}, catch_exceptions=False
    )
    assert (result.exit_code != 0) == fails, result.output
    return result


def as_json(home, *arguments):
    return json.loads(fairvalue(home, *arguments, "--format", "json").stdout)
