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
_WIDE_BINS, _NARROW_BIN = 12, 10  # a count of bins, and a count of players
# Pairs of shares: of the value's variance, and of what our features leave. Reaching both of a pair is a copy.
_COPIES = ((0.85, 0), (0.6, 0.1), (0, 0.5))
_TRAIT_SHARE, _LUCK = 0.2, 3  # of a trait's variance; and so many of those who have it may coincide by chance
# The same for a whole file, whose shares are held out and cautious. Honest columns add up, so they may
# explain much of the value, if that is what our own features know already.
_FILE_COPIES, _FILE_TRAIT_SHARE = ((0.6, 0.15), (0, 0.2)), 0.15
_FEWEST_MEMBERS = 10  # of a category, for a regression to learn it
_MOSTLY = 0.8  # a file that covers a smaller share of the players is judged on those alone too
_HOME = pl.col("league").replace_strict(LEAGUE_COUNTRIES, default=None, return_dtype=pl.String)
_BIRTH = "the half-year of birth"
_TRAITS = {
    "citizenship": pl.col("citizenship"),
    "the country of birth": pl.col("country_of_birth"),
    "the confederation": pl.col("confederation"),
    "the UEFA group": pl.col("group").replace(UNKNOWN, None),
    "who is a foreigner in his league": pl.col("citizenship") == _HOME,
    "who was born abroad": pl.col("country_of_birth") == _HOME,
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

    table: pl.DataFrame
    traits: Any  # a sparse matrix, with a column of 0 and 1 for each category of each trait
    trait_names: np.ndarray
    ours: np.ndarray  # our own features, encoded, for this snapshot's rows

    @classmethod
    def of(
        cls, features: pl.DataFrame, population: pl.DataFrame, earlier: pl.DataFrame, players: pl.DataFrame
    ) -> "Valuations":
        from scipy.sparse import csr_array

        log_value = pl.col("market_value_eur").log()
        features = features.sort("player_id")
        ours = Encoder.fit(features, features.drop("player_id").columns).matrix(features)
        now = features.select("player_id").join(population, on="player_id", maintain_order="left")
        now = now.with_columns(expected=_expected(ours, now.select(log_value).to_series().to_numpy()))
        table = (
            pl.concat([now, earlier.select(population.columns)], how="diagonal")
            .select("player_id", "valuation_date", "league", "expected", log_value=log_value)
            .join(groups_of(players), on="player_id")
            .join(players.select("player_id", "date_of_birth"), on="player_id")
            .sort("player_id", "valuation_date")
        )
        categories = [
            (trait.name, (trait == category).fill_null(False).to_numpy())
            for trait in table.select(**_TRAITS)
            for category in trait.drop_nulls().unique().sort()
        ]
        names, members = zip(*categories, strict=True)
        kept = table.select(
            "player_id", "valuation_date", "log_value", "expected", pl.col("league").rank("dense")
        )
        return cls(kept, csr_array(np.column_stack(members), dtype=float), np.array(names), ours)

    def one_each(self, covered: np.ndarray) -> list[np.ndarray]:
        """Each player's first row with a figure, and his last. With more, a bin would only recognise him."""
        rows = np.flatnonzero(covered)
        new = np.diff(self.table["player_id"].to_numpy()[rows], prepend=-1, append=-1) != 0
        return [rows[new[:-1]], rows[new[1:]]]


def screen(observations: pl.DataFrame, valuations: Valuations) -> list[dict[str, Any]]:
    """Rows of `own_screening`, unless a column or the whole file must be refused."""
    known = known_on(valuations.table, observations, own_columns(observations.columns))
    verdicts = [{"feature": column.name, **_judge_column(column.to_numpy(), valuations)} for column in known]
    refusals = [
        f"`{one['feature'].removeprefix(OWN)}` {one['refusal']}." for one in verdicts if one["refusal"]
    ]
    used = [one["feature"] for one in verdicts if one["used"]]
    if used and not refusals and (refusal := _judge_file(known.select(used).to_numpy(), valuations)):
        refusals = [f"The file, with its columns and their gaps taken together, {refusal}."]
    if refusals:
        advice = "No model was fitted on the file. Take that out of it, or forget it with --features ''."
        raise ContractError(*refusals, advice)
    return verdicts


def _judge_file(figures: np.ndarray, valuations: Valuations) -> str | None:
    """Return why the columns must be refused together, if they must."""
    table, filled = valuations.table, (~np.isnan(figures)).sum(axis=1)
    leagues, expected = table["league"].to_dummies().to_numpy(), table["expected"].to_numpy()
    now = np.flatnonzero(~np.isnan(expected))
    samples = []  # rows, and their controls
    if np.count_nonzero(filled[now]) >= FEWEST_PLAYERS:
        samples.append((now, valuations.ours))
        well_covered = now[filled[now] > filled[now].max() / 2]
        if FEWEST_PLAYERS <= len(well_covered) < _MOSTLY * len(now):
            # They may be too few to learn all our features from.
            samples.append((well_covered, np.column_stack([leagues, expected])[well_covered]))
    for rows, controls in samples:
        if refusal := _file_as_value(figures[rows], controls, table["log_value"].to_numpy()[rows]):
            return refusal
    # Earlier rows teach the model too. Our features of them are not built yet, so only traits are judged.
    first_rows = valuations.one_each(filled > 0)[0]
    for rows, controls in [*samples, (first_rows, leagues[first_rows])]:
        members = valuations.traits[rows].toarray()
        if refusal := _file_as_trait(figures[rows], controls, members, valuations.trait_names):
            return refusal
    return None


def _file_as_value(figures: np.ndarray, controls: np.ndarray, log_value: np.ndarray) -> str | None:
    target, no_controls = log_value[:, None], np.zeros((len(log_value), 1))
    (alone,) = shares_explained(figures, no_controls, target, with_trees=[0])
    (beyond,) = shares_explained(figures, controls, target, with_trees=[0])
    return _as_value(alone, beyond, _FILE_COPIES)


def _file_as_trait(
    figures: np.ndarray, controls: np.ndarray, members: np.ndarray, names: np.ndarray
) -> str | None:
    counts = members.sum(axis=0)
    common = np.minimum(counts, len(members) - counts) >= _FEWEST_MEMBERS
    if not common.any():
        return None
    members, names = members[:, common], names[common]
    audited = [list(names).index(name) for name in _AUDITED if name in names]
    shares = shares_explained(figures, controls, members, with_trees=audited)
    return _as_trait(shares.max(), names[shares.argmax()], _FILE_TRAIT_SHARE)


def _as_trait(share: float, trait: str, limit: float) -> str | None:
    return f"is demographic under another name: it gives away {trait}" if share >= limit else None


def _as_value(alone: float, beyond: float, limits: Iterable[tuple[float, float]]) -> str | None:
    if not any(alone >= first and beyond >= second for first, second in limits):
        return None
    return (
        f"is the market value under another name: alone it explains {alone:.0%} of it, "
        f"and {beyond:.0%} of what the other features leave"
    )


def _judge_column(values: np.ndarray, valuations: Valuations) -> dict[str, Any]:
    covered = ~np.isnan(values)
    samples = valuations.one_each(covered)
    if len(samples[0]) < FEWEST_PLAYERS or np.ptp(values[covered]) == 0:
        return {"used": False, "players": len(samples[0]), "refusal": None}
    log_value, expected = (valuations.table[name].to_numpy() for name in ("log_value", "expected"))
    alone, beyond = max(_value_share(values[rows], log_value[rows])[0] for rows in samples), 0.0
    if (now := covered & ~np.isnan(expected)).sum() >= FEWEST_PLAYERS:
        share, guessed = _value_share(values[now], log_value[now])
        alone, beyond = max(alone, share), _share_beyond(guessed, log_value[now], expected[now])
    told, trait = max(found for rows in samples for found in _trait_shares(values, rows, valuations))
    refusal = _as_trait(told, trait, _TRAIT_SHARE) or _as_value(alone, beyond, _COPIES)
    shares = {"value_share": alone, "residual_share": beyond, "identity_share": told}
    rounded = {name: round(share, 3) for name, share in shares.items()}
    return {"used": True, "players": len(samples[0]), "refusal": refusal, **rounded}


def _value_share(values: np.ndarray, log_value: np.ndarray) -> tuple[float, np.ndarray]:
    """The share of its variance that the best binning explains, and that binning's guesses."""
    guesses = [_from_the_others(bins, log_value) for bins in _binnings(values)]
    shares = [1 - np.mean((log_value - guess) ** 2) / max(log_value.var(), 1e-9) for guess in guesses]
    return max(0, *shares), guesses[np.argmax(shares)]


def _share_beyond(guessed: np.ndarray, log_value: np.ndarray, expected: np.ndarray) -> float:
    design, both = np.column_stack([np.ones(len(expected)), expected]), np.column_stack([guessed, log_value])
    ours, theirs = (both - design @ np.linalg.lstsq(design, both)[0]).T
    # Leaving a player out of a bin that says nothing moves the guess against him, so only agreement counts.
    return max(0, ours @ theirs) ** 2 / max((ours @ ours) * (theirs @ theirs), 1e-9)


def _trait_shares(
    values: np.ndarray, rows: np.ndarray, valuations: Valuations
) -> Iterator[tuple[float, str]]:
    """Beyond the league, which a model may know, and which says much of where a player is from."""
    members, leagues = valuations.traits[rows], valuations.table["league"].to_numpy()[rows]
    counts = members.sum(axis=0)
    luck = _LUCK / np.minimum(counts, len(rows) - counts).clip(1)
    by_league = _errors(leagues, members).clip(1)
    for place, bins in enumerate(_binnings(values[rows])):
        shares = 1 - _errors(bins, members) / by_league - luck
        if place:  # in narrow bins an exact age, which is no secret, would give a birthday away
            shares[valuations.trait_names == _BIRTH] = 0
        yield max(0, shares.max()), valuations.trait_names[shares.argmax()]


def _binnings(values: np.ndarray) -> list[np.ndarray]:
    """Wide bins for a noisy copy, narrow ones for a code with noise on it, and one for each exact figure."""
    below = np.sort(values).searchsorted(values)
    wide = below if len(np.unique(below)) <= _WIDE_BINS else below * _WIDE_BINS // len(values)
    return [wide, below // _NARROW_BIN, below]


def _from_the_others(bins: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For each row, the mean of the other rows of its bin; of all rows, where it is alone."""
    others = np.bincount(bins)[bins] - 1
    return np.where(others > 0, (np.bincount(bins, target)[bins] - target) / others.clip(1), target.mean())


def _errors(bins: np.ndarray, members: Any) -> np.ndarray:
    """The summed squared errors of those means for each column of 0 and 1, which counts alone settle."""
    from scipy.sparse import csr_array

    sizes, shares = np.bincount(bins), members.mean(axis=0)
    counts = csr_array((np.ones(len(bins)), (bins, np.arange(len(bins))))) @ members
    weights, alone = (sizes > 1) * sizes / (sizes - 1).clip(1) ** 2, (sizes == 1).astype(float)
    in_company = (weights * sizes) @ counts - weights @ counts.power(2)
    return in_company + (alone @ counts) * (1 - 2 * shares) + alone.sum() * shares**2


def _expected(ours: np.ndarray, log_value: np.ndarray) -> np.ndarray:
    """What our own features say of each value, by a ridge regression without his row."""
    from sklearn.linear_model import RidgeCV
    from sklearn.preprocessing import StandardScaler

    ridge = RidgeCV([30.0], scoring="neg_mean_squared_error", store_cv_results=True)
    return ridge.fit(StandardScaler().fit_transform(ours), log_value).cv_results_[:, 0]
