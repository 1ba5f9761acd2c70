"""Stored outputs as self-contained HTML pages. The words and layout are in the files beside this one."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from fairvalue_assets import __version__
from fairvalue_assets.fairness import headline as audit
from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.use import NO_CAUSE, USE
from fairvalue_assets.lineage.lookup import spell, unusual_settings
from fairvalue_assets.lineage.why import explain
from fairvalue_assets.lineage.wording import as_text
from fairvalue_assets.models.registry import MODEL_LABELS
from fairvalue_assets.orchestration.decorators import Asset
from fairvalue_assets.population.plots import STEP_LABELS
from fairvalue_assets.report import findings
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.releases import Release, load_release
from fairvalue_assets.store.objects import digest
from fairvalue_assets.store.plots import render
from fairvalue_assets.store.records import Record
from fairvalue_assets.store.run import Run


@dataclass(frozen=True)
class PageInputs:
    """What a page may ask for, by asset name."""

    run: Run
    assets: Mapping[str, Asset]
    records: Mapping[str, Record]

    def __getitem__(self, asset: str) -> pl.DataFrame:
        return self.run.ledger.table(self.records[asset])

    def chart(self, asset: str) -> str | None:
        """The plot that the UI shows, as an image's address."""
        plot, table = self.assets[asset].calculation.plot, self[asset]
        if plot is None or table.is_empty():
            return None
        return (
            "data:image/svg+xml;base64,"
            + base64.b64encode(render(plot, table, "svg", self.run.simulated)).decode()
        )

    def dictionary(self, asset: str) -> list[dict[str, str]]:
        contract = self.assets[asset].calculation.contract
        return contract.dictionary() if contract else []

    def what_changed(self, asset: str) -> str | None:
        record = self.records[asset]
        before = self.run.ledger.previous(record)
        return as_text(explain(self.run.ledger, before, record)) if before else None

    @property
    def release(self) -> Release:
        return load_release(self.run.ledger.home, self.run.choices["release"])

    @cached_property
    def lineage(self) -> dict[str, Record]:
        return self.run.ledger.ancestors(*self.records.values())

    @property
    def warnings(self) -> list[str]:
        verdicts = [
            verdict for _, record in sorted(self.lineage.items()) for verdict in record.checks.values()
        ]
        return list(dict.fromkeys(verdict.message for verdict in verdicts if not verdict.passed))

    @property
    def settings(self) -> list[dict[str, Any]]:
        unusual = {name for record in self.lineage.values() for name in unusual_settings(record)}
        used = {name for record in self.lineage.values() for name in record.choices}
        return [
            {"name": name, "value": spell(self.run.choices[name]), "default": name not in unusual}
            for name in sorted(used & Settings.model_fields.keys())
        ]

    @property
    def software(self) -> dict[str, str]:
        codes = [record.code for record in self.lineage.values()]
        libraries = {name: found for code in codes for name, found in code.libraries.items()}
        sources = {name: found for code in codes for name, found in code.sources.items()}
        return {
            "fairvalue": f"{__version__}, code {digest(sources)}",
            **dict(sorted(libraries.items())),
        }


def write_page(name: str, results: PageInputs) -> str:
    import jinja2

    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"cell": _cell, "percent": audit.percent}
    pages.globals |= {
        "results": results,
        "findings": findings,
        "headline": headline,
        "labels": MODEL_LABELS,
        "audit": audit,
        "use": USE,
        "no_cause": NO_CAUSE,
    }
    return pages.get_template(f"pages.{name}.html").render()


def _cell(value: Any, style: str = "") -> str:
    """`style` is a format such as `.3f`, or `label` for a name that has words of its own."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        (MODEL_LABELS | STEP_LABELS).get(value, value.replace("_", " "))
        if style == "label"
        else format(value, style)
    )
