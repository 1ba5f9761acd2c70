"""What a user may type about a player. The fields and their bounds are those of `player_features`."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    create_model,
    model_validator,
)

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.guard import reason_to_refuse
from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.formatting import no_such
from fairvalue_assets.serving.spellings import league_code, read_age, read_position

Inputs = dict[str, Any]  # a model's inputs, by name
Given = Mapping[str, Any]  # those that a user gave, which may include totals

PUBLISHED = PlayerFeaturesSchema.features()  # the published study's inputs, the only ones that can be typed
REQUIRED = ("age", "position", "minutes")
# A total may be given in place of its rate.
TOTALS = {"goals": "goals_per90", "assists": "assists_per90", "starts": "start_share"}
COMPUTED = {
    "minutes_per_appearance": pl.col("minutes") / pl.col("appearances"),
    "goal_contributions_per90": pl.col("goals_per90") + pl.col("assists_per90"),
}
MOST_GAMES, MOST_PER90 = 200, 5

_BOUNDS = {
    "greater_than": "gt",
    "greater_than_or_equal_to": "ge",
    "less_than": "lt",
    "less_than_or_equal_to": "le",
}
# The contract leaves these open at the top, as data needs no such guard.
_CEILINGS = {
    "appearances": MOST_GAMES,
    "minutes": 90 * MOST_GAMES,
    "minutes_last_365": 45 * MOST_GAMES,
    **{name: MOST_PER90 for name in PUBLISHED if name.endswith("_per90")},
}
_LONGEST = 40  # letters in the name of a position or a league
_LeagueCode = Annotated[str, StringConstraints(max_length=_LONGEST), AfterValidator(league_code)]


class TypedInputs(BaseModel, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True):
    @model_validator(mode="before")
    @classmethod
    def _known_fields_only(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        known = cls.model_fields
        if unknown := [name for name in values if name not in known]:
            raise ValueError(why_unknown(unknown[0], known))
        if role := read_position(str(values.get("sub_position"))[:_LONGEST]).get("sub_position"):
            values = values | {"sub_position": role}
        if meant := read_position(str(values.get("position"))[:_LONGEST]):
            values = meant | values | {"position": meant["position"]}
        # Pydantic would take true for 1. Inside a list, it is refused with the field's usual message.
        if bool in map(type, values.values()):
            return {name: [value] if isinstance(value, bool) else value for name, value in values.items()}
        return values

    def given(self) -> Inputs:
        """Return the inputs that were sent, null ones included."""
        return self.model_dump(exclude_unset=True, exclude={"label"})


def why_unknown(name: str, known: Collection[str]) -> str:
    """Return the message for a name that is no input: why no model may see it, or the close names."""
    return reason_to_refuse(name if name.isprintable() else "") or no_such("input", name, known)


def _category(values: tuple[str, ...]) -> Any:
    """Return a type that takes one of these values, in upper or lower case."""
    spellings = {value.casefold(): value for value in values}
    return Annotated[
        Literal[values], BeforeValidator(lambda typed: spellings.get(str(typed).casefold(), typed))
    ]


def _fields(required: Iterable[str]) -> dict[str, Any]:
    """Return Pydantic's type and field for each input, from the contract's columns and checks."""
    fields = {}
    for name in PUBLISHED:
        spec = PlayerFeaturesSchema.to_schema().columns[name]
        checks = {check.name: next(iter(check.statistics.values())) for check in spec.checks}
        bounds = {short: checks[check] for check, short in _BOUNDS.items() if check in checks}
        kind: Any
        if spec.dtype.type == pl.String:
            kind = _category(checks["isin"]) if "isin" in checks else _LeagueCode
        else:
            limits = Field(**{"le": _CEILINGS.get(name), **bounds})
            kind = Annotated[spec.dtype.type.to_python(), limits]
        if name == "age":
            kind = Annotated[kind, BeforeValidator(read_age)]
        default = ... if name in required else None
        fields[name] = (kind | None if spec.nullable else kind, Field(default, description=spec.description))
    total = Annotated[int, Field(ge=0, le=10 * MOST_GAMES)]
    return fields | {
        name: (total, Field(None, description=f"His {name} in the 730 days, in place of the rate."))
        for name in TOTALS
    }


Changes: Any = create_model("Changes", __base__=TypedInputs, __doc__="The inputs to change.", **_fields(()))
Profile: Any = create_model(
    "Profile",
    __base__=TypedInputs,
    __doc__="Inputs that are left out are imputed from comparable players. Null means unknown.",
    **_fields(REQUIRED),
)
BatchProfile: Any = create_model(
    "BatchProfile",
    __base__=Profile,
    __doc__="A Profile, with a label of your own.",
    label=(str | None, Field(None, max_length=200, description="Returned as it is; no model sees it.")),
)


@lru_cache  # a batch's profiles mostly give the same few
def inputs_in(names: tuple[str, ...]) -> frozenset[str]:
    """Return the model inputs that these fields settle. A total settles its rate."""
    return frozenset(TOTALS.get(name, name) for name in names)


def with_rates(given: Given) -> Inputs:
    """Return what was typed, with goals and assists as rates too."""
    inputs = dict(given)
    for total in ("assists", "goals"):
        if total in given:
            inputs[TOTALS[total]] = 90 * given[total] / given["minutes"]
    return inputs


def totals_of(inputs: Given) -> dict[str, int]:
    """Return the goals, assists and starts that his rates come to."""
    nineties = inputs["minutes"] / 90
    denominators = {"goals": nineties, "assists": nineties, "starts": inputs["appearances"]}
    return {total: round(inputs[rate] * denominators[total]) for total, rate in TOTALS.items()}


def parse_changes(typed: Given) -> Inputs:
    """Return a what-if's inputs, with their proper types, or raise a UserError for the first bad one."""
    try:
        return Changes.model_validate(typed).given()
    except ValidationError as error:
        first = describe_errors(error.errors())[0]
        raise UserError(" ".join(["What-if", *first["loc"]]) + f": {first['msg']}") from None


def first_error(error: ValidationError) -> str:
    first = describe_errors(error.errors())[0]
    return ": ".join([*first["loc"], "the value is missing" if first["type"] == "missing" else first["msg"]])


def describe_errors(errors: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Return Pydantic's errors without the input, which may be huge, or not be JSON."""
    return [
        {"loc": error["loc"], "msg": error["msg"].removeprefix("Value error, "), "type": error["type"]}
        for error in errors
    ]
