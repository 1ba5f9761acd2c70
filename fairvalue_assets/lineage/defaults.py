"""What a run on this home would be given, if it asked for nothing else."""

from typing import Any

from pydantic import BaseModel, Field

from fairvalue_assets.fairness.attachment import CONTROLS, GROUPS
from fairvalue_assets.features.attachment import FEATURES
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.pricing.archive import BIG_FIVE
from fairvalue_assets.sources.releases import list_releases

ATTACHMENTS = {kind.name: kind for kind in (BIG_FIVE, GROUPS, CONTROLS, FEATURES)}


class Archived(BaseModel, frozen=True, extra="allow"):
    """Input files: where they were taken from, and the ids that they were archived under.

    Each attachment adds two fields: NAME for its id, and NAME_source for its path.
    """

    __pydantic_extra__: dict[str, str | None] = Field(init=False)
    source: str | None = None  # the demo's release has none, so that no run falls back to it
    release: str | None = None

    @property
    def ids(self) -> dict[str, str | None]:
        """The archive ids of the release and of each attachment, by name."""
        return {name: getattr(self, name, None) for name in ("release", *ATTACHMENTS)}

    def path_of(self, option: str) -> str | None:
        """Return where an attachment, or the "source", was taken from."""
        return getattr(self, f"{option}_source" if option in ATTACHMENTS else option, None)


def current_inputs(home: Home) -> Archived:
    """Return the inputs that the home remembers."""
    return home.read_json("inputs", Archived) or Archived()


def is_demo(home: Home) -> bool:
    """Return whether the home's release is the demo's, which has no source."""
    inputs = current_inputs(home)
    return bool(inputs.release and not inputs.source)


def input_choices(home: Home, inputs: Archived) -> dict[str, Any]:
    """Return the inputs' ids, and those of every archived release that is real or simulated as it is."""
    simulated = {release.id: release.simulated for release in list_releases(home)}
    alike = [id_ for id_, flag in simulated.items() if flag == simulated.get(inputs.release or "")]
    return inputs.ids | {"archived_releases": sorted(alike)}


def default_choices(home: Home) -> dict[str, Any]:
    """Return every setting and input id that a run would have if it were given none."""
    return home.settings().model_dump() | input_choices(home, current_inputs(home))
