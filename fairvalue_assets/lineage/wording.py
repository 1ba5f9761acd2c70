"""An explanation in words that can be pasted into an email."""

import math
from collections.abc import Iterator
from itertools import groupby
from textwrap import shorten
from typing import Any

from fairvalue_assets.formatting import INTERVAL_SUFFIXES, percent
from fairvalue_assets.league_names import LEAGUE_NAMES, in_words
from fairvalue_assets.lineage.causes import Cause
from fairvalue_assets.lineage.lookup import spell
from fairvalue_assets.lineage.why import Explanation
from fairvalue_assets.terminal import as_lines

_CELLS_SHOWN, _LONGEST_CELL = 8, 90
_PARTS = {
    "left": "players who left the population",
    "entered": "players who entered it",
    "changed_values": "players whose {facts} changed",
    "changed_predictions": "players whose prediction changed",
}


def as_text(explanation: Explanation) -> str:
    heading = [explanation.asset, f"  before: {explanation.before}", f"  after:  {explanation.after}"]
    if explanation.identical:
        return as_lines(*heading, "", "Nothing moved: the two versions are identical.")
    moved = [split for split in explanation.attribution if split["before"] != split["after"]]
    shown = moved or explanation.attribution
    sections = [
        heading,
        explanation.notes,
        ["What moved", *_moves(explanation)],
        ["Why", *_causes(explanation.causes)],
        list(_shares(explanation.shares)) if explanation.shares is not None else [],
        list(_player(explanation.player)) if explanation.player else [],
        *(list(_split(split)) for split in shown if split["model"] == shown[0]["model"]),
    ]
    return "\n\n".join(as_lines(*section) for section in sections if section)


def _moves(explanation: Explanation) -> Iterator[str]:
    key_numbers = [change for change in explanation.changes if "row" not in change]
    for change in [one for one in key_numbers if _is_shown(one["name"])] or explanation.changes[
        :_CELLS_SHOWN
    ]:
        row = change.get("row", {})
        if change.get("player"):
            row = row | {"player_id": change["player"] + (f" ({change['club']})" if change["club"] else "")}
        where = "".join(f"{in_words(*cell)}, " for cell in row.items())
        yield f"  {where}{change['name']}: {_move(change['before'], change['after'], change['name'])}"
    if explanation.rows:
        yield f"  In the whole table: {_counts(explanation.rows)}."
    elif not explanation.changes:
        yield "  Its content differs; as a document, or with a version pruned, it is not compared row by row."


def _is_shown(number: str) -> bool:
    """Of the key numbers, JSON alone has the sentences and the ends of intervals."""
    return not number.endswith((*INTERVAL_SUFFIXES, "finding", "evidence"))


def _shares(shares: list[dict[str, Any]]) -> Iterator[str]:
    yield (
        "Each cause's share of the move"
        if shares
        else "No number moved that every combination of the causes has."
    )
    for number, alike in groupby(shares, key=lambda share: share["number"]):
        parts = list(alike)
        digits = _digits(max(abs(part["share"]) for part in parts))
        if _is_shown(number):
            yield f"  {number}: " + ", ".join(
                f"{part['share']:+z,.{digits}f} from {part['name']}" for part in parts
            )
    if any(share["kind"] == "code" for share in shares):
        yield "  Old code and libraries cannot be run again, so they are given what remains."
    if any(share["name"] == "release" for share in shares):
        yield "  The release's tables were too many causes to build apart, and count as one."


def _player(split: dict[str, Any]) -> Iterator[str]:
    move = _move(split["before_eur"], split["after_eur"], "estimate_eur")
    yield f"His estimate by the {split['model']} model: {move}"
    yield f"  {_percent(split['from_inputs'])} from his own inputs, of which {len(split['inputs'])} changed"
    for one in split["inputs"][:_CELLS_SHOWN]:
        ends = (in_words(one["name"], one[end]) for end in ("before", "after"))
        yield f"      {one['name']}: {_move(*ends)}; alone, {_percent(one['alone'])}"
    fold = ", in which he changed fold" * split["changed_fold"]
    yield f"  {_percent(split['from_refit'])} from the refitted model{fold}"


