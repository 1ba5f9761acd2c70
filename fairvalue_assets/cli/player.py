"""`fairvalue player`."""

import sys
from datetime import date
from typing import Any

import click
from pydantic import ValidationError

from fairvalue_assets.cli.options import format_option, parse_pairs, snapshot_option
from fairvalue_assets.cli.output import note, note_origin, print_json, say
from fairvalue_assets.errors import UserError
from fairvalue_assets.settings import MODEL_NAMES
from fairvalue_assets.store.home import Home
from fairvalue_assets.store.records import Ledger
from fairvalue_assets.studio.desk import Desk
from fairvalue_assets.studio.directory import listing
from fairvalue_assets.studio.profiles import Changes, describe_errors
from fairvalue_assets.studio.results import Results
from fairvalue_assets.studio.text import describe


@click.command("player")
@click.argument("words", metavar="NAME|ID", nargs=-1, required=True)
@snapshot_option
@click.option("--model", type=click.Choice(MODEL_NAMES), help="Default: enriched, if it was built.")
@click.option(
    "--what-if", "pairs", multiple=True, metavar="KEY=VALUE", help="An input to change, as in goals=20."
)
@format_option("table", "json")
def command(
    words: tuple[str, ...], snapshot: date | None, model: str | None, pairs: tuple[str, ...], format_: str
) -> None:
    """Print a player's estimates, why they are what they are, and his route to the next tier."""
    changes = _changes(pairs)
    desk = Desk(Results.open(Ledger(Home.open()), snapshot))
    note_origin(desk.results.ledger, desk.results.record)
    player_id, others = desk.directory.identify(" ".join(words))
    if others.height:
        note("Others of that name, to ask for by id:", *listing(others, most=5))
    _import_xgboost_alone()
    player = desk.player(player_id, model, changes)
    if format_ == "json":
        print_json(player.model_dump(mode="json"))
    else:
        say(*describe(player))


def _import_xgboost_alone() -> None:
    """XGBoost loads scikit-learn if it can, which is slow and of no use to a look-up."""
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]  # Python's mark for "not installed"
        try:
            import xgboost  # noqa: F401
        finally:
            del sys.modules["sklearn"]


def _changes(pairs: tuple[str, ...]) -> dict[str, Any]:
    typed = {key.lower(): value for key, value in parse_pairs(pairs).items()}
    for key, value in typed.items():
        if value.startswith("+"):  # it would be read as a total, though it was meant as a rise
            raise UserError(f"--what-if {key}={value}: give the new value itself, not the change.")
    try:
        return dict(Changes(**typed).given())
    except ValidationError as error:
        first = describe_errors(error.errors())[0]
        raise UserError(" ".join(["--what-if", *first["loc"]]) + f": {first['msg']}") from None
