"""An explanation as `why --format json` prints it. Programs read these fields, so they do not change."""

from dataclasses import asdict
from typing import Any

from fairvalue_assets.lineage.explanation import Attribution, Cause, CellChange, ChangedTable, Explanation


def as_json(explanation: Explanation) -> dict[str, Any]:
    """Return the explanation as plain dictionaries and lists."""
    shares = explanation.shares
    return {
        "asset": explanation.asset,
        "before": explanation.before,
        "after": explanation.after,
        "identical": explanation.identical,
        "rows": asdict(explanation.rows) if explanation.rows else {},
        "changes": [*map(asdict, explanation.key_numbers), *map(_cell, explanation.cells)],
        "causes": [_cause(cause) for cause in explanation.causes],
        "attribution": [_attribution(split) for split in explanation.attribution],
        "notes": explanation.notes,
        "player": asdict(explanation.player) if explanation.player else None,
        "shares": None if shares is None else [asdict(share) for share in shares],
    }


def _cell(cell: CellChange) -> dict[str, Any]:
    fields = {"row": cell.row, **asdict(cell)}
    if cell.row.get("player_id") is None:
        del fields["player"], fields["club"]
    return fields


def _cause(cause: Cause) -> dict[str, Any]:
    if isinstance(cause, ChangedTable):
        counts = asdict(cause.rows) if cause.rows else {}
        return {"kind": "data", "name": cause.name, **counts, "examples": cause.examples, "path": cause.path}
    return asdict(cause)


def _attribution(split: Attribution) -> dict[str, Any]:
    gap = asdict(split.gap) if split.gap else {}
    return {
        "metric": split.metric,
        "model": split.model,
        **{name: value for name, value in gap.items() if value is not None},
        "algorithms": list(split.algorithms),
        "before": split.before,
        "after": split.after,
        "change": split.change,
        "parts": {name: part.change for name, part in split.parts.items()},
        "unsplit": split.unsplit,
        "players_in_parts": {name: part.players for name, part in split.parts.items()},
        "changed_fold": split.changed_fold,
        "players": [asdict(player) for player in split.players],
        "leagues": [asdict(league) for league in split.leagues],
        "noise": split.noise,
        "beyond_noise": split.beyond_noise,
    }