def _causes(causes: list[Cause]) -> Iterator[str]:
    for path, alike in groupby(causes, key=lambda cause: cause["path"]):
        yield from (line for cause in alike for line in _cause(cause))
        yield f"    Path: {' → '.join(path)}"


def _cause(cause: Cause) -> Iterator[str]:
    yield f"  {cause_in_words(cause)}"
    yield from (f"      {example}" for example in cause.get("examples", ()))


def cause_in_words(cause: Cause) -> str:
    kind, name = cause["kind"], cause["name"]
    if kind == "data":
        return f"The table {name} changed" + (f": {_counts(cause)}." if "added" in cause else ".")
    if kind == "code" and name != "FairValue":
        return f"The code of {name} changed."
    subjects = {
        "snapshot": "The snapshot date",
        "set of snapshots": "The set of snapshots",
        "FairValue": name,
    }
    subject = subjects.get(name, f"The {kind} {name}")
    return f"{subject} changed: {spell(cause['before'])} → {spell(cause['after'])}."


def _split(split: dict[str, Any]) -> Iterator[str]:
    subject, facts = f"The {split['model']} model's log RMSE", "market value"
    if "group" in split:
        stratum = in_words("stratum", split.get("stratum", "all"))
        scope = f"{split['scope']}, within {split['within']}s, {stratum}".removesuffix(", all")
        subject = subject.replace("log RMSE", split["metric"].replace("_", " "))
        subject += f" ({split['group']} less {split['reference']}; {scope})"
        facts += f", {split['within']} or group"
    if split["before"] == split["after"]:
        yield f"{subject} did not move."
        return
    yield f"{subject}: {_move(split['before'], split['after'])}"
    digits = _digits(split["change"])
    for part, words in _PARTS.items():
        who = words.format(facts=facts)
        yield f"  {split['parts'][part]:+z.{digits}f} from {split['players_in_parts'][part]:,} {who}"
    if len(set(split["algorithms"])) > 1:
        yield f"  The selected algorithm changed from {' to '.join(split['algorithms'])}."
    yield f"  {split['changed_fold']:,} of the players who stayed changed fold."
    for who, key in [("players", "name"), ("leagues", "league")]:
        movers = ", ".join(
            f"{LEAGUE_NAMES.get(mover[key], mover[key])} ({mover['change']:+z.{digits}f})"
            for mover in split[who]
        )
        yield f"  The {who} that moved it most: {movers}."
    verdict = "larger than" if split["beyond_noise"] else "within"
    yield f"  The move is {verdict} sampling noise (±{split['noise']:.{digits}f} at 95%)."


def _counts(rows: dict[str, Any]) -> str:
    return f"rows added {rows['added']:,}, removed {rows['removed']:,}, changed {rows['changed']:,}"


def _move(before: Any, after: Any, name: str = "") -> str:
    """With digits enough to tell the two apart."""
    if not all(isinstance(end, int | float) and not isinstance(end, bool) for end in (before, after)):
        ends = (
            "missing" if end is None else shorten(str(end), _LONGEST_CELL, placeholder="…")
            for end in (before, after)
        )
        return " → ".join(ends)
    digits, unit = _digits(after - before) * isinstance(after - before, float), "€" * name.endswith("_eur")
    by = (
        f"{after / before - 1:+.{max(_digits(after / before - 1) - 4, 0)}%}"
        if unit and before
        else f"{after - before:+,.{digits}f}"
    )
    return f"{unit}{before:,.{digits}f} → {unit}{after:,.{digits}f} ({by})"


def _percent(log_points: float) -> str:
    return percent(log_points, "+z.1%")


def _digits(change: float) -> int:
    """After the point: four, or more for a smaller change, and none for one in the thousands."""
    if abs(change) >= 1000 or not math.isfinite(change):
        return 0
    return max(4, 1 - math.floor(math.log10(abs(change)))) if change else 4
