"""What `player` and `players` share: the meaning of their figures, and aligned columns."""

from collections.abc import Container, Iterator, Sequence

from fairvalue_assets.formatting import whole_percent

NEXT = "Next value: our best guess at Transfermarkt's next, from its last value and his play since."
RECORD = "Record alone: what his record is worth, by a fit that never saw him, nor any value of his."


def move_text(move_eur: int | None, last_value_eur: int | None) -> str:
    """Return the move from his last value in percent. `move_percent` is rounded already, so is not used."""
    return "" if move_eur is None or not last_value_eur else whole_percent(100 * move_eur / last_value_eur)


def columns(rows: Sequence[Sequence[str]], right: Container[int]) -> Iterator[str]:
    """Yield the rows as lines of aligned columns. Those whose index is in `right` are aligned right."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(widths[at]) if at in right else cell.ljust(widths[at]) for at, cell in enumerate(row)
        )
        yield "  ".join(cells).rstrip()
