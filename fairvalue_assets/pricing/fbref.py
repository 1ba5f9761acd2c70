"""One FBref file, as FBref, Stathead, worldfootballR or soccerdata saves it, with our column names.

Only the columns named here and in statistics.csv are taken, so `Nation` never leaves the file.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.pricing.headers import are_groups, is_needless, spelling, statistics_in, under_groups
from fairvalue_assets.pricing.losses import COLUMNS, ROWS, Losses, some
from fairvalue_assets.pricing.statistics import LEAGUES, POSITIONS, SEASON, STATISTICS, plain
from fairvalue_assets.sources.cells import ROW
from fairvalue_assets.sources.columns import BLANKS, AmbiguousCell, parse_numbers
from fairvalue_assets.sources.reader import read_cells

FBREF_ID = "fbref_id"
# Our name for each header that says whose row it is.
_IDENTITY = {
    "seasonendyear": SEASON,
    "season": SEASON,
    "comp": "league",
    "league": "league",
    "squad": "squad",
    "team": "squad",
    "player": "player",
    "pos": "position",
    "born": "born",
}
_ID_HEADERS = ("url", "playerurl", "playerhref", "playeradditional", "9999", "additional", "9999additional")
_ID_IN_CELL = r"(?:^|/players/)([0-9a-f]{8})(?:/|$)"
_HEADER_ROWS = 30
_LEAGUE_IN_CELL = "(eng|esp?|ita?|de|ger|fra?)?(fussball)?{}"  # not 2. Bundesliga, nor BRA-Serie A
_SEASON_IN_NAME = r"(?<!\d)20\d\d(?:[-_–](?:20)?\d\d)?(?![-_]?\d)"


@dataclass(frozen=True)
class _Header:
    row: int  # the one that names the player column
    labels: list[str]  # of every column, as the file has them
    names: dict[int, str]  # our name for each column that we know, by its index

    @property
    def id_columns(self) -> list[int]:
        """Return the indices of the columns that may hold FBref's id of the player."""
        return [index for index, label in enumerate(self.labels) if spelling(label) in _ID_HEADERS]

    @property
    def unread(self) -> list[str]:
        """Return the labels that we do not know, and that may hold a statistic."""
        read = {*self.names, *self.id_columns}
        return [
            label for index, label in enumerate(self.labels) if index not in read and not is_needless(label)
        ]


def read_fbref(path: Path, losses: Losses) -> pl.DataFrame:
    """Return one row for each player, club and season, with the row's number in the file."""
    cells = read_cells(path).select(pl.all().replace(BLANKS, None))
    header = _find_header(cells.head(_HEADER_ROWS).fill_null("").rows(), path)
    text = _data_rows(cells, header)
    nameless = text.filter(pl.col("player").is_null())[ROW]
    losses.of_rows(path.name, "name no player, and are left out", [f"row {row}" for row in nameless])
    text = text.drop_nulls("player")
    if text.is_empty():
        raise UserError(f"{path.name} has a header but no players.")
    text = _in_the_five_leagues(_with_columns_from_name(text, path), path, losses)
    if header.unread and not is_of_goalkeepers(text):
        unread = some(header.unread, 40)
        losses.add(COLUMNS, f"{path.name}: unknown or ambiguous columns are not read: {unread}.")
    positions = text["position"].str.slice(0, 2).str.to_uppercase()
    _refuse(text, "squad", text["squad"].is_null(), "names no club", path)
    _refuse(text, "position", ~positions.is_in(POSITIONS), f"is none of {', '.join(POSITIONS)}", path)
    return text.with_columns(
        *(_numbers(text, name, path) for name in STATISTICS if name in text),
        parse_seasons(text, SEASON, path),
        parse_leagues(text, path),
        _numbers(text, "born", path).cast(pl.Int64),
        positions,
        player=tidy(pl.col("player").str.replace(r"\\.*", "")),  # older exports add \a-slug
        squad=tidy(pl.col("squad")),
    )


def _data_rows(cells: pl.DataFrame, header: _Header) -> pl.DataFrame:
    """Return the known columns of the rows that hold figures, as text."""
    # Of two columns with one name the first is kept, since a total comes before its rate.
    index_of = {name: index for index, name in sorted(header.names.items(), reverse=True)}
    ids = [pl.nth(index).str.extract(_ID_IN_CELL) for index in header.id_columns]
    text = cells.select(
        *(pl.nth(index).alias(name) for name, index in index_of.items()),
        pl.coalesce(*ids, pl.lit(None, pl.String)).alias(FBREF_ID),
    )
    below_header = text.with_row_index(ROW, 1).slice(header.row + 1)
    statistics = pl.col([name for name in STATISTICS if name in index_of])
    # FBref repeats its header down the page; titles and notes fill a single cell.
    return below_header.filter(
        pl.col("player").str.to_lowercase().ne_missing("player"),
        pl.any_horizontal(statistics.is_not_null()),
        pl.col("player").is_not_null() | pl.any_horizontal(statistics.str.contains(r"^[\d.,]+$")),
    )


def is_of_goalkeepers(table: pl.DataFrame) -> bool:
    """Return whether most rows are goalkeepers'. An outfielder sometimes goes in goal."""
    return (table["position"] == "GK").sum() > table.height / 2


def tidy(names: pl.Expr) -> pl.Expr:
    """Return the names with one spelling of accents and spaces, so that files saved differently join."""
    return names.str.normalize("NFC").str.replace_all(r"\s+", " ")


