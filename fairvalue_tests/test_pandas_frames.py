"""pandas frames meet the same contracts, and get the same estimates, as Polars ones."""

import numpy as np
import pandas as pd
import pandera.pandas
import polars as pl
import pytest
from pandera.errors import SchemaError, SchemaErrors

from fairvalue_assets.contract import ContractError, as_contract, column
from fairvalue_assets.definitions import CALCULATIONS
from fairvalue_assets.errors import UserError
from fairvalue_assets.features.schemas import PlayerFeaturesSchema
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.population.schemas import PopulationSchema


def text_as(frame, dtype):
    return frame.astype(dict.fromkeys(frame.select_dtypes(["object", "string"]).columns, dtype))


SPELLINGS = {
    "as converted": lambda frame: frame,
    "objects": lambda frame: frame.astype(object),
    "categories": lambda frame: text_as(frame, "category"),
    "strings": lambda frame: text_as(frame, "string"),
    "nullable": lambda frame: frame.astype({"minutes": "Int64", "height_cm": "Float64"}),
    "reordered": lambda frame: frame[frame.columns[::-1]],
    "by id": lambda frame: frame.set_index("player_id"),
    "renumbered": lambda frame: frame.set_axis(frame.index[::-1] * 2),
}


@pytest.fixture(scope="module")
def models(table):
    return {row["model"]: ServedModel.load(row) for row in table("served_models").to_dicts()}


@pytest.fixture(scope="module")
def players(table):
    """Some have a number and a category missing."""
    blank = pl.int_range(pl.len()) % 3 == 0
    return table("enriched_features").head(30).with_columns(pl.when(~blank).then(pl.col("height_cm", "foot")))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_model_gives_a_pandas_frame_the_estimates_of_a_polars_one(models, players, spelling):
    frame = SPELLINGS[spelling](players.to_pandas()).copy().assign(notes=[1, "mixed", None] * 10)
    for model in models.values():
        np.testing.assert_array_equal(model.predict(frame), model.predict(players))
        np.testing.assert_array_equal(model.interval(frame, 0.9), model.interval(players, 0.9))
        np.testing.assert_array_equal(model.tier_probabilities(frame), model.tier_probabilities(players))


@pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_pandas])
def test_a_model_names_the_column_that_it_cannot_use(models, players, convert):
    model = models["context"]
    with pytest.raises(UserError, match=r"lacks: age, league\."):
        model.predict(convert(players.drop("age", "league")))
    with pytest.raises(UserError, match="age must hold numbers"):
        model.predict(convert(players.with_columns(age=pl.lit("young"))))
    as_text = players.cast({"minutes": pl.String})
    np.testing.assert_array_equal(model.predict(convert(as_text)), model.predict(players))


def test_every_stored_table_keeps_its_contract_in_pandas(table):
    for asset, step in CALCULATIONS.items():
        if step.contract:
            stored = table(asset).head(20)
            frame = stored.to_pandas()
            assert step.contract.validate(frame) is frame
            assert step.contract.conform(frame).equals(stored), asset


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_contract_takes_each_of_pandas_spellings(players, spelling):
    features = players.select(*PlayerFeaturesSchema.dtypes())
    frame = SPELLINGS[spelling](features.to_pandas())
    assert PlayerFeaturesSchema.validate(frame) is frame
    assert PlayerFeaturesSchema.conform(frame).equals(features)


@pytest.mark.parametrize(
    "fault",
    [
        pl.lit(-1).cast(pl.Int64).alias("market_value_eur"),
        pl.col("market_value_eur") + 0.5,
        pl.col("market_value_eur").shift(),
        pl.col("player_id").first(),
        pl.col("player_id").cast(pl.String),
        pl.col("valuation_date").cast(pl.Datetime) + pl.duration(hours=3),
        pl.lit("Legendary").alias("tier"),
        pl.lit(1).alias("extra"),
    ],
    ids=str,
)
def test_a_fault_is_refused_in_both_kinds_of_frame(table, fault):
    broken = table("population").head(20).with_columns(fault)
    for frame in (broken, broken.to_pandas()):
        with pytest.raises(SchemaError):
            PopulationSchema.validate(frame)


def test_validate_refuses_a_demographic_column_that_a_contract_allows(table):
    class Widened(PlayerFeaturesSchema):
        citizenship: str = column("His country.")

    leaky = table("player_features").head(5).with_columns(citizenship=pl.lit("Ghana"))
    for frame in (leaky, leaky.lazy(), leaky.to_pandas(), leaky.to_pandas().set_index("citizenship")):
        with pytest.raises(SchemaError, match="`citizenship` is demographic"):
            Widened.validate(frame)
        with pytest.raises(SchemaErrors, match="`citizenship` is demographic"):
            Widened.validate(frame, lazy=True)


def test_a_pandas_model_serves_as_an_assets_contract():
    class Ages(pandera.pandas.DataFrameModel):
        player_id: int = pandera.pandas.Field(unique=True)
        age: float = pandera.pandas.Field(lt=20, description="In years.")

    contract, frame = as_contract(Ages), pd.DataFrame({"age": [17.0, 19.0], "player_id": [9, 4]}, [5, 2])
    assert contract.conform(frame).rows() == [(4, 19.0), (9, 17.0)]
    assert contract.key() == ["player_id"]
    assert contract.dictionary()[1] == {"column": "age", "type": "float64", "description": "In years."}
    with pytest.raises(ContractError, match=r"breaks Ages.*less_than"):
        contract.conform(frame.assign(age=21.0))
