"""An explanation in words that can be pasted into an email."""

from collections.abc import Iterator
from itertools import groupby

from fairvalue_assets.formatting import INTERVAL_SUFFIXES, listed, signed_percent
from fairvalue_assets.league_names import LEAGUE_NAMES, in_words
from fairvalue_assets.lineage.explanation import (
    Attribution,
    Cause,
    CellChange,
    ChangedTable,
    EstimateChange,
    Explanation,
    RowCounts,
)
from fairvalue_assets.lineage.figures import (
    decimals,
    is_log_gap,
    move,
    number_move,
    percent_move,
    points_per_log,
)
from fairvalue_assets.lineage.lookup import format_settings, format_value
from fairvalue_assets.terminal import as_lines

_CHANGES_SHOWN = 8
_TABLES_WITH_EXAMPLES = 2  # with more, a few rows of each would explain nothing, and bury the rest
_PARTS = {
    "left": "{who} left the population",
    "entered": "{who} entered it",
    "changed_values": "whose {facts} changed",
    "changed_predictions": "whose prediction changed",
}


def as_text(explanation: Explanation) -> str:
    """Return the explanation as sections with a blank line between them."""
    if explanation.before == explanation.after:
        return as_lines(
            explanation.asset, f"  {explanation.after}", "", "There is nothing to compare it with."
        )
    heading = [explanation.asset, f"  before: {explanation.before}", f"  after:  {explanation.after}"]
    if explanation.identical:
        return as_lines(*heading, "", "Nothing moved: the two versions are identical.")
    if not explanation.moved:
        return as_lines(*heading, "", f"No row with {format_settings(explanation.where)} moved; others did.")
    sections = [heading, explanation.notes, ["What moved", *_what_moved(explanation)]]
    if explanation.causes:
        sections.append(["Why", *_causes(explanation.causes)])
    if explanation.shares is not None:
        sections.append(list(_shares(explanation)))
    if explanation.player:
        sections.append(list(_player(explanation.player)))
    sections += [list(_attribution(split, explanation.where)) for split in explanation.attribution]
    return "\n\n".join(as_lines(*section) for section in sections if section)


def _what_moved(explanation: Explanation) -> Iterator[str]:
    asset, where = explanation.asset, explanation.where
    numbers = [number for number in explanation.key_numbers if _is_shown(number.name)]
    for number in sorted(numbers, key=lambda number: number.name.startswith("pooled")):
        yield f"  {number_move(asset, number.name, number.before, number.after)}"
    if not numbers:
        yield from _cells(asset, explanation.cells[:_CHANGES_SHOWN])
    if explanation.rows:
        counted = f"Among the rows with {format_settings(where)}" if where else "In the whole table"
        yield f"  {counted}: {_counts(explanation.rows)}."
    elif not numbers:
        yield "  Its content differs; as a document, or with a version pruned, it is not compared row by row."


def _cells(asset: str, cells: list[CellChange]) -> Iterator[str]:
    """Yield a line for each cell, under one that has the part of the key which they all share."""
    keys = [_key_in_words(cell) for cell in cells]
    shared = [part for part in keys[0] if all(part in key for key in keys)] if keys else []
    if shared:
        yield f"  {', '.join(shared)}"
    for cell, key in zip(cells, keys, strict=True):
        figure = number_move(asset, cell.name, cell.before, cell.after, cell.row)
        line = ", ".join([*(part for part in key if part not in shared), figure])
        yield f"    {line}" if shared else f"  {line}"


def _key_in_words(cell: CellChange) -> list[str]:
    """Return each value of the cell's key as `--where` takes it, but a player by his name."""
    key = {column: f"{column}={in_words(column, value)}" for column, value in cell.row.items()}
    if cell.player:
        key["player_id"] = f"{cell.player} ({cell.club})" if cell.club else cell.player
    return list(key.values())


def _is_shown(key_number: str) -> bool:
    """Return False for sentences and the ends of intervals, which only the JSON has."""
    return not key_number.endswith((*INTERVAL_SUFFIXES, "finding", "evidence"))


def _shares(explanation: Explanation) -> Iterator[str]:
    shares = explanation.shares
    if not shares:
        yield "No number moved that every combination of the causes has."
        return
    yield "Each cause's share of the move"
    # The shares are of the key numbers, or of the one row that was picked.
    moves = {one.name: one for one in (explanation.cells if explanation.where else explanation.key_numbers)}
    for number, of_number in groupby(shares, key=lambda share: share.number):
        moved = moves.get(number)  # or it differs by rounding alone
        if not (moved and _is_shown(number)):
            continue
        scale, unit, fewest = 1.0, "", 4
        if is_log_gap(explanation.asset, number, moved.row if isinstance(moved, CellChange) else None):
            scale, unit, fewest = points_per_log(moved.before, moved.after), ", in points", 1
        parts = {share.name: share.share * scale for share in of_number}
        digits = decimals(max(map(abs, parts.values())), fewest)
        yield f"  {number}{unit}: " + ", ".join(
            f"{part:+z,.{digits}f} from {name}" for name, part in parts.items()
        )
    if any(share.kind == "code" for share in shares):
        yield "  Old code and libraries cannot be run again, so they are given what remains."
    if any(share.name == "release" for share in shares):
        yield "  The release's tables were too many causes to build apart, and count as one."


