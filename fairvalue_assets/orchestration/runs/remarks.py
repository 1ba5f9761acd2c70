"""What the UI says of a new version: its settings and, for the headline tables, why it changed."""

from typing import Any

import dagster as dg

from fairvalue_assets.lineage.lookup import SHORT_RUN, settings_of
from fairvalue_assets.lineage.why import baseline, explain
from fairvalue_assets.lineage.wording import as_text
from fairvalue_assets.orchestration.commentary import as_commentary
from fairvalue_assets.orchestration.metadata import verbatim
from fairvalue_assets.orchestration.records import Ledger, Record

HEADLINE_ASSETS = (
    "population_funnel",
    "model_metrics",
    "group_gaps",
    "fairness_metrics",
    "retraining_decision",
)


def remarks_on(ledger: Ledger, record: Record) -> dict[str, Any]:
    why = None
    if record.asset in HEADLINE_ASSETS:
        with as_commentary(f"Why {record.asset} changed"):
            why = _why(ledger, record)
    return {"why it changed": why, "settings": settings_of(record)}


def _why(ledger: Ledger, record: Record) -> dg.MetadataValue | None:
    before = baseline(ledger, record)
    if before is None:
        return None
    if before.version == record.version:
        return dg.MetadataValue.md(f"Nothing moved since run {before.run_id[:SHORT_RUN]}.")
    return verbatim(*as_text(explain(ledger, before, record)).splitlines())
