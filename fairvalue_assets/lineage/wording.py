"""An explanation in words that can be pasted into an email."""

import math
from collections.abc import Iterator
from itertools import groupby
from textwrap import shorten
from typing import Any

from fairvalue_assets.formatting import INTERVAL_SUFFIXES, percent
from fairvalue_assets.league_names import LEAGUE_NAMES, in_words
from fairvalue_assets.lineage.explanation import (
    Attribution,
    Cause,
    CellChange,
    ChangedTable,
    EstimateChange,
    Explanation,
    RowCounts,
    Share,
)
from fairvalue_assets.lineage.lookup import format_value
from fairvalue_assets.terminal import as_lines

_CHANGES_SHOWN = 8
_LONGEST_CELL = 90
_PERCENT = "+z.1%"
_PARTS = {
    "left": "players who left the population",
    "entered": "players who entered it",
    "changed_values": "players whose {facts} changed",
    "changed_predictions": "players whose prediction changed",
}


def as_text(explanation: Explanation) -> str:
    """Return the explanation as sections with a blank line between them."""
    heading = [explanation.asset, f"  before: {explanation.before}", f"  after:  {explanation.after}"]
    if explanation.identical:
        return as_lines(*heading, "", "Nothing moved: the two versions are identical.")
    sections = [
        heading,
        explanation.notes,
        ["What moved", *_what_moved(explanation)],
        ["Why", *_causes(explanation.causes)],
    ]
    if explanation.shares is not None:
        sections.append(list(_shares(explanation.shares)))
    if explanation.player:
        sections.append(list(_player(explanation.player)))
    sections += [list(_attribution(split)) for split in _of_the_leading_model(explanation.attribution)]
    return "\n\n".join(as_lines(*section) for section in sections if section)


def _of_the_leading_model(splits: list[Attribution]) -> list[Attribution]:
    """Return the first model's splits, from among those that moved if any did."""
    candidates = [split for split in splits if split.before != split.after] or splits
    return [split for split in candidates if split.model == candidates[0].model]


def _what_moved(explanation: Explanation) -> Iterator[str]:
    everything = [*explanation.key_numbers, *explanation.cells]
    leading = [number for number in explanation.key_numbers if _is_shown(number.name)]
    for change in leading or everything[:_CHANGES_SHOWN]:
        row = _row_in_words(change) if isinstance(change, CellChange) else ""
        yield f"  {row}{change.name}: {_move(change.before, change.after, change.name)}"
    if explanation.rows:
        yield f"  In the whole table: {_counts(explanation.rows)}."
    elif not everything:
        yield "  Its content differs; as a document, or with a version pruned, it is not compared row by row."


def _row_in_words(cell: CellChange) -> str:
    """Return the values of the cell's key, each followed by a comma, with a player's name for his id."""
    key = dict(cell.row)
    if cell.player:
        key["player_id"] = f"{cell.player} ({cell.club})" if cell.club else cell.player
    return "".join(f"{in_words(column, value)}, " for column, value in key.items())


def _is_shown(key_number: str) -> bool:
    """Return False for sentences and the ends of intervals, which only the JSON has."""
    return not key_number.endswith((*INTERVAL_SUFFIXES, "finding", "evidence"))


def _shares(shares: list[Share]) -> Iterator[str]:
    if not shares:
        yield "No number moved that every combination of the causes has."
        return
    yield "Each cause's share of the move"
    for number, of_number in groupby(shares, key=lambda share: share.number):
        if _is_shown(number):
            parts = list(of_number)
            digits = _decimals(max(abs(part.share) for part in parts))
            yield f"  {number}: " + ", ".join(f"{one.share:+z,.{digits}f} from {one.name}" for one in parts)
    if any(share.kind == "code" for share in shares):
        yield "  Old code and libraries cannot be run again, so they are given what remains."
    if any(share.name == "release" for share in shares):
        yield "  The release's tables were too many causes to build apart, and count as one."


def _player(his: EstimateChange) -> Iterator[str]:
    yield f"His estimate by the {his.model} model: {_move(his.before_eur, his.after_eur, 'estimate_eur')}"
    yield f"  {percent(his.from_inputs, _PERCENT)} from his own inputs, of which {len(his.inputs)} changed"
    for one in his.inputs[:_CHANGES_SHOWN]:
        move = _move(in_words(one.name, one.before), in_words(one.name, one.after))
        yield f"      {one.name}: {move}; alone, {percent(one.alone, _PERCENT)}"
    fold = ", in which he changed fold" if his.changed_fold else ""
    yield f"  {percent(his.from_refit, _PERCENT)} from the refitted model{fold}"