def _player(his: EstimateChange) -> Iterator[str]:
    estimates = move(his.before_eur, his.after_eur, "estimate_eur")
    yield f"{_label(his.model)}'s held-out estimate of his last valuation: {estimates}"
    yield f"  {signed_percent(his.from_inputs)} from his own inputs, of which {len(his.inputs)} changed"
    for one in his.inputs[:_CHANGES_SHOWN]:
        change = move(in_words(one.name, one.before), in_words(one.name, one.after))
        yield f"      {one.name}: {change}; alone, {signed_percent(one.alone)}"
    fold = ", in which he changed fold" if his.changed_fold else ""
    yield f"  {signed_percent(his.from_refit)} from the refitted model{fold}"


def _causes(causes: list[Cause]) -> Iterator[str]:
    is_a_new_release = sum(isinstance(cause, ChangedTable) for cause in causes) > _TABLES_WITH_EXAMPLES
    for path, on_this_path in groupby(causes, key=lambda cause: cause.path):
        for cause in on_this_path:
            yield f"  {cause_in_words(cause)}"
            if isinstance(cause, ChangedTable) and not is_a_new_release:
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


def _attribution(split: Attribution, where: dict[str, str]) -> Iterator[str]:
    subject = _subject(split, names_algorithm="algorithm" in where or "selected" in where)
    if split.before == split.after:
        yield f"{subject} did not move."
        return
    if split.gap:
        yield f"{subject}: {percent_move(split.before, split.after)}"
        scale, unit = points_per_log(split.before, split.after), " points"
        digits = decimals(split.change * scale, fewest=1)
    else:
        yield f"{subject}: {move(split.before, split.after)}"
        scale, unit, digits = 1, "", decimals(split.change)

    for change, who in _parts(split):
        yield f"  {change * scale:+z.{digits}f}{unit} from {who}"
    old_algorithm, new_algorithm = split.algorithms
    if old_algorithm != new_algorithm:
        yield f"  The selected algorithm changed from {old_algorithm} to {new_algorithm}."
    if split.changed_fold:
        yield f"  {split.changed_fold:,} of those who stayed changed fold."
    signed = f"+z.{max(digits, 2)}f"
    players = [f"{one.name} ({one.change * scale:{signed}})" for one in split.players]
    yield f"  The players that moved it most: {', '.join(players)}."
    leagues = [
        f"{LEAGUE_NAMES.get(one.league, one.league)} ({one.change * scale:{signed}})" for one in split.leagues
    ]
    yield f"  The leagues that moved it most: {', '.join(leagues)}."
    verdict = "larger than" if split.beyond_noise else "within"
    yield f"  The move is {verdict} sampling noise (±{split.noise * scale:.{digits}f}{unit} at 95%)."


def _parts(split: Attribution) -> Iterator[tuple[float, str]]:
    """Yield each part of the move and whom it is from. Those that cannot be estimated come as one."""
    gap = split.gap
    facts = f"market value, {gap.within} or group" if gap else "market value"
    row, pronoun = ("valuation", "that") if gap and gap.scope == "pooled" else ("player", "who")
    unknown = []
    for name, what in _PARTS.items():
        part = split.parts[name]
        rows = f"{part.players:,} {row}{'' if part.players == 1 else 's'}"
        who = f"{rows} {what.format(who=pronoun, facts=facts)}"
        if part.change is None and part.players:
            unknown.append(who)
        elif part.change is not None and (part.players or abs(part.change) > 1e-12):
            yield part.change, who
    if split.unsplit is not None:
        yield split.unsplit, f"{listed(unknown)}, together: too few stayed to estimate it between those steps"


def _subject(split: Attribution, *, names_algorithm: bool) -> str:
    gap, (old_algorithm, new_algorithm) = split.gap, split.algorithms
    details = []
    if gap:
        scope = "pooled over the years" if gap.scope == "pooled" else "at the snapshot"
        details += [f"{gap.group} against {gap.reference}", scope, f"within {gap.within}s"]
        if gap.stratum not in (None, "all"):
            details.append(in_words("stratum", gap.stratum))
    if names_algorithm and old_algorithm == new_algorithm:
        details.append(new_algorithm)
    metric = split.metric.replace("_", " ").replace("rmse", "RMSE")
    return f"{_label(split.model)}'s {metric}" + (f" ({', '.join(details)})" if details else "")


def _label(model: str) -> str:
    from fairvalue_assets.models.labels import MODEL_LABELS  # which most explanations need not import

    return MODEL_LABELS[model]


def _counts(rows: RowCounts) -> str:
    return f"rows added {rows.added:,}, removed {rows.removed:,}, changed {rows.changed:,}"
