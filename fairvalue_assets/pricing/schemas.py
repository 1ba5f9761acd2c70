"""Contracts of the pricing study's tables."""

from datetime import date
from typing import Any

from fairvalue_assets.contract import Table, column, optional
from fairvalue_assets.features.guard import FeatureTable
from fairvalue_assets.features.own_schemas import Observations
from fairvalue_assets.pricing.features import CONTEXT
from fairvalue_assets.pricing.scale import PLAUSIBLE_EUR
from fairvalue_assets.pricing.statistics import FEATURES, LEAGUES, POSITIONS, STATISTICS


def _measures(name: str, descriptions: dict[str, str], base: type[Table]) -> Any:
    """A contract with one number for each name on an allow-list."""
    columns = {feature: column(text, nullable=True) for feature, text in descriptions.items()}
    return type(name, (base,), {"__annotations__": dict.fromkeys(columns, float), **columns})


_SEASON = "The year in which the season ends."
_ROW = "The FBref row."
_PLAYER = "Transfermarkt's id."
_EUR = {"ge": PLAUSIBLE_EUR[0], "le": PLAUSIBLE_EUR[1]}
_FBREF = {
    statistic.feature: f"FBref's {statistic.fbref.partition('|')[0].lstrip('/')}"
    + ("." if statistic.feature == name else ", per 90 minutes.")
    for name, statistic in STATISTICS.items()
    if statistic.feature in FEATURES
}


class FbrefPlayersSchema(Table):
    row_id: int = column(_ROW)
    season_end_year: int = column(_SEASON)
    league: str = column("One of the five.", isin=list(LEAGUES))
    squad: str = column("The club, as FBref spells it.")
    player: str = column("The player, as FBref spells him.")
    born: int = optional("His year of birth.")
    matches: int = optional("League matches played.")
    minutes: int = column("League minutes played.", gt=0)
    overridden: bool = column("Whether the overrides file decides his match.")
    override_id: int = optional("The id that it gives him.")

    class Config:
        unique = ("row_id",)


class _Season(FeatureTable):
    season_end_year: int = column(_SEASON)
    league: str = column("One of the five.", isin=list(LEAGUES))
    position: str = optional("The first that FBref lists.", isin=POSITIONS)
    league_revenue_eur_bn: float = optional("In that season, or else the latest one before it on file.")


_Statistics = _measures("Statistics", _FBREF, _Season)
_Context = _measures("Context", CONTEXT, _Statistics)


class FbrefStatisticsSchema(_Statistics):  # type: ignore[misc, valid-type]
    row_id: int = column(_ROW)

    class Config:
        unique = ("row_id",)


class DatedFeaturesSchema(_measures("Dated", _FBREF, Observations)):  # type: ignore[misc]
    days_injured: int = optional("In the year to that day.", ge=0, le=365)
    injured_now: int = optional("1 if he was out on that day.", isin=[0, 1])


class RecordsSchema(Table):
    player_id: int = column(_PLAYER)
    kind: str = column("What the row records.", isin=["contract", "injury"])
    from_date: date = column("When the contract was observed, or the injury began.")
    to_date: date = optional("When it ends.")

    class Config:
        unique = ("player_id", "kind", "from_date", "to_date")


class MatchesSchema(Table):
    season_end_year: int = column(_SEASON)
    player: str = column("The player, as FBref spells him.")
    squad: str = column("The club, as FBref spells it.")
    player_id: int = optional("Transfermarkt's id; empty if unmatched.")
    method: str = column("The rule that matched him, or why none did.")
    doubtful: bool = column("Unmatched, or matched although his name, birth year or minutes differ.")
    candidate: str = optional("Transfermarkt's name for the match, or else for the nearest free team-mate.")
    candidate_id: int = optional("That player's id.")
    born: int = optional("FBref's year of birth.")
    minutes: int = column("FBref's minutes.")
    club_id: int = optional("Transfermarkt's id for the club.")
    row_id: int = column(_ROW, unique=True)

    class Config:
        unique = ("season_end_year", "squad", "player", "row_id")


class SeasonPopulationSchema(Table):
    row_id: int = column(_ROW)
    season_end_year: int = column(_SEASON)
    player_id: int = optional(_PLAYER)
    club_id: int = optional("The club's id.")
    excluded: str = optional("Why the row is left out; empty if it is studied.")
    valuation_date: date = optional("Of his last valuation from March to June.")
    market_value_eur: int = optional("Transfermarkt's crowd estimate on that day.", gt=0)
    age: float = optional("In years, on that day.")
    height_cm: float = optional("As of the last scrape.")
    sub_position: str = optional("As of the last scrape.")

    class Config:
        unique = ("row_id",)


class PlayerSeasonsSchema(_Context):  # type: ignore[misc, valid-type]
    player_id: int = column(_PLAYER)
    club_id: int = column("The club's id.")
    log_value: float = column("The target: the log of his market value in euros.")
    age: float = column("In years, on the valuation date.")
    height_cm: float = optional("As of the last scrape.")
    sub_position: str = optional("As of the last scrape.")
    contract_years: float = optional("Left on the valuation date, by the last observation before it.", ge=0)
    contract_seen_days_ago: int = optional("The age of that observation.", ge=0)
    days_injured: int = optional("In the year to the valuation date.", ge=0, le=365)
    injured_now: int = optional("1 if he was out on the valuation date.", isin=[0, 1])

    class Config:
        unique = ("season_end_year", "player_id", "club_id")


