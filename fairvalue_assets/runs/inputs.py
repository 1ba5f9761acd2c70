"""Taking a run's input files into the home, and the `Run` that they and the settings make."""

import logging
from datetime import date
from pathlib import Path

from fairvalue_assets.lineage.current import Archived, current_inputs, default_choices, input_choices, is_demo
from fairvalue_assets.pricing.archive import take_big_five
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.archive import take_release
from fairvalue_assets.sources.releases import PUBLIC_BUCKET, list_releases, load_release, locate
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger
from fairvalue_assets.store.run import Run


def take_inputs(
    home: Home,
    source: str | None = None,
    release: str | None = None,
    big_five: str | None = None,
    *,
    once: bool = False,
) -> Archived:
    """Archive what is named, else what the home remembers, else the public bucket.

    The home remembers it, unless it is for one run: `once`, or an archived release.
    """
    known = current_inputs(home)
    source = locate((known.source or PUBLIC_BUCKET) if source is None else source)
    taken = load_release(home, release) if release else take_release(home, source)
    if any(last.id == known.release and last.simulated != taken.simulated for last in list_releases(home)):
        known = Archived()  # real and simulated files never meet
    fbref, fbref_id = _take_fbref(home, big_five, known)
    inputs = Archived(source=source, release=taken.id, big_five_source=fbref, big_five=fbref_id)
    if not (release or once):
        home.remember("inputs", inputs.model_dump())
    return inputs


def _take_fbref(home: Home, given: str | None, known: Archived) -> tuple[str | None, str | None]:
    """The folder and the id of its tables. An empty name forgets the folder."""
    name = known.big_five_source if given is None else given
    if not name:
        return None, None
    folder = Path(name).expanduser().resolve()
    if given is None and not folder.exists():
        logging.getLogger("fairvalue").warning(
            "%s is gone; its FBref tables are used as last archived.", folder
        )
        return name, known.big_five
    return str(folder), take_big_five(home, folder)


def refresh_inputs(home: Home, source: str | None = None, big_five: str | None = None) -> Archived:
    """For the UI and its daemon. What is named replaces nothing, and a home with the demo alone keeps it."""
    if is_demo(home) and not source:
        return current_inputs(home)
    named = source is not None or big_five is not None
    return take_inputs(home, source, big_five=big_five, once=named and bool(current_inputs(home).release))


def describe_run(
    home: Home,
    inputs: Archived,
    settings: Settings,
    snapshot: date | None,
    *,
    id_: str = "",
    force: bool = False,
) -> Run:
    choices = settings.model_dump() | input_choices(home, inputs)
    defaults = default_choices(home)
    return Run(
        Ledger(home),
        id_,
        snapshot,
        choices,
        overrides=[name for name, value in choices.items() if value != defaults[name]],
        simulated=bool(inputs.release and load_release(home, inputs.release).simulated),
        force=force,
    )
