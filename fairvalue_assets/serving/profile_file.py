"""A file of profiles, scored row by row."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from fairvalue_assets.errors import UserError
from fairvalue_assets.features.guard import reason_to_refuse
from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.formatting import close_names
from fairvalue_assets.serving.batch import score
from fairvalue_assets.serving.profiles import (
    PUBLISHED,
    REQUIRED,
    TOTALS,
    Inputs,
    Profile,
    first_error,
    why_unknown,
)
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.sources.cells import ROW, Sheet, open_sheet
from fairvalue_assets.sources.reader import column_name, find_header, is_named, read_every_row

log = logging.getLogger("fairvalue")
SEASONS = 2  # that the models' match figures cover
_LABEL = re.compile(r"label|player|(player_)?id|(\w+_)?name")  # returned as it is; no model sees it
_CARDS = {"yellow_cards": "yellow_cards_per90", "red_cards": "red_cards_per90"}
_DTYPES = {
    **{name: PlayerFeaturesSchema.dtypes()[name] for name in PUBLISHED},
    **dict.fromkeys([*TOTALS, *_CARDS, "seasons"], pl.Int64()),
    "age": pl.String(),  # it has spellings of its own
}
_OTHER_HEADINGS = {
    "position": ("pos",),
    "age": ("date_of_birth/age", "date_of_birth_(age)"),
    "height_cm": ("height", "height_(cm)"),
    "league": ("comp", "competition"),
    "minutes": ("min", "mins", "minutes_played"),
    "appearances": ("mp", "apps", "games", "matches", "matches_played"),
    "goals": ("gls",),
    "assists": ("ast",),
    "yellow_cards": ("crdy",),
    "red_cards": ("crdr",),
} | {
    name: tuple(name.replace("_per90", ending) for ending in ("_per_90", "_p90", "/90"))
    for name in PUBLISHED
    if name.endswith("_per90")
}
_INPUT_OF = {heading: name for name in _DTYPES for heading in (name, *_OTHER_HEADINGS.get(name, ()))}
_PER_90_TOO = ("gls", "ast")  # FBref heads the total so, and then the rate
_MISSPELT = 0.75  # how like an input's name a column's must be to have meant it
_AT_ONCE = 10_000  # rows that are held as Python objects


def predict_file(
    served: ServedSnapshot, path: Path, model: str | None, seasons: int = SEASONS
) -> pl.DataFrame:
    """Return one row for each of the file's, in order, with its estimate or its `problem`.

    `seasons` is how many the totals cover, in rows that do not say.
    """
    estimator = served.estimator(model, "typed profiles")
    sheet = _without_fbref_twins(open_sheet(path))
    inputs, labels = _headings(sheet)
    dtypes = {heading: _DTYPES[name] for heading, name in inputs.items()} | dict.fromkeys(labels, pl.String())
    table, unreadable = read_every_row(sheet, dtypes, list(_respellings(inputs)))
    position = next(heading for heading in inputs if inputs[heading] == "position")
    table = table.filter(pl.col(position).str.to_lowercase().ne_missing(position))  # the header, repeated
    if table.is_empty():
        raise UserError(f"{path.name} has a header and no profiles.")
    table = table.rename(inputs)
    table = table.with_columns(
        seasons=pl.col("seasons").fill_null(seasons) if "seasons" in table else seasons
    )

    problems = dict(unreadable)  # by row
    parts = []
    for part in table.drop(labels).iter_slices(_AT_ONCE):
        valid = dict(_valid_profiles(part, problems))
        scored = score(estimator, list(valid.values())).drop("filled")
        leagues = pl.Series([profile.get("league") for profile in valid.values()], dtype=pl.String)
        parts.append(
            scored.with_columns(
                row=pl.Series(list(valid), dtype=pl.Int64),
                league=leagues.fill_null(estimator.profile_scorer.assumed_league),
                league_assumed=leagues.is_null(),
            )
        )
    refused = pl.DataFrame(list(problems.items()), {"row": pl.Int64, "problem": pl.String}, orient="row")
    origin = {name: pl.lit(getattr(served.origin, name)) for name in ("snapshot", "simulated", "use")}
    return (
        table.select(pl.col(ROW).cast(pl.Int64).alias("row"), *labels)
        .join(pl.concat([*parts, refused], how="diagonal"), on="row", maintain_order="left")
        .with_columns(**origin, seasons=table["seasons"].cast(pl.Int64))
        .select(pl.exclude("league", "league_assumed"), "league", "league_assumed")
    )


def _without_fbref_twins(sheet: Sheet) -> Sheet:
    """Return the sheet with FBref's per-90 columns and its link, `Matches`, left without headings."""
    head = []
    for row in sheet.head:
        names = [column_name(cell) for cell in row]
        twins = {at for at, name in enumerate(names) if name in _PER_90_TOO and name in names[:at]}
        twins |= {at for at, name in enumerate(names) if name == "matches" and "mp" in names}
        head.append(["" if at in twins else cell for at, cell in enumerate(row)])
    return replace(sheet, head=head)


