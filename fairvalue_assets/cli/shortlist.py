"""`fairvalue shortlist`."""

import re

import click
import polars as pl

from fairvalue_assets.cli.options import experiment_option, format_option
from fairvalue_assets.cli.output import note, note_results, print_table
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.lineage.results import Results
from fairvalue_assets.pricing.statistics import LEAGUES, plain

_POSITIONS = {"DF": "defender", "MF": "midfielder", "FW": "forward"}
_AMOUNT = re.compile(r"(?P<number>\d+(\.\d+)?|\d{1,3}(,\d{3})+)(?P<unit>[km]?)")
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6}
_AT_A_GLANCE = ["rank", "name", "club", "league", "position"]


@click.command("shortlist")
@click.option("--position", "positions", multiple=True, metavar="DF|MF|FW", help="May be repeated.")
@click.option(
    "--league", "leagues", multiple=True, metavar="NAME", help="As 'Serie A' or IT1; may be repeated."
)
@click.option("--min-age", type=click.IntRange(0), help="In whole years, on the valuation date.")
@click.option("--max-age", type=click.IntRange(0), help="23 includes a player until he turns 24.")
@click.option("--budget", metavar="EUR", help="The highest market value, as 15000000, 15m or 500k.")
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@format_option("table", "csv", "json")
@experiment_option
def command(
    experiment: str | None,
    positions: tuple[str, ...],
    leagues: tuple[str, ...],
    min_age: int | None,
    max_age: int | None,
    budget: str | None,
    top: int,
    format_: str,
) -> None:
    """List Big Five players by how far the model puts them above the market: leads, never prices."""
    if min_age is not None and max_age is not None and min_age > max_age:
        raise UserError(f"--min-age {min_age} is above --max-age {max_age}.")
    wanted = [
        pl.col("position").is_in(_chosen(positions, _POSITIONS, "position")),
        pl.col("league").is_in(_chosen(leagues, LEAGUES, "league")),
        pl.col("age").floor().is_between(min_age or 0, float("inf") if max_age is None else max_age),
        pl.col("market_value_eur") <= (float("inf") if budget is None else _parse_euros(budget)),
    ]
    ledger = open_ledger(experiment)
    results = Results.open(ledger, "shortlist") if ledger.latest("shortlist") else None
    if results is None or results.record.choices["big_five"] is None:
        raise UserError("There is no shortlist yet. `fairvalue run --big-five DIR` or `demo` builds it.")
    everyone = results.table("shortlist")
    if everyone.is_empty():
        raise UserError("The seasons studied hold too few players for a model, so the shortlist is empty.")
    leads = everyone.filter(wanted).head(top)
    note_results(results, results.stale_because())
    note("These are leads to check, never prices: a gap often shows what the statistics cannot see.")
    if leads.is_empty():
        note("No player passes these filters.")
    print_table(_at_a_glance(leads) if format_ == "table" else leads, format_)


def _chosen(typed: tuple[str, ...], known: dict[str, str], what: str) -> list[str]:
    """Return the keys that were typed, each as itself or as its other name, or all of them if none was."""
    keys = {plain(spelling): key for key, other in known.items() for spelling in (key, other)}
    words = [word for several in typed for word in several.split(",")]
    if unknown := [word for word in words if plain(word) not in keys]:
        raise UserError(f"There is no {what} {unknown[0]!r}. Choose from {', '.join(known)}.")
    return [keys[plain(word)] for word in words] or list(known)


def _parse_euros(typed: str) -> float:
    """Return an amount that was typed as 15000000, 15,000,000, €15m or 500k."""
    euros = 0.0
    if amount := _AMOUNT.fullmatch(re.sub(r"[\s_€]", "", typed.lower())):
        euros = round(float(amount["number"].replace(",", "")) * _MULTIPLES[amount["unit"]], 2)
    if euros < _MULTIPLES["k"]:  # 15 is likelier to mean millions than euros
        raise UserError(f"--budget {typed!r} is not a market value in euros, such as 15000000, 15m or 500k.")
    return euros


def _at_a_glance(leads: pl.DataFrame) -> pl.DataFrame:
    """Return the few columns that fit a terminal, with amounts in millions."""

    def millions(name: str) -> pl.Expr:
        return (pl.col(name) / 1e6).round_sig_figs(3).cast(pl.String).str.strip_suffix(".0").fill_null("?")

    return leads.with_columns(
        name=pl.when("doubtful_match").then(pl.col("name") + " (check the match)").otherwise("name")
    ).select(
        *_AT_A_GLANCE,
        pl.col("age").floor().cast(pl.Int64),
        pl.format("€{}M", millions("market_value_eur")).alias("market"),
        pl.selectors.by_name("valuation_date", require_all=False),  # older stored shortlists have none
        model_range=pl.format("€{}–{}M", millions("low_eur"), millions("high_eur")),
        score=pl.col("score").round(2).cast(pl.String),
        contract="contract_note",
        injuries="injury_note",
    )
