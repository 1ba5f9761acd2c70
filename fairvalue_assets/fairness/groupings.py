"""The ways to group players. A row is a player at a valuation, since his league can change."""

from dataclasses import dataclass

import polars as pl

from fairvalue_assets.features.own import known_on
from fairvalue_assets.league_names import LEAGUE_COUNTRIES
from fairvalue_assets.population.people import NON_UEFA, UEFA, UNKNOWN


@dataclass(frozen=True)
class Grouping:
    name: str
    label: pl.Expr  # a row's group, or null, from the columns of `describe_valuations`
    reference: str | None = None  # else its largest group
    family: str | None = None  # groupings whose p-values are adjusted together


DOMESTIC, UEFA_FOREIGN = "domestic", "UEFA foreign"
ORIGIN_WORDS = {NON_UEFA: "players from outside Europe", UEFA_FOREIGN: "European foreigners"}
GROUPING_IN_WORDS = pl.col("grouping").replace("uefa", "UEFA membership").str.replace_all("_", " ")
_AT_HOME, _FIRST_HALF = "born in the league's country", "January to June"
_COUNTRY = pl.col("league").replace_strict(LEAGUE_COUNTRIES, default=None, return_dtype=pl.String)
# A country of birth may be a former state. In a successor's league, home or abroad is unknown.
_SUCCESSORS = {
    "UdSSR": ["Russia", "Ukraine"],
    "CSSR": ["Czech Republic"],
    "Jugoslawien (SFR)": ["Croatia", "Serbia"],
    "Yugoslavia (Republic)": ["Serbia"],
    "Serbia and Montenegro": ["Serbia"],
    "United Kingdom": ["England", "Scotland"],
}
_BORN = pl.col("country_of_birth").replace({"East Germany (GDR)": "Germany"})
_BORN_IN_PREDECESSOR = pl.any_horizontal(
    (former == _BORN) & _COUNTRY.is_in(successors) for former, successors in _SUCCESSORS.items()
)
_KNOWN_GROUP = pl.col("group").replace(UNKNOWN, None)


def _either(condition: pl.Expr, if_true: pl.Expr, if_false: pl.Expr) -> pl.Expr:
    """Return one label or the other, and null where the condition is null."""
    return pl.when(condition).then(if_true).when(~condition).then(if_false)


_ORIGIN = _either(
    pl.col("citizenship") == _COUNTRY, pl.lit(DOMESTIC), _KNOWN_GROUP.replace(UEFA, UEFA_FOREIGN)
)
_BIRTHPLACE = _either(_BORN == _COUNTRY, pl.lit(_AT_HOME), pl.lit("born abroad"))
_BIRTH_HALF = _either(
    pl.col("date_of_birth").dt.month() <= 6, pl.lit(_FIRST_HALF), pl.lit("July to December")
)

PUBLISHED = Grouping("uefa", _KNOWN_GROUP, reference=UEFA)
PUBLISHED_PAIR = (NON_UEFA, UEFA)  # the group, and its reference
ORIGIN = Grouping("origin", _ORIGIN, reference=DOMESTIC)
BUILT_IN = (
    ORIGIN,
    PUBLISHED,
    Grouping("confederation", pl.col("confederation"), reference=UEFA),
    Grouping("birthplace", pl.when(~_BORN_IN_PREDECESSOR).then(_BIRTHPLACE), reference=_AT_HOME),
    Grouping("birth_half", _BIRTH_HALF, reference=_FIRST_HALF),
)


def every_grouping(own_groups: pl.DataFrame | None) -> list[Grouping]:
    """Return the built-in groupings, and then the user's."""
    if own_groups is None:
        return list(BUILT_IN)
    return [*BUILT_IN, *own_groupings(own_groups)]


def own_groupings(own_groups: pl.DataFrame) -> list[Grouping]:
    """Return a grouping for each column of the user's file. A dated label holds until the next."""

    def label(rows: pl.DataFrame) -> pl.Expr:
        def as_of(valuations: pl.Series) -> pl.Series:
            return known_on(valuations.struct.unnest(), rows, ["group"]).to_series()

        return pl.struct("player_id", "valuation_date").map_batches(as_of, pl.String)

    parts = own_groups.partition_by("grouping", as_dict=True)
    return [Grouping(str(name), label(rows), family="own") for (name,), rows in parts.items()]
