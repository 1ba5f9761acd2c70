"""Stored outputs as self-contained HTML pages. The words and layout are in the files beside this one."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl
from markupsafe import Markup, escape

from fairvalue_assets import __version__
from fairvalue_assets.clear import with_clear
from fairvalue_assets.explanations.shap_objects import beeswarm
from fairvalue_assets.fairness import headline as audit
from fairvalue_assets.fairness.use import NO_CAUSE, USE
from fairvalue_assets.formatting import signed_percent
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.lineage.digest import digest_lines, release_news
from fairvalue_assets.lineage.explanation import Explanation
from fairvalue_assets.lineage.lookup import format_value, non_default_settings
from fairvalue_assets.lineage.why import explain
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.models.plots import default_model
from fairvalue_assets.models.registry import MODELS, by_preference
from fairvalue_assets.orchestration.calculation import empty_table
from fairvalue_assets.orchestration.commentary import as_commentary
from fairvalue_assets.orchestration.decorators import Asset
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.orchestration.records import Record
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.plots import Plot, render
from fairvalue_assets.population.plots import STEP_LABELS
from fairvalue_assets.pricing.plots import fee_rows
from fairvalue_assets.report import conclusions, findings
from fairvalue_assets.report.charts import CHARTS
from fairvalue_assets.settings import Settings
from fairvalue_assets.sources.releases import Release, load_release
from fairvalue_assets.spreadsheets import as_csv_file

_PUBLISHED_GAPS = {
    "signed_gap": "As published",
    "signed_gap_club_refit": "Allowing for clubs and refitting",
    "adjusted_premium": "Allowing for proxies",
}
_WORDS = {
    **MODEL_LABELS,
    **STEP_LABELS,
    **LEAGUE_NAMES,
    **_PUBLISHED_GAPS,
    "snapshot": "this snapshot",
    "pooled": "pooled",
    "H1": "–",
    "H2": "a forward, against a defender",
    "H3": "a year's age × a goal per 90",
    "H4": "each year of contract",
}


@dataclass(frozen=True)
class Figure:
    image: str  # a data URL
    rows: pl.DataFrame  # its numbers
    conclusion: str


@dataclass(frozen=True)
class Download:
    file_name: str
    url: str


@dataclass(frozen=True)
class PageInputs:
    """What a page may ask for, by asset name."""

    page: str
    run: Run
    assets: Mapping[str, Asset]
    records: Mapping[str, Record]
    opened: dict[str, pl.DataFrame] = field(default_factory=dict)

    def __getitem__(self, asset: str) -> pl.DataFrame:
        if asset not in self.opened:
            record = self.records.get(asset)
            self.opened[asset] = self.run.ledger.table(record) if record else empty_table(asset)
        return self.opened[asset]

    def chart(self, name: str) -> Figure | None:
        """Return one of CHARTS, or None if it has nothing to draw."""
        chart = CHARTS[name]
        table = self[chart.asset]
        if table.is_empty() or (rows := chart.rows(table)).is_empty():
            return None
        return Figure(self._image(name, chart.plot, table, chart.asset), rows, chart.conclusion(rows))

    def beeswarm(self, model: str) -> Figure:
        """Return shap's beeswarm of a served model."""
        plot = partial(beeswarm, features=self[MODELS[model].source.asset])
        shap_values = self["shap_values"].filter(model=model)
        rows = findings.spread_of_effects(shap_values)
        image = self._image(model, plot, shap_values, "shap_values", MODELS[model].source.asset)
        return Figure(image, rows, conclusions.importance(rows))

    def _image(self, name: str, plot: Plot, table: pl.DataFrame, *assets: str) -> str:
        """Return a chart of those assets. Drawing is slow, so it is done again only when they change."""
        simulated, versions = self.run.simulated, [self.records[asset].version for asset in assets]
        return self.run.ledger.home.memoised(
            [name, versions, simulated],
            lambda: _data_url("image/svg+xml", render(plot, table, "svg", simulated)),
        )

    def download(self, name: str, rows: pl.DataFrame) -> Download:
        """Return the rows as a CSV file. Its name and its rows both give the date and the simulated mark."""
        snapshot, simulated = self.run.snapshot, self.run.simulated
        stem = f"fairvalue-{self.page}-{name}-{snapshot}{'-simulated' if simulated else ''}"
        marked = rows.with_columns(snapshot=snapshot, simulated=simulated)
        return Download(f"{stem.replace('_', '-')}.csv", _data_url("text/csv", as_csv_file(marked)))

    def dictionary(self, asset: str) -> list[dict[str, str]]:
        contract = self.assets[asset].calculation.contract
        return contract.dictionary() if contract else []

    def what_changed(self, *assets: str) -> list[Explanation]:
        """Return why each asset differs from its previous version, if it has one."""
        ledger, explanations = self.run.ledger, []
        for asset in assets:
            with as_commentary(f"Why {asset} changed"):
                if before := ledger.previous(self.records[asset]):
                    explanations.append(explain(ledger, before, self.records[asset]))
        return explanations

    @property
    def release(self) -> Release:
        return load_release(self.run.ledger.home, self.run.choices["release"])

    @property
    def digest(self) -> dict[str, str]:
        """The digest's lines, by their labels."""
        news = release_news(self.run.ledger.home, self.run.choices["release"])
        lines = digest_lines(self["population_changes"], self["forecast_scores"])
        return {"Release": news, **lines} if news else lines

    @cached_property
    def lineage(self) -> dict[str, Record]:
        """The records behind the page, less the digest's, which descend from other snapshots too."""
        own = [record for record in self.records.values() if not record.stacked_assets()]
        return self.run.ledger.ancestors(*own)

    @property
    def warnings(self) -> list[str]:
        """The failed checks' messages, but for the drift alert, which has a section of its own."""
        checked = [record for name, record in sorted(self.lineage.items()) if name != "retraining_decision"]
        verdicts = [verdict for record in checked for verdict in record.checks.values()]
        return list(dict.fromkeys(verdict.message for verdict in verdicts if not verdict.passed))

    @property
    def settings(self) -> list[dict[str, Any]]:
        unusual = {name for record in self.lineage.values() for name in non_default_settings(record)}
        used = {name for record in self.lineage.values() for name in record.choices}
        return [
            {"name": name, "value": format_value(self.run.choices[name]), "default": name not in unusual}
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


def write_page(results: PageInputs) -> str:
    """Return the HTML of the page's template."""
    import jinja2

    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"cell": _cell, "prose": _prose, "as_table": _as_table, "with_clear": with_clear}
    pages.globals |= {
        "results": results,
        "findings": findings,
        "fee_rows": fee_rows,
        "default_model": default_model,
        "conclude": conclusions,
        "preferred": by_preference,
        "is_published_gap": pl.col("metric").is_in([*_PUBLISHED_GAPS]),
        "labels": MODEL_LABELS,
        "audit": audit,
        "use": USE,
        "no_cause": NO_CAUSE,
    }
    html = pages.get_template(f"pages.{results.page}.html").render()
    results.opened.clear()  # Jinja's reference cycles would keep the tables in memory through later steps
    return html


def _cell(value: Any, style: str = "") -> str:
    """Return a table cell's text.

    `style` is a format such as `+.3f`, or `percent` for logs, `p` for a p-value, or `label` for a name.
    """
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if style == "label":
        return _WORDS.get(value, value.replace("_", " "))
    if style == "p":
        return "under 0.001" if value < 0.001 else f"{value:.3f}"
    if style == "percent":
        return signed_percent(value)
    return re.sub(r"^[+-](?=[0.]+%?$)", "", format(value, style))  # zero has no sign


def _prose(text: str) -> Markup:
    """Return the text as HTML, with `code` set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _as_table(rows: list[Any], columns: list[tuple[Any, ...]]) -> pl.DataFrame:
    """Return the columns that a table shows, unrounded and under their own names."""
    shown = []
    for heading, name, *style in columns:
        column = pl.Series(
            name if isinstance(name, str) else heading, [row[name] for row in rows], strict=False
        )
        in_percent = style == ["percent"]
        shown.append(
            ((column.cast(pl.Float64).exp() - 1) * 100).alias(f"{name}_percent") if in_percent else column
        )
    return pl.DataFrame(shown)


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
