"""Upstream's league codes in words. Its own names are slugs, and several leagues share one."""

from typing import Any

_LEAGUES = {
    "BE1": ("Belgian Pro League", "Belgium"),
    "DK1": ("Danish Superliga", "Denmark"),
    "ES1": ("La Liga", "Spain"),
    "FR1": ("Ligue 1", "France"),
    "GB1": ("Premier League", "England"),
    "GR1": ("Greek Super League", "Greece"),
    "IT1": ("Serie A", "Italy"),
    "L1": ("Bundesliga", "Germany"),
    "NL1": ("Eredivisie", "Netherlands"),
    "PO1": ("Liga Portugal", "Portugal"),
    "RU1": ("Russian Premier League", "Russia"),
    "SC1": ("Scottish Premiership", "Scotland"),
    "TR1": ("Süper Lig", "Türkiye"),
    "UKR1": ("Ukrainian Premier League", "Ukraine"),
    # Upstream lists these too, so far without appearances.
    "A1": ("Austrian Bundesliga", "Austria"),
    "ARG1": ("Argentine Primera División", "Argentina"),
    "AUS1": ("A-League", "Australia"),
    "BRA1": ("Brasileirão", "Brazil"),
    "C1": ("Swiss Super League", "Switzerland"),
    "COL1": ("Colombian Primera A", "Colombia"),
    "JAP1": ("J1 League", "Japan"),
    "KR1": ("Croatian HNL", "Croatia"),
    "MEX1": ("Liga MX", "Mexico"),
    "MLS1": ("Major League Soccer", "United States"),
    "NO1": ("Eliteserien", "Norway"),
    "PL1": ("Ekstraklasa", "Poland"),
    "RO1": ("Romanian SuperLiga", "Romania"),
    "RSK1": ("K League 1", "Korea, South"),
    "SA1": ("Saudi Pro League", "Saudi Arabia"),
    "SE1": ("Allsvenskan", "Sweden"),
    "SER1": ("Serbian SuperLiga", "Serbia"),
    "TS1": ("Czech First League", "Czech Republic"),
}
LEAGUE_NAMES = {code: name for code, (name, _) in _LEAGUES.items()}
LEAGUE_COUNTRIES = {code: country for code, (_, country) in _LEAGUES.items()}
_COLUMNS = ("league", "stratum", "value")  # in which a league stands alone, or as `league=GB1`
_CELLS = {start + code: start + name for code, name in LEAGUE_NAMES.items() for start in ("", "league=")}


def in_words(column: str, cell: Any) -> Any:
    """A table's cell, as a person is shown it."""
    return _CELLS.get(str(cell), cell) if column in _COLUMNS else cell


def spellings(column: str, typed: str) -> list[str]:
    """The cells that a person may mean by a value that he has read."""
    return [typed, *(cell for cell in _CELLS if in_words(column, cell) == typed)]