def _respellings(inputs: dict[str, str]) -> Iterator[pl.Expr]:
    """Yield the columns whose cells have spellings of their own, as plain numbers."""
    for heading, name in inputs.items():
        cell = pl.col(heading)
        if name in TOTALS or name in _CARDS:  # Transfermarkt's dash is none, where a blank is unknown
            yield cell.str.replace(r"^[-–—]$", "0")
        elif name in ("minutes", "minutes_last_365"):  # 2.000' is never two minutes
            yield cell.str.replace(r"^([1-9]\d?)[.,](\d{3})['’]$", "${1}${2}")
        elif name == "height_cm":
            metres = cell.str.extract(r"^([12][.,]\d\d?)\s*m?$").str.replace(",", ".").cast(float)
            centimetres = (100 * metres).round().cast(int).cast(str)
            yield centimetres.fill_null(cell.str.replace(r"\s*cm$", "")).alias(heading)


def _headings(sheet: Sheet) -> tuple[dict[str, str], list[str]]:
    """Return the input that each heading stands for, and the labels. One error lists all that is wrong."""
    header, row = find_header(sheet, list(_INPUT_OF), optional=_INPUT_OF)
    inputs: dict[str, str] = {}
    labels, faults, unread = [], [], []
    for heading in filter(is_named, dict.fromkeys(header)):
        if heading in _INPUT_OF:
            inputs[heading] = _INPUT_OF[heading]
        elif _LABEL.fullmatch(heading):
            labels.append(heading)
        elif heading.startswith(("position_", "age_")):  # a coarser copy, such as position_group
            unread.append(heading)
        elif reason_to_refuse(heading):
            faults.append(f"Take out {heading}: {why_unknown(heading, _DTYPES)}")
        elif close_names(heading, _DTYPES, cutoff=_MISSPELT):
            faults.append(f"Rename or take out {heading}: {why_unknown(heading, _DTYPES)}")
        else:
            unread.append(heading)
    for name in _DTYPES:
        headings = [heading for heading in inputs if inputs[heading] == name]
        if len(headings) > 1:
            faults.append(f"Keep one of {' and '.join(headings)}: both are read as {name}.")
        elif not headings and name in REQUIRED:
            faults.append(f"The header has no column {name}.")
    if faults:
        raise UserError(f"{sheet.path.name}, row {row}:", *faults)
    if unread:
        log.warning("%s: columns that are no input are not read: %s.", sheet.path.name, ", ".join(unread))
    return inputs, labels


def _valid_profiles(rows: pl.DataFrame, problems: dict[int, str]) -> Iterator[tuple[int, Inputs]]:
    """Yield each valid profile with its row, and add the others to `problems`. Empty cells are left out."""
    for cells in rows.iter_rows(named=True):
        if (row := cells.pop(ROW)) not in problems:
            try:
                typed = {name: value for name, value in cells.items() if value is not None}
                yield row, Profile.model_validate(_over_two_seasons(_with_card_rates(typed))).given()
            except ValidationError as error:
                problems[row] = first_error(error)
            except UserError as error:
                problems[row] = str(error)


def _with_card_rates(typed: Inputs) -> Inputs:
    """Return the row with its totals of cards as rates. A rate that it gives itself stands."""
    minutes = typed.get("minutes")
    rates = {
        rate: 90 * typed[total] / minutes for total, rate in _CARDS.items() if total in typed and minutes
    }
    return rates | {name: value for name, value in typed.items() if name not in _CARDS}


def _over_two_seasons(typed: Inputs) -> Inputs:
    """Return the row as the models read it. One season is his last, and the one before is taken as alike."""
    seasons = typed.pop("seasons")
    if seasons == SEASONS:
        return typed
    if seasons != 1:
        raise UserError(f"seasons: the totals may cover 1 or {SEASONS}, not {seasons}.")
    doubled = {name: SEASONS * typed[name] for name in ("minutes", "appearances", *TOTALS) if name in typed}
    last_year = {"minutes_last_365": typed["minutes"]} if "minutes" in typed else {}
    return last_year | typed | doubled
