"""Whether the user's features are a demographic trait, or the market value, under another name.

A column is judged by what it gives away. Players with like figures are put in one bin, and each is predicted
from the others in his bin, so no recoding or rescaling hides anything. Then the file is judged as a whole,
since columns that each tell little can together tell all. Only the verdict leaves this module.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fairvalue_assets.contract import ContractError
from fairvalue_assets.features.encoding import Encoder
from fairvalue_assets.features.explained import shares_explained
from fairvalue_assets.features.own import OWN, known_on, own_columns
from fairvalue_assets.league_names import LEAGUE_COUNTRIES
from fairvalue_assets.population.people import UNKNOWN, groups_of

FEWEST_PLAYERS = 30
_WIDE_BINS = 12
_PLAYERS_PER_NARROW_BIN = 10
# Limits on R², in pairs: for the log value, and for its residual from the built-in features.
# A column that reaches both limits of any pair is a copy of the value.
_COLUMN_VALUE_LIMITS = ((0.85, 0), (0.6, 0.1), (0, 0.5))
_COLUMN_TRAIT_LIMIT = 0.2  # on R² for any category of a trait
_CHANCE_MATCHES = 3  # so many of those who have a trait may share a bin by chance
# The same for a whole file, whose R² is a held-out lower bound. Honest columns add up, so they may
# explain much of the value, if that is what the built-in features know already.
_FILE_VALUE_LIMITS = ((0.6, 0.15), (0, 0.2))
_FILE_TRAIT_LIMIT = 0.15
_FEWEST_MEMBERS = 10  # of a category, for a regression to learn it
_WIDE_COVERAGE = 0.8  # a file that covers a smaller share of the players is judged on those alone too
_LEAGUE_COUNTRY = pl.col("league").replace_strict(LEAGUE_COUNTRIES, default=None, return_dtype=pl.String)
_BIRTH = "the half-year of birth"
_TRAITS = {
    "citizenship": pl.col("citizenship"),
    "the country of birth": pl.col("country_of_birth"),
    "the confederation": pl.col("confederation"),
    "the UEFA group": pl.col("group").replace(UNKNOWN, None),
    "who is a foreigner in his league": pl.col("citizenship") == _LEAGUE_COUNTRY,
    "who was born abroad": pl.col("country_of_birth") == _LEAGUE_COUNTRY,
    _BIRTH: pl.col("date_of_birth").dt.month() <= 6,
}
# Trees try these too. Each has two values, so one of its categories says all.
_AUDITED = (
    "the UEFA group",
    "who is a foreigner in his league",
    "who was born abroad",
)


@dataclass(frozen=True)
class Valuations:
    """Every row that the enriched model learns from, by player and then by date."""

    table: pl.DataFrame  # `expected` is the log value that the built-in features predict; null if earlier
    traits: Any  # a sparse matrix, with a column of 0 and 1 for each category of each trait
    trait_names: np.ndarray
    built_in: np.ndarray  # the built-in features, encoded, for this snapshot's rows

    @classmethod
    def of(
        cls, features: pl.DataFrame, population: pl.DataFrame, earlier: pl.DataFrame, players: pl.DataFrame
    ) -> "Valuations":
        from scipy.sparse import csr_array

        log_value = pl.col("market_value_eur").log()
        features = features.sort("player_id")
        built_in = Encoder.fit(features, features.drop("player_id").columns).matrix(features)
        now = features.select("player_id").join(population, on="player_id", maintain_order="left")
        target = now.select(log_value).to_series().to_numpy()
        now = now.with_columns(expected=_leave_one_out_ridge(built_in, target))
        table = (
            pl.concat([now, earlier.select(population.columns)], how="diagonal")
            .select("player_id", "valuation_date", "league", "expected", log_value=log_value)
            .join(groups_of(players), on="player_id")
            .join(players.select("player_id", "date_of_birth"), on="player_id")
            .sort("player_id", "valuation_date")
        )
        names, members = [], []
        for trait in table.select(**_TRAITS):
            for category in trait.drop_nulls().unique().sort():
                names.append(trait.name)
                members.append((trait == category).fill_null(False).to_numpy())
        kept = table.select(
            "player_id", "valuation_date", "log_value", "expected", pl.col("league").rank("dense")
        )
        return cls(kept, csr_array(np.column_stack(members), dtype=float), np.array(names), built_in)

    def first_and_last_rows(self, covered: np.ndarray) -> list[np.ndarray]:
        """Return each player's first covered row, and his last, as two samples.

        With several rows of his in one sample, a bin would only recognise him.
        """
        rows = np.flatnonzero(covered)
        player_ids = self.table["player_id"].to_numpy()[rows]
        is_first = np.diff(player_ids, prepend=-1) != 0
        is_last = np.diff(player_ids, append=-1) != 0
        return [rows[is_first], rows[is_last]]


def screen(observations: pl.DataFrame, valuations: Valuations) -> list[dict[str, Any]]:
    """Return the rows of `own_screening`, or raise if a column or the whole file must be refused."""
    known = known_on(valuations.table, observations, own_columns(observations.columns))
    verdicts = [{"feature": column.name, **_judge_column(column.to_numpy(), valuations)} for column in known]
    refusals = [
        f"`{one['feature'].removeprefix(OWN)}` {one['refusal']}." for one in verdicts if one["refusal"]
    ]
    used = [one["feature"] for one in verdicts if one["used"]]
    if used and not refusals:
        refusal = _judge_file(known.select(used).to_numpy(), valuations)
        if refusal:
            refusals = [f"The file, with its columns and their gaps taken together, {refusal}."]
    if refusals:
        advice = "No model was fitted on the file. Take that out of it, or forget it with --features ''."
        raise ContractError(*refusals, advice)
    return verdicts


def _judge_file(figures: np.ndarray, valuations: Valuations) -> str | None:
    """Return why the columns must be refused together, if they must."""
    table = valuations.table
    n_filled = (~np.isnan(figures)).sum(axis=1)
    leagues = table["league"].to_dummies().to_numpy()
    expected = table["expected"].to_numpy()
    now = np.flatnonzero(~np.isnan(expected))  # this snapshot's rows
    samples = []  # rows, and their controls
    if np.count_nonzero(n_filled[now]) >= FEWEST_PLAYERS:
        samples.append((now, valuations.built_in))
        well_covered = now[n_filled[now] > n_filled[now].max() / 2]
        if FEWEST_PLAYERS <= len(well_covered) < _WIDE_COVERAGE * len(now):
            # They may be too few to learn all our features from.
            samples.append((well_covered, np.column_stack([leagues, expected])[well_covered]))
    for rows, controls in samples:
        if refusal := _file_value_refusal(figures[rows], controls, table["log_value"].to_numpy()[rows]):
            return refusal
    # Earlier rows teach the model too. Our features of them are not built yet, so only traits are judged.
    first_rows = valuations.first_and_last_rows(n_filled > 0)[0]
    for rows, controls in [*samples, (first_rows, leagues[first_rows])]:
        members = valuations.traits[rows].toarray()
        if refusal := _file_trait_refusal(figures[rows], controls, members, valuations.trait_names):
            return refusal
    return None


def _file_value_refusal(figures: np.ndarray, controls: np.ndarray, log_value: np.ndarray) -> str | None:
    target = log_value[:, None]
    no_controls = np.zeros((len(log_value), 1))
    (alone,) = shares_explained(figures, no_controls, target, with_trees=[0])
    (beyond,) = shares_explained(figures, controls, target, with_trees=[0])
    return _value_refusal(alone, beyond, _FILE_VALUE_LIMITS)


def _file_trait_refusal(
    figures: np.ndarray, controls: np.ndarray, members: np.ndarray, names: np.ndarray
) -> str | None:
    counts = members.sum(axis=0)
    common = np.minimum(counts, len(members) - counts) >= _FEWEST_MEMBERS
    if not common.any():
        return None
    members, names = members[:, common], names[common]
    audited = [list(names).index(name) for name in _AUDITED if name in names]
    shares = shares_explained(figures, controls, members, with_trees=audited)
    return _trait_refusal(shares.max(), names[shares.argmax()], _FILE_TRAIT_LIMIT)


def _trait_refusal(share: float, trait: str, limit: float) -> str | None:
    return f"is demographic under another name: it gives away {trait}" if share >= limit else None


def _value_refusal(alone: float, beyond: float, limits: Iterable[tuple[float, float]]) -> str | None:
    if not any(alone >= limit_alone and beyond >= limit_beyond for limit_alone, limit_beyond in limits):
        return None
    return (
        f"is the market value under another name: alone it explains {alone:.0%} of it, "
        f"and {beyond:.0%} of what the other features leave"
    )


def _judge_column(values: np.ndarray, valuations: Valuations) -> dict[str, Any]:
    """Return a column's row of `own_screening`, with the reason to refuse it, if any."""
    covered = ~np.isnan(values)
    samples = valuations.first_and_last_rows(covered)
    n_players = len(samples[0])
    if n_players < FEWEST_PLAYERS or np.ptp(values[covered]) == 0:
        return {"used": False, "players": n_players, "refusal": None}

    log_value = valuations.table["log_value"].to_numpy()
    expected = valuations.table["expected"].to_numpy()
    value_share = max(_best_binning(values[rows], log_value[rows])[0] for rows in samples)
    residual_share = 0.0
    now = covered & ~np.isnan(expected)
    if now.sum() >= FEWEST_PLAYERS:
        share_now, predicted = _best_binning(values[now], log_value[now])
        value_share = max(value_share, share_now)
        residual_share = _partial_r2(predicted, log_value[now], expected[now])

    identity_share, trait = max(max(_trait_shares(values, rows, valuations)) for rows in samples)
    as_trait = _trait_refusal(identity_share, trait, _COLUMN_TRAIT_LIMIT)
    as_value = _value_refusal(value_share, residual_share, _COLUMN_VALUE_LIMITS)
    return {
        "used": True,
        "players": n_players,
        "refusal": as_trait or as_value,
        "value_share": round(value_share, 3),
        "residual_share": round(residual_share, 3),
        "identity_share": round(identity_share, 3),
    }


