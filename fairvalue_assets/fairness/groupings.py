"""The ways to group players. A row is a player at a valuation, since his league can change."""

from dataclasses import dataclass

import polars as pl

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
_AT_HOME, _FIRST_HALF = "born in the league's country", "January to June"
_COUNTRY = pl.col("league").replace_strict(LEAGUE_COUNTRIES, default=None, return_dtype=pl.String)
# Upstream gives the state of the day. For a league in one of its successors, that settles nothing.
_SUCCESSORS = {
    "UdSSR": ["Russia", "Ukraine"],
    "CSSR": ["Czech Republic"],
    "Jugoslawien (SFR)": ["Croatia", "Serbia"],
    "Yugoslavia (Republic)": ["Serbia"],
    "Serbia and Montenegro": ["Serbia"],
    "United Kingdom": ["England", "Scotland"],
}
_BORN = pl.col("country_of_birth").replace({"East Germany (GDR)": "Germany"})
_UNSETTLED = pl.any_horizontal((old == _BORN) & _COUNTRY.is_in(new) for old, new in _SUCCESSORS.items())
_KNOWN_GROUP = pl.col("group").replace(UNKNOWN, None)


def _either(claim: pl.Expr, yes: str | pl.Expr, no: str | pl.Expr) -> pl.Expr:
    """Null where the claim is."""
    yes, no = (pl.lit(label) if isinstance(label, str) else label for label in (yes, no))
    return pl.when(claim).then(yes).when(~claim).then(no)


PUBLISHED = Grouping("uefa", _KNOWN_GROUP, UEFA)
PUBLISHED_PAIR = (NON_UEFA, UEFA)
ORIGIN = Grouping(
    "origin",
    _either(pl.col("citizenship") == _COUNTRY, DOMESTIC, _KNOWN_GROUP.replace(UEFA, UEFA_FOREIGN)),
    DOMESTIC,
)
BUILT_IN = (
    ORIGIN,
    PUBLISHED,
    Grouping("confederation", pl.col("confederation"), UEFA),
    Grouping(
        "birthplace", pl.when(~_UNSETTLED).then(_either(_BORN == _COUNTRY, _AT_HOME, "born abroad")), _AT_HOME
    ),
    Grouping(
        "birth_half",
        _either(pl.col("date_of_birth").dt.month() <= 6, _FIRST_HALF, "July to December"),
        _FIRST_HALF,
    ),
)


def every_grouping(own_groups: pl.DataFrame | None) -> list[Grouping]:
    return [*BUILT_IN, *([] if own_groups is None else own_groupings(own_groups))]


def own_groupings(own_groups: pl.DataFrame) -> list[Grouping]:
    """One for each column of the user's file."""

    def label(rows: pl.DataFrame) -> pl.Expr:
        return pl.col("player_id").replace_strict(rows["player_id"], rows["group"], default=None)

    parts = own_groups.partition_by("grouping", as_dict=True)
    return [Grouping(str(name), label(rows), family="own") for (name,), rows in parts.items()]
