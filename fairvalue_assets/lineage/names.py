"""Players' names and clubs, for rows that have only an id."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from fairvalue_assets.orchestration.records import Ledger, Record


def name_players(ledger: Ledger, lineage: Mapping[str, Record], changes: Sequence[dict[str, Any]]) -> None:
    """Gives each change whose `row` has a `player_id` his `player` and `club`, where they are known."""
    ids = [change["row"]["player_id"] for change in changes if "player_id" in change.get("row", {})]
    if not ids:
        return

    def lookup(asset: str, key: str, value: str, keys: Sequence[Any]) -> dict[Any, Any]:
        record = lineage.get(asset) or ledger.latest(asset)
        if not (record and ledger.kept(record)):
            return {}
        return dict(ledger.table(record).filter(pl.col(key).is_in(keys)).select(key, value).iter_rows())

    names, club_ids = (
        lookup("raw_players", "player_id", "name", ids),
        lookup("population", "player_id", "club_id", ids),
    )
    clubs = lookup("raw_clubs", "club_id", "name", [club for club in club_ids.values() if club is not None])
    for change in changes:
        if (player := change.get("row", {}).get("player_id")) is not None:
            change |= {"player": names.get(player), "club": clubs.get(club_ids.get(player))}