def _best_binning(values: np.ndarray, log_value: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the R² of the binning of `values` that predicts the log value best, and its predictions."""
    predictions = [_leave_one_out_means(bins, log_value) for bins in _binnings(values).values()]
    variance = max(log_value.var(), 1e-9)
    r2 = [1 - np.mean((log_value - predicted) ** 2) / variance for predicted in predictions]
    return max(0, *r2), predictions[np.argmax(r2)]


def _partial_r2(predicted: np.ndarray, log_value: np.ndarray, expected: np.ndarray) -> float:
    """Return the squared partial correlation of the predictions and the log value, given `expected`."""
    design = np.column_stack([np.ones(len(expected)), expected])
    both = np.column_stack([predicted, log_value])
    residuals = both - design @ np.linalg.lstsq(design, both)[0]
    x, y = residuals.T
    # Leaving a player out of a bin that says nothing moves the prediction against him, so only a positive
    # correlation counts.
    return max(0, x @ y) ** 2 / max((x @ x) * (y @ y), 1e-9)


def _trait_shares(
    values: np.ndarray, rows: np.ndarray, valuations: Valuations
) -> Iterator[tuple[float, str]]:
    """Yield, for each binning, its highest R² for a category of a trait, and that trait's name.

    The baseline is the league, which a model may know, and which says much of where a player is from.
    """
    members = valuations.traits[rows]
    leagues = valuations.table["league"].to_numpy()[rows]
    counts = members.sum(axis=0)
    chance = _CHANCE_MATCHES / np.minimum(counts, len(rows) - counts).clip(1)
    # With few players in each, leagues predict worse than the plain mean does, and noise would beat them.
    baselines = [_leave_one_out_errors(bins, members) for bins in (leagues, np.zeros_like(leagues))]
    baseline_errors = np.minimum(*baselines).clip(1)
    for width, bins in _binnings(values[rows]).items():
        shares = 1 - _leave_one_out_errors(bins, members) / baseline_errors - chance
        if width != "wide":  # in finer bins an exact age, which is no secret, would give a birthday away
            shares[valuations.trait_names == _BIRTH] = 0
        yield max(0, shares.max()), valuations.trait_names[shares.argmax()]


def _binnings(values: np.ndarray) -> dict[str, np.ndarray]:
    """Return each row's bin under three binnings.

    Wide bins find a noisy copy, narrow ones a code with noise on it, and one for each figure an exact code.
    """
    ranks = np.sort(values).searchsorted(values)  # ties share the lowest
    has_few_values = len(np.unique(ranks)) <= _WIDE_BINS
    wide = ranks if has_few_values else ranks * _WIDE_BINS // len(values)
    return {"wide": wide, "narrow": ranks // _PLAYERS_PER_NARROW_BIN, "exact": ranks}


def _leave_one_out_means(bins: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return, for each row, the mean of the other rows of its bin; of all rows, where it is alone."""
    n_others = np.bincount(bins)[bins] - 1
    sum_of_others = np.bincount(bins, target)[bins] - target
    return np.where(n_others > 0, sum_of_others / n_others.clip(1), target.mean())


def _leave_one_out_errors(bins: np.ndarray, members: Any) -> np.ndarray:
    """Return the summed squared errors of `_leave_one_out_means`, for each column of 0 and 1.

    Counts settle them. A bin of n rows with k ones adds n k (n - k) / (n - 1)². A row alone in its bin adds
    (y - p)², where p is the column's mean.
    """
    from scipy.sparse import csr_array

    sizes = np.bincount(bins)
    means = members.mean(axis=0)
    rows_of_bin = csr_array((np.ones(len(bins)), (bins, np.arange(len(bins)))))
    ones = rows_of_bin @ members  # by bin and column
    weights = np.where(sizes > 1, sizes / (sizes - 1).clip(1) ** 2, 0)
    in_shared_bins = (weights * sizes) @ ones - weights @ ones.power(2)
    is_alone = (sizes == 1).astype(float)
    return in_shared_bins + (is_alone @ ones) * (1 - 2 * means) + is_alone.sum() * means**2


def _leave_one_out_ridge(built_in: np.ndarray, log_value: np.ndarray) -> np.ndarray:
    """Return each log value as predicted by a ridge regression on the other rows."""
    from sklearn.linear_model import RidgeCV
    from sklearn.preprocessing import StandardScaler

    ridge = RidgeCV([30.0], scoring="neg_mean_squared_error", store_cv_results=True)
    return ridge.fit(StandardScaler().fit_transform(built_in), log_value).cv_results_[:, 0]
