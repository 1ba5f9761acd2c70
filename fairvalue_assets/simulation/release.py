"""The simulated release: five invented seasons in the files of transfermarkt-datasets' 2026 layout.

Leagues and countries are real; every club, player, result and value is invented, and nothing measured
on them is a finding. Valuations run from July 2021 to 2026-06-12.

- `scale` multiplies the number of clubs. At 1 there are upstream's 14 leagues and about 5,800 eligible
  players. Smaller releases also have fewer leagues, down to the Big Five with four clubs each.
- `premium` is added to the log value of every non-UEFA player: 0.1 is about 10.5%. It moves values and
  fees and nothing else. `uefa_foreign_premium` does the same for UEFA citizens who play abroad.
  With both at 0, citizenship has no effect on value.
- `seed` picks the world. The same arguments give the same bytes.
"""

import gzip
import struct
from pathlib import Path

import numpy as np
import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.simulation import register_tables
from fairvalue_assets.simulation.dirt import add_dirt
from fairvalue_assets.simulation.fbref_tables import fbref_tables
from fairvalue_assets.simulation.geography import choose_leagues
from fairvalue_assets.simulation.mark import SIMULATED_MARK
from fairvalue_assets.simulation.market import Premium, transfer_players, value_players
from fairvalue_assets.simulation.match_tables import match_tables
from fairvalue_assets.simulation.matches import History, play_seasons
from fairvalue_assets.simulation.pricing_tables import pricing_tables
from fairvalue_assets.simulation.timeline import LAST_VALUATION_DAY
from fairvalue_assets.simulation.world import World, create_world

MIN_SCALE, MAX_SCALE = 0.05, 40.0
MAX_PREMIUM = 2.0
BIG_FIVE_FOLDER = "big-five"
TABLE_NAMES = (
    "players", "appearances", "game_events", "games", "player_valuations", "transfers", "clubs",
    "competitions", "big5_player_", "contracts", "injuries", "league_revenue",
)  # fmt: skip
TABLE_SUFFIXES = (".csv", ".csv.gz", ".parquet")
# Every archive that we write has this time in its header: it keeps the bytes the same from run to run,
# and tells our files from a user's, one by one.
ARCHIVE_TIME = LAST_VALUATION_DAY * 86_400


def simulate_tables(
    *, scale: float = 1.0, premium: float = 0.0, uefa_foreign_premium: float = 0.0, seed: int = 0
) -> dict[str, pl.DataFrame]:
    """Return upstream's eight tables, by name."""
    planted = Premium(premium, uefa_foreign_premium)
    _check_options(scale, planted, seed)
    rng = np.random.default_rng(seed)
    world, history = _simulate(rng, scale)
    return add_dirt(rng, _upstream_tables(rng, world, history, planted))


def write_release(
    folder: Path,
    *,
    scale: float = 1.0,
    premium: float = 0.0,
    uefa_foreign_premium: float = 0.0,
    seed: int = 0,
    dirty: bool = True,
) -> None:
    """Write the eight tables into `folder`, and the pricing study's files into its `big-five` subfolder.

    An earlier simulated release is replaced. Any other table in the folder stops the write.
    """
    planted = Premium(premium, uefa_foreign_premium)
    _check_options(scale, planted, seed)
    try:
        _refuse_other_tables(folder)
        (folder / BIG_FIVE_FOLDER).mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng(seed)
        world, history = _simulate(rng, scale)
        upstream = _upstream_tables(rng, world, history, planted)
        if dirty:
            upstream = add_dirt(rng, upstream)
        big_five = fbref_tables(rng, world, history) | pricing_tables(rng, world, history)
        _write_all(_as_files(folder, upstream) | _as_files(folder / BIG_FIVE_FOLDER, big_five))
    except OSError as error:
        raise UserError(f"Cannot write a simulated release to {folder}: {error.strerror}.") from error


def _simulate(rng: np.random.Generator, scale: float) -> tuple[World, History]:
    world = create_world(rng, choose_leagues(scale))
    return world, play_seasons(rng, world)


def _upstream_tables(
    rng: np.random.Generator, world: World, history: History, premium: Premium
) -> dict[str, pl.DataFrame]:
    competitions = register_tables.competitions_table(world)
    matches = match_tables(rng, world, history, competitions)
    valuations = value_players(rng, world, history, premium)
    registers = {
        "competitions": competitions,
        "clubs": register_tables.clubs_table(world, history),
        "players": register_tables.players_table(rng, world, history, valuations, matches["appearances"]),
        "player_valuations": register_tables.valuations_table(world, history, valuations),
        "transfers": register_tables.transfers_table(world, transfer_players(rng, world, history, premium)),
    }
    return registers | matches


def _check_options(scale: float, planted: Premium, seed: int) -> None:
    if not MIN_SCALE <= scale <= MAX_SCALE:
        raise UserError(f"The scale must be from {MIN_SCALE:g} to {MAX_SCALE:g}, not {scale:g}.")
    out_of_range = [size for size in planted if not -MAX_PREMIUM <= size <= MAX_PREMIUM]
    if out_of_range:
        raise UserError(
            f"The premium must be from {-MAX_PREMIUM:g} to {MAX_PREMIUM:g}, not {out_of_range[0]:g}. "
            "It is in log points: 0.1 is about 10%."
        )
    if seed < 0:
        raise UserError(f"The seed must be 0 or more, not {seed}.")


def _refuse_other_tables(folder: Path) -> None:
    for path in sorted([*folder.glob("*"), *folder.glob(f"{BIG_FIVE_FOLDER}/*")]):
        name = path.name.lower()
        if name.startswith(TABLE_NAMES) and name.endswith(TABLE_SUFFIXES) and not _is_ours(path):
            raise UserError(
                f"{path} was not written by the simulation and may be real data, so nothing was written. "
                "Choose a new or empty folder."
            )


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(200)
    if path.suffix == ".gz":
        return head[4:8] == struct.pack("<I", ARCHIVE_TIME)  # where gzip's header has its time
    return path.stem == "league_revenue" and SIMULATED_MARK.encode() in head


def _as_files(folder: Path, tables: dict[str, pl.DataFrame]) -> dict[Path, pl.DataFrame]:
    return {
        folder / (f"{name}.csv" if name == "league_revenue" else f"{name}.csv.gz"): table
        for name, table in tables.items()
    }


def _write_all(files: dict[Path, pl.DataFrame]) -> None:
    """Write every file, and only then replace any, so that a full disk leaves the earlier release whole."""
    drafts = {path: path.with_name(f".{path.name}.partial") for path in files}
    try:
        for path, table in files.items():
            text = table.write_csv(null_value="NA" if path.name.startswith("big5_") else "").encode()
            drafts[path].write_bytes(
                gzip.compress(text, 1, mtime=ARCHIVE_TIME) if path.suffix == ".gz" else text
            )
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
