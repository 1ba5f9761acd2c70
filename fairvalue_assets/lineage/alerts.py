"""The checks that call for someone's attention when nobody is watching."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.figures import percent_move, points_per_log
from fairvalue_assets.lineage.why import attribute, baseline
from fairvalue_assets.orchestration.records import Ledger, Record, Verdict


class AlertCheck(NamedTuple):
    asset: str  # to build
    check: str


# By their names after `--fail-on`.
ALERTS = {
    "retrain": AlertCheck("retraining_decision", "no_retraining_is_called_for"),
    "damage": AlertCheck("snapshot_window", "nothing_is_damaged"),
    "headline": AlertCheck("snapshot_summary", "the_headline_is_within_its_noise"),
}


def alerts_named(names: Iterable[str]) -> dict[str, AlertCheck]:
    """Return the alerts of these names, or all of them for "any"."""
    wanted = set(names)
    if unknown := wanted - {*ALERTS, "any"}:
        raise UserError(f"--fail-on takes {', '.join(ALERTS)} or any, not {min(unknown)!r}.")
    return {name: alert for name, alert in ALERTS.items() if name in wanted or "any" in wanted}


def raised(alerts: Mapping[str, AlertCheck], records: Mapping[str, Record]) -> list[str]:
    """Return the names of the alerts whose checks failed in these records."""
    failed = {
        check for record in records.values() for check, verdict in record.checks.items() if not verdict.passed
    }
    return [name for name, alert in alerts.items() if alert.check in failed]


def the_headline_is_within_its_noise(ledger: Ledger, record: Record) -> Verdict | None:
    """Since this snapshot's last version, or else since the snapshot before."""
    before = baseline(ledger, record)
    if before is None:
        return None
    old_gaps = ledger.ancestors(before).get("group_gaps")
    new_gaps = ledger.ancestors(record).get("group_gaps")
    if old_gaps is None or new_gaps is None:
        return None
    if old_gaps.version == new_gaps.version:
        return Verdict(passed=True)
    try:
        splits = attribute(ledger, old_gaps, new_gaps, {})
    except UserError:  # a premium is missing, or a table behind it has been pruned
        return None
    moves = [
        f"The {split.gap.group} premium has moved since snapshot {before.snapshot}: "
        f"{percent_move(split.before, split.after)}, beyond its noise of "
        f"±{split.noise * points_per_log(split.before, split.after):.1f} points."
        for split in splits
        if split.gap and split.beyond_noise
    ]
    return Verdict(passed=not moves, message=" ".join(moves))
