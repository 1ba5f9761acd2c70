"""A Big Five folder as tables: FBref's files joined into one, with names apart, and the optional files."""

from datetime import date
from pathlib import Path

import polars as pl

from fairvalue_assets.contract import Table, column
from fairvalue_assets.errors import UserError
from fairvalue_assets.pricing.fbref import is_of_goalkeepers, parse_leagues, parse_seasons, read_fbref, tidy
from fairvalue_assets.pricing.joining import KEY, join_tables
from fairvalue_assets.pricing.losses import ROWS, Losses
from fairvalue_assets.pricing.statistics import FEATURES, SEASON, STATISTICS, season_label
from fairvalue_assets.sources.reader import find_table, read_table
from fairvalue_assets.sources.releases import table_of

_STANDARD = {"matches": "MP", "minutes": "Min", "goals": "Gls", "assists": "Ast"}


class ContractsFile(Table):
    player_id: int = column("Transfermarkt's id.")
    observed_on: date = column("The day on which the expiry date was seen.")
    expires_on: date = column("The contract's last day.", nullable=True)


class InjuriesFile(Table):
    player_id: int = column("Transfermarkt's id.")
    from_date: date = column("The first day out.")
    end_date: date = column("The last day out.", nullable=True)


class RevenueFile(Table):
    season: str = column("As 2023-24, or the year in which it ends.")
    league: str = column("One of the five.")
    revenue_eur_m: float = column("The clubs' revenue together, in millions of euros.", ge=50, le=100_000)

    class Config:
        unique = ("season", "league")


class OverridesFile(Table):
    season_end_year: str = column("As in player_matches.")
    player: str = column("As FBref spells him.")
    squad: str = column("As FBref spells it.")
    born: int = column("Needed only for namesakes in one squad.", nullable=True)
    player_id: int = column("Transfermarkt's id; empty leaves the row unmatched.", nullable=True)

    class Config:
        unique = ("season_end_year", "player", "squad", "born")


_OPTIONAL: dict[str, type[Table]] = {
    "contracts": ContractsFile,
    "injuries": InjuriesFile,
    "league_revenue": RevenueFile,
    "match_overrides": OverridesFile,
}


def read_folder(folder: Path, files: list[Path]) -> dict[str, pl.DataFrame]:
    """Return the folder's tables, by name.

    `players`, which has the names, and `statistics` share `row_id`. `records` has contracts and injuries.
    """
    losses = Losses()
    rows = _fbref_rows(folder, [file for file in files if table_of(file.name) not in _OPTIONAL], losses)
    counts = [name for name, statistic in STATISTICS.items() if statistic.feature != name]
    statistics = (
        rows.with_columns((pl.col(counts) * 90 / pl.col("minutes")).name.suffix("_per90"))
        .join_asof(_revenue(folder), on=SEASON, by="league", check_sortedness=False)
        .select("row_id", SEASON, "league", "position", "league_revenue_eur_bn", *FEATURES)
    )
    players = rows.select("row_id", *KEY, pl.col("matches", "minutes").cast(pl.Int64))
    return {
        "players": _with_overrides(players, folder),
        "statistics": statistics,
        "records": _records(folder),
        "losses": losses.table(),
    }


def _fbref_rows(folder: Path, files: list[Path], losses: Losses) -> pl.DataFrame:
    """Return FBref's files as one table: the standard tables' rows, with the others joined on."""
    standard, others, descriptions = {}, {}, []
    for file in files:
        table = read_fbref(file, losses)
        lacking = [header for name, header in _STANDARD.items() if name not in table.columns]
        if is_of_goalkeepers(table):
            losses.add(
                ROWS, f"{file.name} is a goalkeeper table, and is left out: the study is of outfield players."
            )
            descriptions.append(f"{file.name} (a goalkeeper table)")
        elif lacking:
            others[file.name] = table
            descriptions.append(f"{file.name} (no {', '.join(lacking)})")
        else:
            standard[file.name] = table
    if not standard:
        raise UserError(
            f"{folder} has no standard table, FBref's one with {', '.join(_STANDARD.values())}. "
            f"It holds {', '.join(descriptions) or 'no FBref table as .csv, .csv.gz or .parquet'}."
        )
    return join_tables(standard, others, losses)


def _read_optional(folder: Path, name: str, *, strict: bool = False) -> tuple[pl.DataFrame, Path]:
    """Return an optional file's rows, if it is there, and the path to name in a message."""
    path, contract = find_table(folder, name), _OPTIONAL[name]
    table = read_table(path, contract, optional=["born"], strict=strict).table if path else contract.no_rows()
    return table, path or folder


def _records(folder: Path) -> pl.DataFrame:
    contracts, _ = _read_optional(folder, "contracts")
    injuries, path = _read_optional(folder, "injuries")
    backwards = injuries.filter(pl.col("end_date") < pl.col("from_date"))
    if backwards.height:
        player_id, start, end = backwards.row(0)
        raise UserError(f"{path.name}: player {player_id}'s injury ends on {end}, before its start, {start}.")
    return pl.concat(
        [
            contracts.select(
                "player_id", kind=pl.lit("contract"), from_date="observed_on", to_date="expires_on"
            ),
            injuries.select("player_id", kind=pl.lit("injury"), from_date="from_date", to_date="end_date"),
        ]
    )


def _revenue(folder: Path) -> pl.DataFrame:
    text, path = _read_optional(folder, "league_revenue", strict=True)
    revenue = text.select(
        parse_seasons(text, "season", path),
        parse_leagues(text, path),
        league_revenue_eur_bn=pl.col("revenue_eur_m") / 1000,
    ).unique()
    repeated = revenue.filter(pl.len().over(SEASON, "league") > 1).sort(SEASON)
    if repeated.height:
        season, league, _ = repeated.row(0)
        raise UserError(f"{path.name} has two figures for {league} in {season_label(season)}. Keep one.")
    return revenue.sort(SEASON)


def _with_overrides(players: pl.DataFrame, folder: Path) -> pl.DataFrame:
    """Return the players with `overridden` and `override_id`, from the user's match_overrides file."""
    text, path = _read_optional(folder, "match_overrides", strict=True)
    overrides = text.with_columns(parse_seasons(text, SEASON, path), tidy(pl.col("player", "squad")))
    chosen: dict[int, int | None] = {}  # the player_id for each overridden row_id
    for season, player, squad, born, player_id in overrides.rows():
        fitting = players.filter(pl.col(SEASON) == season, player=player, squad=squad)
        if born is not None:
            fitting = fitting.filter(born=born)
        who = f"{path.name}: {player} of {squad} in {season_label(season)}"
        if fitting.is_empty():
            raise UserError(f"{who} is not in the FBref tables.")
        row_id = fitting["row_id"][0]
        contradicts_earlier_line = row_id in chosen and chosen[row_id] != player_id
        if fitting.height > 1 or contradicts_earlier_line:
            raise UserError(f"{who} is ambiguous: give each once, with `born`.")
        chosen[row_id] = player_id
    players = players.with_columns(
        overridden=pl.col("row_id").is_in(list(chosen)),
        override_id=pl.col("row_id").replace_strict(chosen, default=None, return_dtype=pl.Int64),
    )
    twice = players.drop_nulls("override_id").filter(pl.len().over(SEASON, "squad", "override_id") > 1)
    if twice.height:
        squad, player_id = twice.select("squad", "override_id").row(0)
        raise UserError(f"{path.name} gives the id {player_id} to two players of {squad} in one season.")
    return players
