"""What the Launchpad offers: the settings and the input files. And the IO manager, which goes by both."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cache
from typing import Any, NoReturn, get_args

import dagster as dg
from pydantic import Field, create_model

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.defaults import ATTACHMENTS, Archived, current_inputs
from fairvalue_assets.lineage.lookup import format_value
from fairvalue_assets.orchestration import dagster_internals
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.io_manager import HomeIOManager
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.orchestration.runs.inputs import describe_run, refresh_inputs
from fairvalue_assets.orchestration.runs.refusals import (
    refuse_a_mislabelled_experiment,
    refuse_an_unusable_snapshot,
)
from fairvalue_assets.orchestration.runs.remarks import remarks_on
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.releases import load_release

# By the node that stands for some input files, the assets that open them.
INPUT_READERS = {"source_files": ("release",)} | {kind.node: kind.readers for kind in ATTACHMENTS.values()}
INPUT_ASSETS = {dg.AssetKey(reader) for readers in INPUT_READERS.values() for reader in readers}


def settings_resource(prefilled: Mapping[str, Any]) -> dg.ResourceDefinition:
    """Return the resource that holds a run's settings. The Launchpad opens with those in `prefilled`.

    Its config is checked as a run is planned, so a bad value is refused before there is a run to fail.
    """

    @dg.resource(config_schema=dg.Permissive())
    def settings(context: dg.InitResourceContext) -> dict[str, Any]:
        return context.resource_config

    def checked(overrides: dict[str, Any]) -> dict[str, Any]:
        try:
            return Home.open().settings(overrides).model_dump()
        except UserError as error:
            raise _refusal(f"{error} Nothing was launched.") from None

    fields = {name: _config_field(name, prefilled) for name in Settings.model_fields}
    description = (
        "The studies' settings. One left out comes from the home's settings.toml, or else its default."
    )
    return settings.configured(checked, fields, description)


def _config_field(name: str, prefilled: Mapping[str, Any]) -> dg.Field:
    """Return one setting as a field of Dagster's config."""
    setting = Settings.model_fields[name]
    kind: Any = setting.annotation
    if isinstance(setting.default, list):
        kind = [type(setting.default[0])]
    elif get_args(kind):  # a Literal, which Dagster's config lacks; `Settings` checks the value
        kind = str
    description = f"{setting.description} Default: {format_value(setting.default)}."
    if name in prefilled:
        return dg.Field(kind, prefilled[name], is_required=False, description=description)
    return dg.Field(kind, is_required=False, description=description)


class _Inputs(dg.ConfigurableResource):
    """Where the input files come from. Left empty, they are the home's; what is given holds for one run."""

    source: str | None = Field(default=None, description="A folder, zip or URL of Transfermarkt's tables.")
    release: str | None = Field(default=None, description="An archived release's id, instead of a source.")
    force: bool = Field(default=False, description="Recompute even what is current.")

    def resolve(self, home: Home, *, refresh: bool) -> Archived:
        """Return the archived inputs that the run reads. With `refresh`, the files are archived anew."""
        if self.release:
            ids = {name: getattr(self, f"{name}_id") for name in ATTACHMENTS}
            return Archived(release=load_release(home, self.release).id, **ids)
        attached = self.model_dump(include=set(ATTACHMENTS))
        if refresh or self.source or any(attached.values()):
            return refresh_inputs(home, self.source, **attached)
        return current_inputs(home)


def _attachment_fields() -> dict[str, Any]:
    """Return two config fields for each kind of attachment: its path, and the id of an archived one."""
    fields = {}
    for name, kind in ATTACHMENTS.items():
        archived = f"Archived {kind.title}, to go with `release`."
        fields[name] = (str | None, Field(default=None, description=kind.description))
        fields[f"{name}_id"] = (str | None, Field(default=None, description=archived))
    return fields


InputsResource = create_model(
    "InputsResource", __base__=_Inputs, __doc__=_Inputs.__doc__, **_attachment_fields()
)


@dg.io_manager(required_resource_keys={"settings", "inputs"})  # type: ignore[arg-type]  # it may be a generator
def home_io_manager(context: dg.InitResourceContext) -> Iterator[HomeIOManager]:
    """Keeps tables in the FairValue home, and reads those made with the run's release and settings."""
    launched = context.run  # None under `load_asset_value`
    home = Home.open(running_on=context.instance if launched else None)
    given = context.resources.inputs

    @cache  # once a run, so that an edit to a file cannot change it halfway
    def run() -> Run:
        # Only a run that builds the input assets looks at the files; others use what those archived.
        refresh = launched is not None and _builds_an_input_asset(launched)
        inputs = given.resolve(home, refresh=refresh)
        settings = Settings(**context.resources.settings)
        run_id = launched.run_id if launched else ""
        return describe_run(home, inputs, settings, None, id_=run_id, force=given.force)

    with ExitStack() as for_the_run:
        if launched:
            for_the_run.enter_context(home.in_use())
            for_the_run.enter_context(dagster_internals.event_log_kept_open(home.instance))
            try:
                files = given.model_dump(include={"source", "release", *ATTACHMENTS})
                refuse_a_mislabelled_experiment(home, launched, context.resources.settings, files)
                refuse_an_unusable_snapshot(home, launched, run)
            except UserError as error:
                _cancel(context, launched, f"No step was run. {error}")
        yield HomeIOManager(run, remarks_on)


def _builds_an_input_asset(run: dg.DagsterRun) -> bool:
    selected = dagster_internals.selected_assets(run)
    return selected is None or bool(selected & INPUT_ASSETS)


def _cancel(context: dg.InitResourceContext, launched: dg.DagsterRun, message: str) -> NoReturn:
    """End the run as cancelled. Had it failed, the UI would mark every asset that it selected as failed."""
    assert context.log and context.instance
    context.log.error(message)
    dagster_internals.mark_canceled(context.instance, launched, message)
    raise dg.DagsterExecutionInterruptedError(message)


def _refusal(message: str) -> dg.DagsterError:
    """Return an error that the UI leads with. It puts any but Dagster's own below a stack trace."""
    return dg.DagsterInvalidConfigError(message, [], None)


def run_config(run: Run) -> dict[str, Any]:
    """Return config that gives every choice, so that the run launched is the run planned."""
    settings = {name: run.choices[name] for name in Settings.model_fields}
    inputs = {"release": run.choices["release"], "force": run.force}
    inputs |= {f"{name}_id": run.choices[name] for name in ATTACHMENTS}
    return {"resources": {"settings": {"config": settings}, "inputs": {"config": inputs}}}
