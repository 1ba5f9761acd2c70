"""The players table, split into what models may see and what only the audit may."""

import polars as pl

from fairvalue_assets.sources.countries import with_countries
from fairvalue_assets.sources.vocabulary import ALL_SUB_POSITIONS, FEET, HEIGHTS_CM, POSITIONS, one_of

UEFA, NON_UEFA, UNKNOWN = "UEFA", "non-UEFA", "unknown"


def profiles_of(players: pl.DataFrame) -> pl.DataFrame:
    return players.select(
        "player_id",
        "date_of_birth",
        one_of("position", POSITIONS),
        one_of("sub_position", ALL_SUB_POSITIONS),
        one_of("foot", FEET),
        height_cm=pl.when(pl.col("height_in_cm").is_between(*HEIGHTS_CM)).then("height_in_cm"),
    )


def groups_of(players: pl.DataFrame) -> pl.DataFrame:
    born = with_countries(players, "country_of_birth").select("player_id", born="country")
    return (
        with_countries(players)
        .join(born, on="player_id")
        .select(
            "player_id",
            "confederation",
            citizenship=pl.coalesce("country", "country_of_citizenship"),
            country_of_birth=pl.coalesce("born", "country_of_birth"),
            group=pl.when(pl.col("confederation") == UEFA)
            .then(pl.lit(UEFA))
            .when(pl.col("confederation").is_not_null())
            .then(pl.lit(NON_UEFA))
            .otherwise(pl.lit(UNKNOWN)),
        )
    )
