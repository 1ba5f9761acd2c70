"""Groups that the audit cannot compare, because the value or the model's features all but determine them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairvalue_assets.models.metrics import RESIDUAL

CUT_FROM_THE_VALUE = "The groups are cut from the market value"
DETERMINED_BY_FEATURES = "The model's features all but determine the groups"
# Shares of the variance of membership. On real data, features explain under a quarter of any built-in
# grouping, and over half of one that is cut from them.
_MOST_SHARE = 0.5
_MOST_AUC = 0.98  # of the value alone. It catches a cut so high that one bin holds the whole group.
_BINS, _ROWS_A_BIN = 20, 15
_FEWEST_TO_SCAN_FEATURES = 60  # players; among fewer, one of hundreds of features would fit by chance
_LOG_VALUE = pl.col("log_value")
_VALUES = {
    "": _LOG_VALUE,
    ", within leagues": _LOG_VALUE.rank().over("league") / pl.len().over("league"),
    ", within clubs": _LOG_VALUE.rank().over("club_id") / pl.len().over("club_id"),
    ", within positions": _LOG_VALUE.rank().over("position") / pl.len().over("position"),
    ", against its estimate": RESIDUAL,
}


@dataclass(frozen=True)
class GroupScreen:
    rows: pl.DataFrame  # the audited valuations, by player and then by date
    features: pl.DataFrame  # row for row, what the model saw

    def reason_to_refuse(
        self, in_group: np.ndarray, in_reference: np.ndarray, chance: np.ndarray
    ) -> str | None:
        """Return why the two groups cannot be compared, or None. `chance` is of the group, by the proxies."""
        in_pair = in_group | in_reference
        is_judged = in_pair & self._is_latest
        member = in_group[is_judged].astype(float)
        has_both = 0 < member.sum() < len(member)
        if has_both and (reason := self._cut_from_the_value(member, is_judged)):
            return reason
        share = 1 - np.mean((in_group[in_pair] - chance[in_pair]) ** 2) / in_group[in_pair].var()
        explains = "they explain"
        if has_both and len(member) >= _FEWEST_TO_SCAN_FEATURES:  # the proxies miss a band of one feature
            for name, bins in self._feature_bins.items():
                if (alone := _share_explained(member, bins[in_pair[self._is_latest]])) > share:
                    share, explains = alone, f"{name} alone explains"
        if share < _MOST_SHARE:
            return None
        return (
            f"{DETERMINED_BY_FEATURES} ({explains} {share:.0%} of who is in which). The model has learnt "
            "their prices, so any premium is already in its estimates."
        )

    def _cut_from_the_value(self, member: np.ndarray, is_judged: np.ndarray) -> str | None:
        bin_count = int(np.clip(len(member) // _ROWS_A_BIN, 2, _BINS))
        for how, values in self._values.items():
            ranks = values.filter(is_judged).rank().to_numpy()
            bins = ((ranks - 1) * bin_count // len(ranks)).astype(int)
            auc = (ranks[member == 1].mean() - (member.sum() + 1) / 2) / (len(member) - member.sum())
            if _share_explained(member, bins) >= _MOST_SHARE or max(auc, 1 - auc) >= _MOST_AUC:
                return (
                    f"{CUT_FROM_THE_VALUE}{how}, or all but. The value is the outcome, so they would show a "
                    "gap whatever the market did."
                )
        return None

    @cached_property
    def _is_latest(self) -> np.ndarray:
        """One row for each player, as a file that was cut at the snapshot fits his earlier rows less."""
        return self.rows["player_id"].is_last_distinct().to_numpy()

    @cached_property
    def _values(self) -> dict[str, pl.Series]:
        return {how: self.rows.select(value).to_series() for how, value in _VALUES.items()}

    @cached_property
    def _feature_bins(self) -> dict[str, np.ndarray]:
        """Each feature's category or band of ranks, for each player's latest row. Missing is a bin too."""
        latest = self.features.filter(self._is_latest)
        bins = latest.select(
            pl.selectors.string().rank("dense"),
            (~pl.selectors.string()).rank("min").sub(1).mul(_BINS).floordiv(latest.height).add(1),
        )
        return {column.name: column.fill_null(0).to_numpy().astype(int) for column in bins}


def _share_explained(member: np.ndarray, bins: np.ndarray) -> float:
    """Return the adjusted R² of membership on the bins."""
    counts, members = np.bincount(bins), np.bincount(bins, weights=member)
    left = member.sum() - (members**2 / np.maximum(counts, 1)).sum()
    dof = max(len(member) - np.count_nonzero(counts), 1)
    return 1 - (left / dof) / member.var(ddof=1)
