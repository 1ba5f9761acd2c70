"""One FBref file, as FBref, Stathead, worldfootballR or soccerdata saves it, with our column names.

Only the columns named here and in statistics.csv are taken, so `Nation` never leaves the file.
"""

import re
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
_IDENTITY = {
    **{"seasonendyear": SEASON, "season": SEASON, "comp": "league", "league": "league"},
    **{"squad": "squad", "team": "squad", "player": "player", "pos": "position", "born": "born"},
}
_ID_HEADERS = ("url", "playerurl", "playerhref", "playeradditional", "9999", "additional", "9999additional")
_ID_IN_CELL = r"(?:^|/players/)([0-9a-f]{8})(?:/|$)"
_HEADER_ROWS = 30
_LEAGUE_IN_CELL = "(eng|esp?|ita?|de|ger|fra?)?(fussball)?{}"  # not 2. Bundesliga, nor BRA-Serie A
_SEASON_IN_NAME = r"(?<!\d)20\d\d(?:[-_–](?:20)?\d\d)?(?![-_]?\d)"


def read_fbref(path: Path, losses: Losses) -> pl.DataFrame:
    """One row a player, club and season, with the row's number in the file."""
    cells = read_cells(path).select(pl.all().replace(BLANKS, None))
    head = [[cell or "" for cell in row] for row in cells.head(_HEADER_ROWS).iter_rows()]
    header, labels, known = _find_columns(head, path)
    columns = {name: at for at, name in sorted(known.items(), reverse=True)}  # a total comes before its rate
    names = [name for name in STATISTICS if name in columns]
    ids = [at for at, label in enumerate(labels) if spelling(label) in _ID_HEADERS]
    fbref_id = pl.coalesce(*(pl.nth(at).str.extract(_ID_IN_CELL) for at in ids), pl.lit(None, pl.String))
    text = (
        cells.select(*(pl.nth(at).alias(name) for name, at in columns.items()), fbref_id.alias(FBREF_ID))
        .with_row_index(ROW, 1)
        .slice(header + 1)
        # FBref repeats its header down the page; titles and notes fill a single cell.
        .filter(
            pl.col("player").str.to_lowercase().ne_missing("player"),
            pl.any_horizontal(pl.col(names).is_not_null()),
            pl.col("player").is_not_null() | pl.any_horizontal(pl.col(names).str.contains(r"^[\d.,]+$")),
        )
    )
    nameless = text.filter(pl.col("player").is_null())[ROW]
    losses.of_rows(path.name, "name no player, and are left out", [f"row {row}" for row in nameless])
    text = text.drop_nulls("player")
    if text.is_empty():
        raise UserError(f"{path.name} has a header but no players.")
    text = _in_the_five_leagues(_with_columns_from_name(text, path), path, losses)
    unread = [
        label for at, label in enumerate(labels) if not (at in known or at in ids or is_needless(label))
    ]
    if unread and not is_of_goalkeepers(text):
        losses.add(COLUMNS, f"{path.name}: unknown or ambiguous columns are not read: {some(unread, 40)}.")
    positions = text["position"].str.slice(0, 2).str.to_uppercase()
    _refuse(text, "squad", text["squad"].is_null(), "names no club", path)
    _refuse(text, "position", ~positions.is_in(POSITIONS), f"is none of {', '.join(POSITIONS)}", path)
    return text.with_columns(
        *(_numbers(text, name, path) for name in names),
        parse_seasons(text, SEASON, path),
        parse_leagues(text, path),
        _numbers(text, "born", path).cast(pl.Int64),
        positions,
        player=tidy(pl.col("player").str.replace(r"\\.*", "")),  # older exports add \a-slug
        squad=tidy(pl.col("squad")),
    )


def is_of_goalkeepers(table: pl.DataFrame) -> bool:
    """By the majority, as an outfielder sometimes goes in goal."""
    return (table["position"] == "GK").sum() > table.height / 2


def tidy(names: pl.Expr) -> pl.Expr:
    """One spelling of accents and spaces, so that files saved in different ways still join."""
    return names.str.normalize("NFC").str.replace_all(r"\s+", " ")


def parse_seasons(text: pl.DataFrame, name: str, path: Path) -> pl.Series:
    """The year in which a season ends, from 2024, 2023-24, 2023-2024 or soccerdata's 2324."""
    ending = text[name].str.extract(r"^(?:(?:20)?\d\d\s*[-–/_]?\s*)(?:20)?(\d\d)(?:\.0)?$").cast(pl.Int64)
    _refuse(text, name, ending.is_null(), "is not a season, such as 2023-24", path)
    return (ending + 2000).alias(SEASON)


def parse_leagues(text: pl.DataFrame, path: Path) -> pl.Series:
    """The league's plain name, from `eng Premier League`, `ENG-Premier League` and the like."""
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
    """Other competitions are left out, unless the file holds nothing else, which is then refused."""
    others = sorted(cell for cell in text["league"].drop_nulls().unique() if _league_in(cell) is None)
    kept = text.filter(~pl.col("league").is_in(others).fill_null(False))
    if others and kept.height:
        losses.add(ROWS, f"{path.name}: rows outside the five leagues are left out ({some(others)}).")
    return kept if kept.height else text


def _find_columns(cells: list[list[str]], path: Path) -> tuple[int, list[str], dict[int, str]]:
    """The row that names the player column, each column's label, and our name for those that we know."""
    head = [[spelling(cell) for cell in row] for row in cells]
    header = next((at for at, row in enumerate(head) if "player" in row), None)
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
    first = max(header - 2, 0)
    around = cells[first : header + 2]
    grouped = [under_groups(*rows) for rows in pairwise(around) if are_groups(rows[0])]
    labels = max(grouped or [cells[header]], key=lambda layout: len(statistics_in(layout)))
    known = statistics_in(labels) | {
        at: _IDENTITY[cell]
        for row in head[first : header + 1]
        for at, cell in enumerate(row)
        if cell in _IDENTITY
    }
    for needed, shown in (({"squad"}, "Squad"), ({"minutes", "nineties"}, "Min or 90s")):
        if needed.isdisjoint(known.values()):
            raise UserError(f"{path.name}, row {header + 1}: the header has no column {shown}.")
    return header, labels, known


def _with_columns_from_name(text: pl.DataFrame, path: Path) -> pl.DataFrame:
    """FBref's own export says neither its season nor, for one league's page, its league."""
    seasons = re.findall(_SEASON_IN_NAME, path.name)
    named = {SEASON: seasons[0] if len(seasons) == 1 else None, "league": _league_in(path.name, ".*{}.*")}
    for name, value in named.items():
        if name not in text.columns and value is None:
            raise UserError(
                f"{path.name} does not say which {name.partition('_')[0]} it holds. "
                "Put it in the file's name, as in standard_premier_league_2023-2024.csv."
            )
    absent = {
        name: value for name, value in (named | {"born": None, "position": None}).items() if name not in text
    }
    return text.with_columns(pl.lit(value, pl.String).alias(name) for name, value in absent.items())


def _numbers(text: pl.DataFrame, name: str, path: Path) -> pl.Series:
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
    if wrong.any():
        first = text.filter(wrong).row(0, named=True)
        row = f", row {first[ROW]}" if ROW in first else ""
        cell = "an empty cell" if first[name] is None else repr(first[name][:40])
        raise UserError(f"{path.name}, column {name}{row}: {cell} {problem}.")
