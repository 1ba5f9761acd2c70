"""What a run on this home would be given, if it asked for nothing else."""

from typing import Any

from pydantic import BaseModel

from fairvalue_assets.fairness.attachment import GROUPS
from fairvalue_assets.features.attachment import FEATURES
from fairvalue_assets.pricing.archive import BIG_FIVE
from fairvalue_assets.sources.releases import list_releases
from fairvalue_assets.store.home import Home

ATTACHMENTS = {kind.name: kind for kind in (BIG_FIVE, GROUPS, FEATURES)}


class Archived(BaseModel, frozen=True):
    """Input files: where they were taken from, and the ids that they were archived under."""

    source: str | None = None  # the demo's release has none, so that no run falls back to it
    release: str | None = None
    big_five_source: str | None = None
    big_five: str | None = None
    groups_source: str | None = None
    groups: str | None = None
    features_source: str | None = None
    features: str | None = None

    def path_of(self, option: str) -> str | None:
        return getattr(self, f"{option}_source" if option in ATTACHMENTS else option)


def current_inputs(home: Home) -> Archived:
    return home.recall("inputs", Archived) or Archived()


def is_demo(home: Home) -> bool:
    inputs = current_inputs(home)
    return bool(inputs.release and not inputs.source)


def input_choices(home: Home, inputs: Archived) -> dict[str, Any]:
    simulated = {release.id: release.simulated for release in list_releases(home)}
    alike = [id_ for id_, flag in simulated.items() if flag == simulated.get(inputs.release or "")]
    return inputs.model_dump(include={"release", *ATTACHMENTS}) | {"archived_releases": sorted(alike)}


def default_choices(home: Home) -> dict[str, Any]:
    return home.settings().model_dump() | input_choices(home, current_inputs(home))
