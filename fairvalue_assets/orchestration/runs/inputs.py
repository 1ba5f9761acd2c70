"""Taking a run's input files into the home, and the `Run` that they and the settings make."""

import logging
from datetime import date

from fairvalue_assets.lineage.defaults import (
    ATTACHMENTS,
    Archived,
    current_inputs,
    default_choices,
    input_choices,
    is_demo,
)
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.archive import take_release
from fairvalue_assets.sources.attachments import Attachment
from fairvalue_assets.sources.releases import PUBLIC_BUCKET, list_releases, load_release, locate


def take_inputs(
    home: Home,
    source: str | None = None,
    release: str | None = None,
    *,
    once: bool = False,
    **attached: str | None,
) -> Archived:
    """Archive the input files, and return their ids.

    They are those that are named, else those that the home remembers, else the public bucket's. The home
    remembers them, unless they are for one run: `once`, or an archived release.
    """
    known = current_inputs(home)
    if source is None:
        source = known.source or PUBLIC_BUCKET
    source = locate(source)
    with home.in_use():  # until they are on record, `prune` would take new tables for strays
        taken = load_release(home, release) if release else take_release(home, source)
        if any(
            last.id == known.release and last.simulated != taken.simulated for last in list_releases(home)
        ):
            known = Archived()  # real and simulated files never meet
        inputs = Archived(source=source, release=taken.id)
        for name, kind in ATTACHMENTS.items():
            path, content_id = _attach(home, kind, attached.get(name), known)
            inputs = inputs.model_copy(update={f"{name}_source": path, name: content_id})
    if not (release or once):
        home.write_json("inputs", inputs.model_dump())
    return inputs


def _attach(
    home: Home, kind: Attachment, given: str | None, known: Archived
) -> tuple[str | None, str | None]:
    """Archive one attachment, and return its path and the id of its tables. An empty name forgets it."""
    name = known.path_of(kind.name) if given is None else given
    if not name:
        return None, None
    if given is None and not kind.exists(name):
        logging.getLogger("fairvalue").warning(
            "%s is gone; its %s are used as last archived.", name, kind.title
        )
        return name, known.ids[kind.name]
    return kind.located(name), kind.take(home, name)


def refresh_inputs(home: Home, source: str | None = None, **attached: str | None) -> Archived:
    """Return the inputs of a run from the UI or its daemon, archived anew.

    What is named holds for that run alone, and a home that has only the demo keeps the demo's release.
    """
    known = current_inputs(home)
    if is_demo(home) and not source:
        ids = {name: ATTACHMENTS[name].take(home, path) for name, path in attached.items() if path}
        return known.model_copy(update=ids)
    named = any(given is not None for given in [source, *attached.values()])
    return take_inputs(home, source, None, once=named and bool(known.release), **attached)


def describe_run(
    home: Home,
    inputs: Archived,
    settings: Settings,
    snapshot: date | None,
    *,
    id_: str = "",
    force: bool = False,
    experiment: str | None = None,
) -> Run:
    """Return the `Run` for these inputs and settings, with the choices that override the home's own."""
    choices = settings.model_dump() | input_choices(home, inputs)
    defaults = default_choices(home)
    return Run(
        Ledger(home, experiment),
        id_,
        snapshot,
        choices,
        overrides=[name for name, value in choices.items() if value != defaults[name]],
        simulated=bool(inputs.release and load_release(home, inputs.release).simulated),
        force=force,
    )
