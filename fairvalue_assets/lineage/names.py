"""Players' names and clubs, for rows that have only an id."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from fairvalue_assets.lineage.explanation import CellChange
from fairvalue_assets.orchestration.records import Ledger, Record


def with_names(ledger: Ledger, lineage: Mapping[str, Record], cells: list[CellChange]) -> list[CellChange]:
    """Return the cells, with the `player` and `club` of each whose row has a known `player_id`."""
    player_ids = [cell.row["player_id"] for cell in cells if "player_id" in cell.row]
    if not player_ids:
        return cells

    def look_up(asset: str, key: str, value: str, wanted: Sequence[Any]) -> dict[Any, Any]:
        record = lineage.get(asset) or ledger.latest(asset)
        if not (record and ledger.kept(record)):
            return {}
        return dict(ledger.table(record).filter(pl.col(key).is_in(wanted)).select(key, value).iter_rows())

    player_names = look_up("raw_players", "player_id", "name", player_ids)
    club_of = look_up("population", "player_id", "club_id", player_ids)
    club_ids = [club_id for club_id in club_of.values() if club_id is not None]
    club_names = look_up("raw_clubs", "club_id", "name", club_ids)

    def named(cell: CellChange) -> CellChange:
        player_id = cell.row["player_id"]
        return replace(cell, player=player_names.get(player_id), club=club_names.get(club_of.get(player_id)))

    return [named(cell) for cell in cells]
