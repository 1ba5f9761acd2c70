"""What we know of FBref: its five leagues, and in statistics.csv the allow-list of its statistics.

A `count`, or an `expected` count, becomes a rate per 90 minutes. A `total` of playing time and a `rate` stay
as they are. FBref's own per-90 columns and its sums of other columns are left out: they repeat these.
"""

import csv
import re
from pathlib import Path
from typing import NamedTuple

# Each league's name, and Transfermarkt's code for it.
LEAGUES = {"Bundesliga": "L1", "La Liga": "ES1", "Ligue 1": "FR1", "Premier League": "GB1", "Serie A": "IT1"}
POSITIONS = ("GK", "DF", "MF", "FW")
SEASON = "season_end_year"


class Statistic(NamedTuple):
    name: str
    kind: str
    fbref: str  # group/header, with alternatives between bars
    worldfootballr: str

    @property
    def feature(self) -> str:
        return f"{self.name}_per90" if self.kind in ("count", "expected") else self.name


def plain(header: str) -> str:
    """Return a name without its case, spaces, dots and underscores."""
    return re.sub(r"[\s._]", "", header).lower()


_LINES = Path(__file__).with_suffix(".csv").read_text(encoding="utf-8").splitlines()
STATISTICS = {row["name"]: Statistic(**row) for row in csv.DictReader(_LINES)}
FEATURES = [statistic.feature for name, statistic in STATISTICS.items() if name != "nineties"]


def season_label(end_year: int) -> str:
    return f"{end_year - 1}-{end_year % 100:02}"
