"""`fairvalue player`."""

from datetime import date

import click

from fairvalue_assets.cli.options import experiment_option, format_option, parse_pairs, snapshot_option
from fairvalue_assets.cli.output import note, note_results, print_json, print_table, say
from fairvalue_assets.cli.player_text import describe, describe_history
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.ledgers import open_ledger
from fairvalue_assets.serving.directory import listing
from fairvalue_assets.serving.profiles import Inputs, parse_changes
from fairvalue_assets.serving.served_snapshot import ServedSnapshot
from fairvalue_assets.settings import MODEL_NAMES


@click.command("player")
@click.argument("words", metavar="NAME|ID", nargs=-1, required=True)
@snapshot_option
@click.option("--model", type=click.Choice(MODEL_NAMES), help="Default: enriched, if it was built.")
@click.option(
    "--what-if", "pairs", multiple=True, metavar="KEY=VALUE", help="An input to change, as in goals=20."
)
@click.option("--history", is_flag=True, help="His market values over the years, beside both estimates.")
@format_option("table", "csv", "json")
@experiment_option
def command(
    experiment: str | None,
    words: tuple[str, ...],
    snapshot: date | None,
    model: str | None,
    pairs: tuple[str, ...],
    history: bool,
    format_: str,
) -> None:
    """Print a player's market value, our guess at the next, and what his record alone is worth, and why."""
    if history and pairs:
        raise UserError("--history shows what was, so it takes no --what-if.")
    if format_ == "csv" and not history:
        raise UserError("Only --history is a table. `--format json` gives everything about a player.")
    changes = _changes(pairs)
    served = ServedSnapshot.open(open_ledger(experiment), snapshot)
    note_results(served.results, served.origin.stale)
    player_id, others = served.directory.identify(" ".join(words))
    if others.height:
        note("Others of that name, to ask for by id:", *listing(others, most=5))
    if history:
        _print_history(served, player_id, model, format_)
    elif format_ == "json":
        print_json(served.player(player_id, model, changes).model_dump(mode="json"))
    else:
        say(*describe(served.overview(player_id, model, changes)))


def _print_history(served: ServedSnapshot, player_id: int, model: str | None, format_: str) -> None:
    history = served.history(player_id, model)
    if not history.moments:
        raise UserError(f"{history.player.name} ({player_id}): {history.note}")
    if history.note:
        note(history.note)
    if format_ == "table":
        say(*describe_history(history))
    else:
        print_table(served.with_caveats(served.moments(player_id, model)), format_)


def _changes(pairs: tuple[str, ...]) -> Inputs:
    typed = {key.lower(): value for key, value in parse_pairs(pairs).items()}
    for key, value in typed.items():
        if value.startswith("+"):  # it would be read as a total, though it was meant as a rise
            raise UserError(f"--what-if {key}={value}: give the new value itself, not the change.")
    return parse_changes(typed)