class PruningSchema(Table):
    step: int = column("The order of the decisions.")
    feature: str = column("The feature.", unique=True)
    kept: bool = column("Whether the linear models use it.")
    reason: str = column("Why.")
    vif: float = optional("Its variance inflation factor when dropped, or at the end if kept.")

    class Config:
        unique = ("step",)


class PredictionsSchema(Table):
    algorithm: str = column("The algorithm.")
    selected: bool = column("Whether it did best on the training seasons.")
    season_end_year: int = column(_SEASON)
    player_id: int = column(_PLAYER)
    club_id: int = column("The club's id.")
    split: str = column("The season's part in the study.", isin=["train", "test"])
    log_value: float = column("The log of his market value.")
    predicted_log_value: float = column("From a fit that did not see this row.")
    low_log_value: float = column("The lower end of its 90% interval.")
    high_log_value: float = column("The upper end.")
    fitted_log_value: float = optional("For training rows, from the fit that saw them.")

    class Config:
        unique = ("algorithm", "season_end_year", "player_id", "club_id")


class SeasonMetricsSchema(Table):
    algorithm: str = column("The algorithm.")
    selected: bool = column("Whether it did best on the training seasons.")
    train_r2: float = optional("R² in logs, on the rows that it was fitted to.")
    validation_r2: float = optional("With each training season predicted from the others.")
    test_r2: float = optional("On the test season.")
    test_rmse: float = column("In logs, on the test season.")
    new_players_r2: float = optional("On the test season's players who are in no training season.")
    test_coverage: float = column("The share of test values inside their 90% interval.", ge=0, le=1)
    median_interval_width: float = column("In logs, on the test season.")
    breusch_pagan_p: float = optional("Small if the spread of training residuals varies with the features.")
    train_rows: int = column("Rows fitted.")
    test_rows: int = column("Rows tested.")

    class Config:
        unique = ("algorithm",)


class _Coefficient(Table):
    estimate: float = optional("In log points.")
    std_error: float = optional("Its HC3 standard error.")
    ci_low: float = optional("The lower end of its 95% interval, by HC3.")
    ci_high: float = optional("The upper end.")
    p_value: float = optional("By HC3.")
    clustered_std_error: float = optional("Its standard error, clustered by player.")
    clustered_ci_low: float = optional("The lower end of that 95% interval.")
    clustered_ci_high: float = optional("The upper end.")
    clustered_p_value: float = optional("Clustered by player.")
    r2: float = optional("The model's R².")
    breusch_pagan_p: float = optional("Small if the spread of the model's residuals varies.")
    rows: int = optional("Rows in the model.")
    note: str = optional("How to read the row, or why it was not run.")


class _Effect(_Coefficient):
    percent: float = optional("The estimate as a change in market value.")
    percent_low: float = optional("The lower end of its 95% interval.")
    percent_high: float = optional("The upper end.")


# Columns stand in the reverse order of a contract's bases, so those that name a row are a base of their own.
class _Term(Table):
    model: str = column("`explanatory`, `injuries`, or the hypothesis whose model it is.")
    term: str = column("The variable.")
    step: float = optional("The rise in it that the percentages are for.")


class EffectsSchema(_Effect, _Term):
    class Config:
        unique = ("model", "term")


class _Hypothesis(Table):
    hypothesis: str = column("H1 to H4.")
    question: str = column("What it asks.")
    test: str = optional("The distribution of the statistic.")
    statistic: float = optional("Wald's, by HC3. H4's is for the yearly bins, and its estimate is the slope.")
    classical_statistic: float = optional("The same with ordinary errors, as a plain ANOVA gives it.")
    significant: bool = optional("Whether p is under Bonferroni's 0.0125.")


class HypothesesSchema(_Effect, _Hypothesis):
    class Config:
        unique = ("hypothesis",)


class _OneSeason(Table):
    season_end_year: int = column(_SEASON)
    holds: bool = optional("Whether the verdict and its direction are those of the training seasons.")
    ridge_r2: float = optional("This season's R², for a ridge fitted on the two before it.")


class RollingSchema(_Effect, _Hypothesis, _OneSeason):
    class Config:
        unique = ("season_end_year", "hypothesis")


class _Gap(Table):
    algorithm: str = column("Whose gap is tested.")
    controls: str = column("What else is held equal.")


class FeeTestSchema(_Coefficient, _Gap):
    class Config:
        unique = ("algorithm", "controls")


class ShortlistSchema(Table):
    rank: int = column("By score, from the highest.")
    player_id: int = column(_PLAYER, unique=True)
    name: str = column("As FBref spells him.")
    club: str = column("Where he played most that season.")
    league: str = column("Its league.")
    position: str = column("The first that FBref lists.")
    age: float = column("In years, on the valuation date.")
    minutes: float = column("In the league, for that club.")
    season_end_year: int = column(_SEASON)
    market_value_eur: int = column("Transfermarkt's crowd estimate.")
    valuation_date: date = column("When it was set.")
    estimate_eur: int = optional("The median value of players with his record.", **_EUR)
    low_eur: int = optional("The lower end of its 90% interval.", **_EUR)
    high_eur: int = optional("The upper end.", **_EUR)
    log_gap: float = column("Model minus market, in logs.")
    interval_width: float = column("In logs.", gt=0)
    score: float = column("The gap over the width; above 0.5, the market is below the whole interval.")
    contract_note: str = column("His contract, and when it was seen.")
    injury_note: str = column("His injuries in the year to the valuation.")
    doubtful_match: bool = column("Whether player_matches doubts that the two sources mean one player.")
    caveat: str = column("What the row is for.")

    class Config:
        unique = ("rank",)
