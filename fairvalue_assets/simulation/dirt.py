"""The few bad rows and sentinels that upstream's releases carry, so that the tests meet them."""

import numpy as np
import polars as pl

UNKNOWN_PLAYER_IDS = [1, 2]
IMPOSSIBLE_MINUTES = [135, 148, -1]
IMPOSSIBLE_HEIGHTS = [17, 18, *[19] * 11]
BLANK_PROFILE_SHARE = 0.01


def add_dirt(rng: np.random.Generator, tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    return tables | {
        "appearances": _spoil_appearances(rng, tables["appearances"]),
        "players": _spoil_players(rng, tables["players"]),
        "player_valuations": _spoil_valuations(tables["player_valuations"]),
    }


def _spoil_appearances(rng: np.random.Generator, appearances: pl.DataFrame) -> pl.DataFrame:
    """Return them with impossible minutes and unknown players.

    Only European games are touched, so league totals still agree with the FBref tables.
    """
    european = np.flatnonzero(appearances["competition_id"] == "CL")
    rows = rng.choice(european, len(IMPOSSIBLE_MINUTES), replace=False)
    strangers = (
        appearances[rows[: len(UNKNOWN_PLAYER_IDS)]]
        .with_columns(
            pl.col("goals", "assists", "yellow_cards", "red_cards") * 0,
            player_id=pl.Series(UNKNOWN_PLAYER_IDS),
        )
        .with_columns(
            appearance_id=pl.format("{}_{}", "game_id", "player_id"),
            player_current_club_id=-1,
            player_name=None,
        )
    )
    spoilt = _overwrite(appearances, rows, minutes_played=IMPOSSIBLE_MINUTES)
    return pl.concat([spoilt, strangers], how="vertical_relaxed")


def _spoil_players(rng: np.random.Generator, players: pl.DataFrame) -> pl.DataFrame:
    def some(count: float) -> np.ndarray:
        return rng.choice(len(players), int(count), replace=False)

    blanks = BLANK_PROFILE_SHARE * len(players)
    players = _overwrite(players, some(blanks), height_in_cm=None, foot=None)
    players = _overwrite(players, some(blanks / 2), position="Missing", sub_position=None)
    players = _overwrite(players, some(2), date_of_birth=None)
    return _overwrite(players, some(len(IMPOSSIBLE_HEIGHTS)), height_in_cm=IMPOSSIBLE_HEIGHTS)


def _spoil_valuations(valuations: pl.DataFrame) -> pl.DataFrame:
    valuations = _overwrite(valuations, np.array([0]), market_value_in_eur=0)
    return _overwrite(
        valuations,
        np.arange(1, len(valuations), 2_000),
        current_club_id=-1,
        current_club_name="Unknown",
        player_club_domestic_competition_id=None,
    )


def _overwrite(
    table: pl.DataFrame, rows: np.ndarray, **columns: list[int] | int | str | None
) -> pl.DataFrame:
    return table.with_columns(table[name].scatter(np.sort(rows), value) for name, value in columns.items())