def parse_seasons(text: pl.DataFrame, name: str, path: Path) -> pl.Series:
    """Return the year in which a season ends, from 2024, 2023-24, 2023-2024 or soccerdata's 2324."""
    ending = text[name].str.extract(r"^(?:(?:20)?\d\d\s*[-–/_]?\s*)(?:20)?(\d\d)(?:\.0)?$").cast(pl.Int64)
    _refuse(text, name, ending.is_null(), "is not a season, such as 2023-24", path)
    return (ending + 2000).alias(SEASON)


def parse_leagues(text: pl.DataFrame, path: Path) -> pl.Series:
    """Return the league's plain name, from `eng Premier League`, `ENG-Premier League` and the like."""
    leagues = text["league"].replace_strict(
        {cell: _league_in(cell) for cell in text["league"].drop_nulls().unique()},
        default=None,
        return_dtype=pl.String,
    )
    _refuse(text, "league", leagues.is_null(), f"is none of {', '.join(LEAGUES)}", path)
    return leagues


def _league_in(words: str, pattern: str = _LEAGUE_IN_CELL) -> str | None:
    letters = re.sub(r"[\W_]", "", words).casefold()
    return next((league for league in LEAGUES if re.fullmatch(pattern.format(plain(league)), letters)), None)


def _in_the_five_leagues(text: pl.DataFrame, path: Path, losses: Losses) -> pl.DataFrame:
    """Return the rows of the five leagues. A file with none is returned whole, to be refused later."""
    others = sorted(cell for cell in text["league"].drop_nulls().unique() if _league_in(cell) is None)
    kept = text.filter(~pl.col("league").is_in(others).fill_null(False))
    if others and kept.height:
        losses.add(ROWS, f"{path.name}: rows outside the five leagues are left out ({some(others)}).")
    return kept if kept.height else text


def _find_header(cells: Sequence[Sequence[str]], path: Path) -> _Header:
    """Return the header that is among the file's first rows of cells."""
    head = [[spelling(cell) for cell in row] for row in cells]
    header = next((index for index, row in enumerate(head) if "player" in row), None)
    if header is None and any({"squad", "team"} & set(row) for row in head):
        if any({"pos", "born"} & set(row) for row in head):
            raise UserError(f"{path.name}: the header has no column Player.")
        raise UserError(
            f"{path.name} is a squad table: it has one row a club. The study needs FBref's player tables; "
            "replace it with one, or move it out of the folder."
        )
    if header is None:
        raise UserError(
            f"{path.name} is not an FBref player table, as it has no column Player, and is not named "
            "contracts, injuries, league_revenue or match_overrides. "
            "Save it again, or move it out of the folder."
        )
    # A row of groups may stand near it. Of the ways to read two rows as one, take the one that finds most.
    first = max(header - 2, 0)
    neighbours = pairwise(cells[first : header + 2])
    layouts = [under_groups(upper, lower) for upper, lower in neighbours if are_groups(upper)]
    labels = max(layouts or [list(cells[header])], key=lambda layout: len(statistics_in(layout)))
    names = statistics_in(labels)
    for row in head[first : header + 1]:
        names |= {index: _IDENTITY[cell] for index, cell in enumerate(row) if cell in _IDENTITY}
    if "squad" not in names.values():
        raise UserError(f"{path.name}, row {header + 1}: the header has no column Squad.")
    if "minutes" not in names.values() and "nineties" not in names.values():
        raise UserError(f"{path.name}, row {header + 1}: the header has no column Min or 90s.")
    return _Header(header, labels, names)


def _with_columns_from_name(text: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Return the rows with the columns that they lack. FBref's export has its season only in its name."""
    seasons = re.findall(_SEASON_IN_NAME, path.name)
    in_name = {SEASON: seasons[0] if len(seasons) == 1 else None, "league": _league_in(path.name, ".*{}.*")}
    unknown = [name for name, value in in_name.items() if name not in text and value is None]
    if unknown:
        raise UserError(
            f"{path.name} does not say which {'season' if SEASON in unknown else 'league'} it holds. "
            "Put it in the file's name, as in standard_premier_league_2023-2024.csv."
        )
    defaults = in_name | {"born": None, "position": None}
    return text.with_columns(
        pl.lit(value, pl.String).alias(name) for name, value in defaults.items() if name not in text
    )


def _numbers(text: pl.DataFrame, name: str, path: Path) -> pl.Series:
    """Return a column as numbers, or refuse the first cell that cannot be one."""
    whole = name == "born" or STATISTICS[name].kind in ("total", "count")
    values = text[name].cast(pl.Int64, strict=False).cast(pl.Float64)
    if values.null_count() > text[name].null_count():
        spellings = text[name].drop_nulls().unique(maintain_order=True)
        try:
            values = text[name].replace_strict(spellings, parse_numbers(spellings, whole=whole), default=None)
        except AmbiguousCell as error:
            raise UserError(f"{path.name}, column {name}: {error}") from None
        unread = values.is_null() & text[name].is_not_null()
        _refuse(text, name, unread, "is not a whole number" if whole else "is not a number", path)
    if not name.endswith(("plus_minus", "on_off")):
        _refuse(text, name, values < 0, "is negative", path)
    return values + 0.0  # -0.0 and 0.0 would hash differently


def _refuse(text: pl.DataFrame, name: str, wrong: pl.Series, problem: str, path: Path) -> None:
    """Raise an error that names the first `wrong` cell, if there is one."""
    if wrong.any():
        first = text.filter(wrong).row(0, named=True)
        row = f", row {first[ROW]}" if ROW in first else ""
        cell = "an empty cell" if first[name] is None else repr(first[name][:40])
        raise UserError(f"{path.name}, column {name}{row}: {cell} {problem}.")
