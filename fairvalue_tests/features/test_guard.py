"""No demographic column reaches a model: by contract, by the graph's shape, and by experiment."""

from dataclasses import replace

import dagster as dg
import polars as pl
import pytest

from fairvalue_assets import definitions
from fairvalue_assets.contract import ContractError
from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.features import assets
from fairvalue_assets.features.guard import FeatureTable, refuse_forbidden
from fairvalue_assets.features.schemas import EnrichedFeaturesSchema
from fairvalue_assets.features.tracker_schemas import TrackerFeatures
from fairvalue_assets.models.catalogue.tracker import TRACKER
from fairvalue_assets.models.model import HISTORY, Model
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.runs.resources import settings_resource
from fairvalue_assets.population import assets as population_assets
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.tables import edited_release

FEATURE_ASSETS = [
    name for name, step in CALCULATIONS.items() if step.contract and issubclass(step.contract, FeatureTable)
]


def test_every_asset_named_for_features_is_guarded():
    assert {name for name in CALCULATIONS if "features" in name} <= set(FEATURE_ASSETS)


@pytest.mark.parametrize("asset", FEATURE_ASSETS)
def test_a_planted_column_is_refused_under_any_name(asset, table):
    contract, clean = CALCULATIONS[asset].contract, table(asset).head(20)
    with pytest.raises(ContractError, match="`country_of_citizenship` is demographic"):
        contract.conform(clean.with_columns(country_of_citizenship=pl.lit("Brazil")))
    for disguise in ("origin", "league=Brazil"):
        with pytest.raises(ContractError, match=disguise):
            contract.conform(clean.with_columns(pl.lit(1.0).alias(disguise)))


@pytest.mark.parametrize("planted", ["country_of_citizenship", "origin"])
def test_a_planted_column_fails_the_run_and_trains_nothing(planted, home_with, small_release, monkeypatch):
    home = home_with(small_release)
    honest = assets.describe_players
    monkeypatch.setattr(
        assets,
        "describe_players",
        lambda *tables: honest(*tables).with_columns(pl.lit("Brazil").alias(planted)),
    )
    result = fairvalue(home, "run", "--select", "cv_models_context", fails=True)
    assert planted in result.stderr
    assert "Traceback" not in result.stderr
    assert not {"player_features", "fold_features_context", "cv_models_context"} & set(Ledger(home).assets())


def add_input(monkeypatch, asset, parent):
    """As if `parent` were among that asset's parameters."""

    def with_parent(spec):
        return spec.merge_attributes(deps=[parent])

    for stage in definitions.STAGES:
        if hasattr(stage, asset):
            monkeypatch.setattr(stage, asset, getattr(stage, asset).map_asset_specs(with_parent))


@pytest.mark.parametrize(
    ("asset", "parent"),
    [
        ("player_features", "audit_groups"),
        ("enriched_features", "raw_players"),
        ("fold_assignments", "own_groups"),
        ("tracker_models", "player_estimates"),
        ("reference_features", "audit_groups"),
        ("season_predictions", "raw_players"),
        ("shap_values", "group_proxies"),
        ("eligibility", "raw_players"),  # an ancestor that is no door
        ("player_profiles", "audit_groups"),  # a door is for raw tables alone
    ],
)
def test_definitions_with_a_demographic_input_do_not_load(asset, parent, monkeypatch):
    add_input(monkeypatch, asset, parent)
    with pytest.raises(UserError, match=f"{parent} holds demographic columns .* {parent} -> {asset}"):
        definitions.with_settings(settings_resource({}))


@pytest.mark.parametrize("table_name", ["audit_groups", "own_groups", "raw_players"])
def test_a_detour_through_a_new_asset_is_refused_in_an_experiment_too(table_name, monkeypatch):
    origins = dg.asset(name="origins", deps=[table_name])(lambda: None)
    monkeypatch.setattr(population_assets, "origins", origins, raising=False)
    add_input(monkeypatch, "player_features", "origins")
    with pytest.raises(UserError, match=f"{table_name} -> origins -> player_features"):
        definitions.definitions_of("trial")


@pytest.mark.parametrize("feature", TrackerFeatures.earlier_values())
def test_an_earlier_value_is_allowed_in_the_tracker_alone(feature, table):
    assert [model.name for model in [*MODELS.values(), TRACKER] if feature in model.features] == ["tracker"]
    with pytest.raises(ContractError, match="the answer under another name"):
        Model("leaky", "Leaky", ["age", feature], HISTORY)
    with pytest.raises(ContractError, match="the answer under another name"):
        EnrichedFeaturesSchema.conform(
            table("enriched_features").head(1).with_columns(pl.lit(1.0).alias(feature))
        )


def test_the_tracker_may_see_no_other_price_and_nothing_demographic_even_as_an_earlier_value():
    with pytest.raises(ContractError, match="the answer under another name"):
        replace(TRACKER, features=["market_value_eur"])
    with pytest.raises(ContractError, match="demographic"):
        refuse_forbidden(["valuation_by_country"], earlier_values=["valuation_by_country"])
    assert not set(TRACKER.features) & {"value_eur", "valued_on", "in_panel"}


def shuffled(*columns):
    return lambda table: table.with_columns(pl.col(columns).shuffle(seed=1))


def test_shuffling_citizenship_and_every_current_column_changes_no_feature_or_prediction(
    built, own_copy, small_release, tmp_path
):
    source = edited_release(
        small_release,
        tmp_path / "shuffled",
        players=shuffled(
            "^country_of_.*$", "name", "^current_.*$", "contract_expiration_date", "^.*market_value.*$"
        ),
        appearances=shuffled("player_current_club_id"),
        player_valuations=shuffled("current_club_id", "player_club_domestic_competition_id"),
        clubs=shuffled("domestic_competition_id", "foreigners_percentage"),
    )
    home = own_copy(built.folder)  # where a step is done again only if one of its inputs differs
    fairvalue(home, "run", "--source", source, "--select", "oof_predictions,tracker_estimates,audit_groups")

    def same(asset):
        return Ledger(home).latest(asset).version == Ledger(built).latest(asset).version

    assert not same("audit_groups")
    assert all(map(same, ["player_features", "enriched_features", "oof_predictions", "tracker_estimates"]))
