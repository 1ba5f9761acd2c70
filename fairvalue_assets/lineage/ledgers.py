"""Named variants, which live beside the main results. Each remembers what it was last given."""

import re
from typing import Any

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import EXPERIMENTS, Ledger

MAIN = "main"


def experiment_names(home: Home) -> list[str]:
    return sorted(note.stem for note in home.folder.glob(f"{EXPERIMENTS}/*.json"))


def every_ledger(home: Home) -> list[Ledger]:
    return [Ledger(home, name) for name in [None, *experiment_names(home)]]


def open_ledger(experiment: str | None = None, home: Home | None = None) -> Ledger:
    """Return the ledger of an experiment that has been run, or without a name, of the main results."""
    home = home or Home.open()
    if experiment in (None, MAIN):
        return Ledger(home)
    if experiment not in (names := experiment_names(home)):
        known = (
            f"This home has: {', '.join(names)}." if names else "`fairvalue run --experiment NAME` makes one."
        )
        raise UserError(f"There is no experiment {experiment!r}. {known}")
    return Ledger(home, experiment)


def recalled_options(home: Home, experiment: str, given: dict[str, Any]) -> dict[str, Any]:
    """Return the options given, or if none is, those that the experiment was last run with."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", experiment):
        raise UserError("An experiment's name is a letter, then up to 39 letters, digits, `_` or `-`.")
    for name in experiment_names(home):
        if name != experiment and name.lower() == experiment.lower():  # one file, on many systems
            raise UserError(f"This home has an experiment {name!r}. Spell it so, or choose another name.")
    return given or home.read_json(f"{EXPERIMENTS}/{experiment}", dict[str, Any]) or {}


def remembered_settings(ledger: Ledger) -> dict[str, Any]:
    """Return the settings that an experiment was last given. The main results remember none."""
    if ledger.experiment is None:
        return {}
    options = ledger.home.read_json(f"{EXPERIMENTS}/{ledger.experiment}", dict[str, Any]) or {}
    return options.get("settings", {})


def remember_options(home: Home, experiment: str, options: dict[str, Any]) -> None:
    home.write_json(f"{EXPERIMENTS}/{experiment}", options)


def delete_experiment(ledger: Ledger) -> None:
    ledger.home.instance.wipe_assets([ledger.key(asset) for asset in ledger.assets()])
    (ledger.home.folder / EXPERIMENTS / f"{ledger.experiment}.json").unlink()
