"""One least-squares fit on statsmodels, with HC3 errors and, beside them, errors clustered by player."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.pricing.pruning import independent_columns

FEWEST_ROWS = 30
Row = dict[str, Any]


@dataclass(frozen=True)
class Regression:
    """The same fit as three statsmodels results, which differ in their standard errors."""

    terms: list[str]
    left_out: list[str]
    hc3: Any
    clustered: Any
    classical: Any

    def coefficient(self, term: str) -> Row:
        """Return the term's estimate, with its error, interval and p-value by HC3 and clustered."""
        index = self._index(term)
        row = {"estimate": self.hc3.params[index]}
        for prefix, fit in [("", self.hc3), ("clustered_", self.clustered)]:
            row[f"{prefix}std_error"] = fit.bse[index]
            row[f"{prefix}ci_low"], row[f"{prefix}ci_high"] = fit.conf_int()[index]
            row[f"{prefix}p_value"] = fit.pvalues[index]
        return row

    def test(self, terms: Sequence[str], *, use_f: bool) -> Row:
        """Return Wald's test that all these coefficients are zero."""
        identity = np.eye(len(self.hc3.params))
        restriction = identity[[self._index(term) for term in terms]]
        hc3 = self.hc3.wald_test(restriction, use_f=use_f, scalar=True)
        clustered = self.clustered.wald_test(restriction, use_f=use_f, scalar=True)
        classical = self.classical.wald_test(restriction, use_f=use_f, scalar=True)
        return {
            "statistic": float(hc3.statistic),
            "p_value": float(hc3.pvalue),
            "clustered_p_value": float(clustered.pvalue),
            "classical_statistic": float(classical.statistic),
        }

    def summary(self) -> Row:
        """Return R², the p-value of Breusch and Pagan's test, and the number of rows."""
        from statsmodels.stats.diagnostic import het_breuschpagan

        _, p_value, *_ = het_breuschpagan(self.hc3.resid, self.hc3.model.exog)
        return {"r2": self.hc3.rsquared, "breusch_pagan_p": p_value, "rows": int(self.hc3.nobs)}

    def _index(self, term: str) -> int:
        return self.terms.index(term) + 1  # after the intercept


def regress(
    rows: pl.DataFrame, terms: Mapping[str, pl.Expr], outcome: str = "log_value"
) -> Regression | None:
    """Return the fit, or None if the rows are too few. An empty or collinear term is left out."""
    from statsmodels.regression.linear_model import OLS

    table = rows.select("player_id", outcome, **{name: term.cast(pl.Float64) for name, term in terms.items()})
    names = [name for name in terms if table[name].count()]
    table = table.drop_nulls(names)
    while names and table.height >= max(FEWEST_ROWS, 3 * len(names)) and table[outcome].n_unique() > 1:
        names = [names[index] for index in independent_columns(table.select(names).to_numpy())]
        design = table.select(pl.repeat(1.0, pl.len()), *names).to_numpy()
        # A row of leverage one decides a coefficient alone, and HC3 would divide by zero. Drop it and retry.
        leverage = (np.linalg.qr(design).Q ** 2).sum(axis=1)
        decides_alone = leverage > 1 - 1e-8
        if decides_alone.any():
            table = table.filter(~decides_alone)
            continue
        model = OLS(table[outcome].to_numpy(), design)
        players = table["player_id"].rank("dense").cast(int).to_numpy()
        return Regression(
            terms=names,
            left_out=[name for name in terms if name not in names],
            clustered=model.fit(cov_type="cluster", cov_kwds={"groups": players}),
            hc3=model.fit(cov_type="HC3"),
            classical=model.fit(),
        )
    return None
