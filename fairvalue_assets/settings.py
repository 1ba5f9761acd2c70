"""Every choice of the studies: typed, described, with its default.

Each stage reads only its own group, so a change rebuilds only what it can affect.
"""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    model_validator,
)

from fairvalue_assets.errors import UserError
from fairvalue_assets.formatting import no_such


def _files_in(folder: str) -> tuple[str, ...]:
    """Return the names of the modules in one of the package's folders."""
    return tuple(sorted(file.stem for file in Path(__file__).parent.glob(f"{folder}/[a-z]*.py")))


# Each has a file of its name. Importing the registry for them would slow every command down.
CATALOGUE_NAMES = _files_in("models/catalogue")
ALGORITHM_NAMES = _files_in("models/algorithms")
MODEL_NAMES = tuple(name for name in CATALOGUE_NAMES if name != "tracker")  # those that see no value
ModelName: Any = Literal[CATALOGUE_NAMES]
AlgorithmName: Any = Literal[ALGORITHM_NAMES]


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [value] if isinstance(value, int) else value


# A list may be typed as "a,b", and its order is no reason to rebuild anything.
_COMMAS = BeforeValidator(_as_list)
_UNORDERED = AfterValidator(lambda items: sorted(set(items)))


class Group(BaseModel):
    """The settings that one stage reads."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, allow_inf_nan=False)


class SeedSettings(Group):
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seeds folds, searches and bootstraps.")


class WindowSettings(Group):
    accept_damage: bool = Field(
        default=False,
        description="Build a snapshot, and learn from earlier ones, although their windows are damaged.",
    )


class PopulationSettings(Group):
    min_minutes: int = Field(default=450, ge=1, description="Club minutes needed in the 730-day window.")
    league_rule: Literal["auto", "fixtures", "recorded"] = Field(
        default="auto",
        description="How a player's club and league are found. `auto` is `recorded` for the published "
        "study's release and date, and `fixtures` elsewhere.",
    )


class ModelSettings(Group):
    models: Annotated[list[ModelName], _COMMAS, _UNORDERED] = Field(
        default=list(CATALOGUE_NAMES),
        min_length=1,
        description="Models to build; context is A, performance B.",
    )

    @model_validator(mode="after")
    def _has_a_blind_model(self) -> Self:
        if not set(self.models) & set(MODEL_NAMES):
            raise ValueError(
                f"the tracker stands beside a blind model, so add one of {', '.join(MODEL_NAMES)} to models"
            )
        return self


class HistorySettings(Group):
    earlier_snapshots: int = Field(
        default=12,
        ge=0,
        le=40,
        description="Earlier half-yearly snapshots for `enriched` and the tracker to learn from.",
    )


class TrainingSettings(SeedSettings):
    algorithms: Annotated[list[AlgorithmName], _COMMAS, _UNORDERED] = Field(
        default=list(ALGORITHM_NAMES), min_length=1, description="Compared for each model without its own."
    )
    trials: int = Field(default=25, ge=1, le=1000, description="Optuna trials inside each outer fold.")


class GapSettings(Group):
    min_group_size: int = Field(
        default=10, ge=2, description="With fewer players in either group, a gap is left missing."
    )


class FairnessSettings(GapSettings, SeedSettings):
    bootstrap_replicates: int = Field(
        default=2000, ge=20, le=100_000, description="Replicates behind each bootstrap interval."
    )


class CounterfactualSettings(SeedSettings):
    counterfactual_players: int = Field(
        default=60, ge=1, le=5000, description="Players sampled for each group, tier and model."
    )
    counterfactual_method: Literal["batched", "dice_random"] = Field(
        default="batched", description="Our batched search, or DiCE's stock random method."
    )


class DriftSettings(SeedSettings):
    psi_warn: float = Field(default=0.10, gt=0, description="A PSI over this, and over its noise, warns.")
    psi_retrain: float = Field(
        default=0.25, gt=0, description="A PSI over this, and over its noise, calls for retraining."
    )
    decay_retrain: float = Field(
        default=0.15,
        gt=0,
        description="A rise in error over this share, beyond its noise, calls for retraining.",
    )


class PricingSettings(SeedSettings):
    train_seasons: Annotated[list[int], _COMMAS, _UNORDERED] = Field(
        default=[2022, 2023], min_length=1, description="Training seasons, by the year in which they end."
    )
    test_season: int = Field(default=2024, description="The test season, by the year in which it ends.")
    min_season_minutes: int = Field(default=900, ge=1, description="Minutes needed for one club's season.")
    vif_limit: float = Field(default=10, gt=1, description="Pruning stops when every VIF is under this.")

    @model_validator(mode="after")
    def _tests_on_a_later_season(self) -> Self:
        if self.test_season <= max(self.train_seasons):
            raise ValueError("test_season must come after every one of train_seasons")
        return self


class Settings(
    PricingSettings,
    DriftSettings,
    CounterfactualSettings,
    FairnessSettings,
    TrainingSettings,
    HistorySettings,
    ModelSettings,
    PopulationSettings,
    WindowSettings,
):
    """All the groups together: what a run is given."""


def parse_settings(values: Mapping[str, Any]) -> Settings:
    """Return validated settings, or raise a UserError that names the first bad one."""
    with _as_user_errors(values):
        return Settings(**values)


def typed_setting(name: str, value: Any) -> Any:
    """Return a value as that setting would hold it. Rules that span settings are not checked."""
    with _as_user_errors([name]):
        field: Any = Settings.model_fields[name]
        fields: Any = {name: (field.annotation, field)}
        group_of_one = create_model("OneSetting", __base__=Group, **fields)
        return getattr(group_of_one(**{name: value}), name)


@contextmanager
def _as_user_errors(names: Iterable[str]) -> Iterator[None]:
    """Refuse unknown names, and turn a validation error inside the block into a UserError."""
    if unknown := set(names) - Settings.model_fields.keys():
        raise UserError(no_such("setting", min(unknown), sorted(Settings.model_fields)))
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        which = f"Setting {first['loc'][0]}={first['input']!r}" if first["loc"] else "Settings"
        raise UserError(f"{which}: {first['msg'].removeprefix('Value error, ')}.") from None


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read {path} as UTF-8 TOML (lines like `trials = 25`): {error}") from None