def _causes(causes: list[Cause]) -> Iterator[str]:
    for path, on_this_path in groupby(causes, key=lambda cause: cause.path):
        for cause in on_this_path:
            yield f"  {cause_in_words(cause)}"
            if isinstance(cause, ChangedTable):
                yield from (f"      {example}" for example in cause.examples)
        yield f"    Path: {' → '.join(path)}"


def cause_in_words(cause: Cause) -> str:
    """Return one sentence that says what changed."""
    if isinstance(cause, ChangedTable):
        counts = f": {_counts(cause.rows)}" if cause.rows else ""
        return f"The table {cause.name} changed{counts}."
    if cause.kind == "code" and cause.name != "FairValue":
        return f"The code of {cause.name} changed."
    subjects = {
        "snapshot": "The snapshot date",
        "set of snapshots": "The set of snapshots",
        "FairValue": "FairValue",
    }
    subject = subjects.get(cause.name, f"The {cause.kind} {cause.name}")
    return f"{subject} changed: {format_value(cause.before)} → {format_value(cause.after)}."


def _attribution(split: Attribution) -> Iterator[str]:
    if split.before == split.after:
        yield f"{_subject(split)} did not move."
        return
    yield f"{_subject(split)}: {_move(split.before, split.after)}"
    digits = _decimals(split.change)
    signed = f"+z.{digits}f"
    facts = f"market value, {split.gap.within} or group" if split.gap else "market value"
    for name, who in _PARTS.items():
        part = split.parts[name]
        yield f"  {part.change:{signed}} from {part.players:,} {who.format(facts=facts)}"
    old_algorithm, new_algorithm = split.algorithms
    if old_algorithm != new_algorithm:
        yield f"  The selected algorithm changed from {old_algorithm} to {new_algorithm}."
    yield f"  {split.changed_fold:,} of the players who stayed changed fold."
    players = [f"{one.name} ({one.change:{signed}})" for one in split.players]
    yield f"  The players that moved it most: {', '.join(players)}."
    leagues = [f"{LEAGUE_NAMES.get(one.league, one.league)} ({one.change:{signed}})" for one in split.leagues]
    yield f"  The leagues that moved it most: {', '.join(leagues)}."
    verdict = "larger than" if split.beyond_noise else "within"
    yield f"  The move is {verdict} sampling noise (±{split.noise:.{digits}f} at 95%)."


def _subject(split: Attribution) -> str:
    gap = split.gap
    if gap is None:
        return f"The {split.model} model's log RMSE"
    among = f"{gap.scope}, within {gap.within}s"
    if gap.stratum not in (None, "all"):
        among += f", {in_words('stratum', gap.stratum)}"
    metric = split.metric.replace("_", " ")
    return f"The {split.model} model's {metric} ({gap.group} less {gap.reference}; {among})"


def _counts(rows: RowCounts) -> str:
    return f"rows added {rows.added:,}, removed {rows.removed:,}, changed {rows.changed:,}"


def _move(before: Any, after: Any, name: str = "") -> str:
    """Return "before → after (change)", with digits enough to tell the two apart."""
    if not (_is_number(before) and _is_number(after)):
        return f"{_as_short_text(before)} → {_as_short_text(after)}"
    change = after - before
    digits = _decimals(change) if isinstance(change, float) else 0
    unit = "€" if name.endswith("_eur") else ""
    if unit and before:
        relative = after / before - 1
        extra_digits = max(_decimals(relative) - 4, 0)  # only for a change of under 0.1%
        by = f"{relative:+.{extra_digits}%}"
    else:
        by = f"{change:+,.{digits}f}"
    return f"{unit}{before:,.{digits}f} → {unit}{after:,.{digits}f} ({by})"


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _as_short_text(value: Any) -> str:
    return "missing" if value is None else shorten(str(value), _LONGEST_CELL, placeholder="…")


def _decimals(change: float) -> int:
    """Return how many decimals to show: four, more for a smaller change, none for one in the thousands."""
    if abs(change) >= 1000 or not math.isfinite(change):
        return 0
    if change == 0:
        return 4
    return max(4, 1 - math.floor(math.log10(abs(change))))
