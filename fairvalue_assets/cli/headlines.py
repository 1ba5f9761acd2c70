"""The few lines that `run` and `demo` end with."""

from collections.abc import Iterator, Mapping
from datetime import date

from fairvalue_assets.cli.output import say
from fairvalue_assets.orchestration.records import Ledger, Record


def print_headlines(ledger: Ledger, records: Mapping[str, Record]) -> None:
    """Print the leading figures of whichever headline assets are among the records."""

    snapshot = next((record.snapshot for record in records.values() if record.snapshot), None)

    def as_lines() -> list[str]:
        return [f"  {label:<11}{text}" for label, text in _headlines(ledger, records, snapshot)]

    versions = sorted((name, record.version) for name, record in records.items())
    lines = ledger.home.memoised([ledger.home.folder, snapshot, versions], as_lines)
    if not lines:
        return
    if experiment := next(iter(records.values())).experiment:
        say(f"Experiment {experiment}")
    title = f"Snapshot {snapshot}" if snapshot else "The pricing study"
    if any(record.simulated for record in records.values()):
        title += ", on SIMULATED DATA: these are not findings"
    say(title, *lines)


def _headlines(
    ledger: Ledger, records: Mapping[str, Record], snapshot: date | None
) -> Iterator[tuple[str, str]]:
    """Yield each line's label and text."""
    from fairvalue_assets.fairness.headline import evidence, finding
    from fairvalue_assets.fairness.use import NO_CAUSE
    from fairvalue_assets.lineage.digest import digest_lines, release_news
    from fairvalue_assets.report import findings

    if record := records.get("population_funnel"):
        yield "Funnel", findings.funnel(ledger.table(record))
    if record := records.get("model_metrics"):
        yield from (("Error", line) for line in findings.accuracy(ledger.table(record)))
    if record := records.get("group_gaps"):
        gaps = ledger.table(record)
        yield "Audit", finding(gaps)
        yield from (("", line) for line in [*evidence(gaps), NO_CAUSE])
    if (record := records.get("outcome_tests")) and record.numbers:
        yield "Outcomes", str(record.numbers["outcome_finding"])
    if record := records.get("fairness_metrics"):
        yield "Published", findings.published_measure(ledger.table(record))
    if record := records.get("retraining_decision"):
        yield "Drift", "{decision}. {reason}".format(**record.numbers)
    if (record := records.get("season_model_metrics")) and record.numbers:
        best = ledger.table(record).filter("selected").row(0, named=True)
        yield "Pricing", f"{best['algorithm']}: R² {best['test_r2']:.3f} on the test season"
    changes, scores = (
        ledger.table(records[asset]).filter(snapshot=snapshot) if asset in records else None
        for asset in ("population_changes", "forecast_scores")
    )
    if digest := digest_lines(changes, scores):
        if news := release_news(ledger.home, records["release"].choices["release"]):
            yield "Release", news
        yield from digest.items()
    if record := records.get("report"):
        yield "Report", str(ledger.path(record))
