"""The errors that users see without a traceback."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from fairvalue_assets.terminal import as_lines

REPAIR = (
    "Restore the home's `dagster` folder from a backup. Or move that folder away, and `fairvalue run` starts "
    "a new log from the stored tables, without their history."
)


class UserError(Exception):
    """Something that the user can put right; the message says what and how."""

    def __str__(self) -> str:
        """Each argument is one line."""
        return as_lines(*map(str, self.args))


def machine_fault(report: str) -> str | None:
    """One line, if the text of a traceback shows a fault of the machine's and not of the code's."""
    if "libomp" in report:
        return "XGBoost needs the OpenMP library. On macOS: brew install libomp"
    if found := re.search(r"No space left on device|database or disk is full|disk I/O error", report):
        return f"Cannot write ({found[0]}). Free some space and run again; nothing stored is lost."
    if found := re.search(
        r"sqlite3.DatabaseError\W+(.*)|sqlite3.OperationalError\W+(no such table.*)", report
    ):
        return f"Dagster's database in the home is damaged: {found[1] or found[2]}. {REPAIR}"
    if found := re.search(r"sqlite3.OperationalError\W+(.*)", report):
        return f"Cannot use Dagster's database in the home: {found[1]}."
    return None


@contextmanager
def explaining_machine_faults() -> Iterator[None]:
    """Turn a fault of the machine's into a UserError, and let any other through."""
    try:
        yield
    except Exception:
        if fault := machine_fault(traceback.format_exc()):
            raise UserError(fault) from None
        raise
