"""What `player` and `players` share: the meaning of their figures, and aligned columns."""

from collections.abc import Container, Iterator, Sequence

NEXT = "Next value: our best guess at Transfermarkt's next, from its last value and his play since."
RECORD = "Record alone: what his record is worth, by a fit that never saw him, nor any value of his."


def columns(rows: Sequence[Sequence[str]], right: Container[int]) -> Iterator[str]:
    """Yield the rows as lines of aligned columns. Those whose index is in `right` are aligned right."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(widths[at]) if at in right else cell.ljust(widths[at]) for at, cell in enumerate(row)
        )
        yield "  ".join(cells).rstrip()
