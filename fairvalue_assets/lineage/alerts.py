"""The checks that call for someone's attention when nobody is watching."""

from collections.abc import Iterable, Mapping

from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.why import attribute, baseline
from fairvalue_assets.orchestration.records import Ledger, Record, Verdict

# By their names after `--fail-on`: the asset to build, and the check.
ALERTS = {
    "retrain": ("retraining_decision", "no_retraining_is_called_for"),
    "damage": ("snapshot_window", "nothing_is_damaged"),
    "headline": ("snapshot_summary", "the_headline_is_within_its_noise"),
}


def alerts_named(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    for name in sorted(set(names) - {*ALERTS, "any"}):
        raise UserError(f"--fail-on takes {', '.join(ALERTS)} or any, not {name!r}.")
    return {name: alert for name, alert in ALERTS.items() if {name, "any"}.intersection(names)}


def raised(alerts: Mapping[str, tuple[str, str]], records: Mapping[str, Record]) -> list[str]:
    failed = {
        check for record in records.values() for check, verdict in record.checks.items() if not verdict.passed
    }
    return [name for name, (_, check) in alerts.items() if check in failed]


def the_headline_is_within_its_noise(ledger: Ledger, record: Record) -> Verdict | None:
    """Since this snapshot's last version, or else since the snapshot before."""
    before = baseline(ledger, record)
    lineages = [ledger.ancestors(one) for one in (before, record) if one]
    if not before or not all("group_gaps" in lineage for lineage in lineages):
        return None
    if lineages[0]["group_gaps"].version == lineages[1]["group_gaps"].version:
        return Verdict(passed=True)
    splits = attribute(ledger, lineages[0]["group_gaps"], lineages[1]["group_gaps"], {})
    moves = [
        f"The {one['group']} premium has moved from {one['before']:+.3f} (snapshot {before.snapshot}) to "
        f"{one['after']:+.3f}, beyond its noise of ±{one['noise']:.3f}."
        for one in splits
        if one["beyond_noise"]
    ]
    return Verdict(passed=not moves, message=" ".join(moves)) if splits else None
