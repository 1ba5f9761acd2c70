"""Positions, ages and leagues, as FBref, Transfermarkt and scouts write them."""

import re
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from fairvalue_assets.league_names import LEAGUE_COUNTRIES, LEAGUE_NAMES
from fairvalue_assets.sources.vocabulary import POSITION_OF

_POSITION_WORDS = {
    "Goalkeeper": "goalkeeper, gk, keeper, goalie",
    "Defender": "defender, df, def, defence, defense, full-back, fb, wing-back, wb",
    "Midfield": "midfield, mf, mid, midfielder, wm",
    "Attack": "attack, fw, fwd, att, forward, attacker, striker, winger",
}
_ROLE_WORDS = {
    "Centre-Back": "cb, lcb, rcb, center-back, centre-half, central defender",
    "Left-Back": "lb, lwb, left wing-back",
    "Right-Back": "rb, rwb, right wing-back",
    "Defensive Midfield": "dm, cdm, dmf, ldmf, rdmf, defensive midfielder, holding midfielder",
    "Central Midfield": "cm, lcm, rcm, cmf, lcmf, rcmf, central midfielder, centre midfield",
    "Attacking Midfield": "am, cam, amf, attacking midfielder",
    "Left Midfield": "lm, left midfielder",
    "Right Midfield": "rm, right midfielder",
    "Centre-Forward": "cf, st, center-forward",
    "Second Striker": "ss",
    "Left Winger": "lw, lwf, lamf, left wing",
    "Right Winger": "rw, rwf, ramf, right wing",
}
# FBref and soccerdata put a country's code before the name. Then come the league's other names.
_LEAGUE_WORDS = {
    "BE1": ("be, bel, Belgian", "Pro League, Jupiler Pro League, First Division A"),
    "DK1": ("dk, den, Danish", "Superliga, Superligaen"),
    "ES1": ("es, esp, Spanish", "LaLiga EA Sports, Primera División"),
    "FR1": ("fr, fra, French", "Ligue 1 Uber Eats, Ligue 1 McDonald's"),
    "GB1": ("eng, English", "EPL"),
    "GR1": ("gr, gre, Greek", "Super League, Super League 1"),
    "IT1": ("it, ita, Italian", "Serie A TIM, Serie A Enilive"),
    "L1": ("de, ger, German", "1. Bundesliga, Fußball-Bundesliga"),
    "NL1": ("nl, ned, Dutch", "Eredivisie"),
    "PO1": ("pt, por, Portuguese", "Primeira Liga, Liga NOS, Liga Portugal Bwin, Liga Portugal Betclic"),
    "RU1": ("ru, rus, Russian", "Premier League, Premier Liga"),
    "SC1": ("sct, sco, Scottish", "Premiership"),
    "TR1": ("tr, tur, Turkey, Turkish", "Trendyol Süper Lig"),
    "UKR1": ("ua, ukr, Ukrainian", "Premier League, Premier Liga"),
}
# These need their country, since other leagues go by them too.
_SHARED_NAMES = {"Pro League", "Superliga", "Primera División", "Super League", "Premier Liga", "Premiership"}
_YEARS_AND_DAYS = re.compile(r"(\d\d)(?:-(\d{3})|\s*y\w*,?\s*(\d{1,3})\s*d\w*)")  # FBref's 23-145
_YEARS = re.compile(r"(\d\d(?:[.,]\d*)?)\s*(?:y[a-z./ ]*)?|.{0,20}\d{4}\s*\((\d\d)\)")  # or Jun 24, 2001 (23)


@lru_cache
def read_position(typed: str) -> dict[str, str]:
    """Return the `position` that is meant, and the `sub_position` if it says so much. Else nothing."""
    if whole := _POSITIONS.get(_letters(typed)):
        return whole
    # Transfermarkt's `Attack - Centre-Forward`, or several, the main one first: `FW,MF`, `FW-MF`, `FWMF`.
    parts = re.split(r"\s+-\s+|[,/;|(]|(?<=^[A-Z]{2})-|(?<=^(?:GK|DF|MF|FW))(?=DF|MF|FW)", typed.strip())
    first, *others = (_POSITIONS.get(_letters(part), {}) for part in parts)
    if others and "sub_position" not in first and others[0].get("position") == first.get("position"):
        return others[0]
    return first


def read_age(typed: Any) -> Any:
    """Return an age in years. What is not text is left as it is."""
    if not isinstance(typed, str):
        return typed
    text = typed.strip().casefold()
    if found := _YEARS_AND_DAYS.fullmatch(text):
        if (days := int(found[2] or found[3])) <= 365:
            return int(found[1]) + days / 365.25
    elif found := _YEARS.fullmatch(text):
        text = (found[1] or found[2]).replace(",", ".")
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{typed[:40]!r} is not a number of years, nor years and days, as 23-145") from None


@lru_cache
def league_code(typed: str) -> str:
    """Return a league's code from its code or a name, whatever the case, accents and spaces."""
    return _LEAGUES.get(_letters(typed), typed.strip().upper())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", normalize("NFKD", text.casefold()))


def _position_spellings() -> dict[str, dict[str, str]]:
    spellings = {}
    for role, words in _ROLE_WORDS.items():
        for word in [role, *words.split(", ")]:
            spellings[_letters(word)] = {"position": POSITION_OF[role], "sub_position": role}
    for position, words in _POSITION_WORDS.items():
        spellings |= {_letters(word): {"position": position} for word in words.split(", ")}
    return spellings


def _league_spellings() -> dict[str, str]:
    spellings = {}
    for code, (countries, other_names) in _LEAGUE_WORDS.items():
        for name in [LEAGUE_NAMES[code], *other_names.split(", ")]:
            if name not in _SHARED_NAMES:
                spellings[_letters(name)] = code
            for country in [LEAGUE_COUNTRIES[code], *countries.split(", ")]:
                spellings[_letters(country + name)] = spellings[_letters(name + country)] = code
    return spellings | {_letters(name): code for code, name in LEAGUE_NAMES.items()}


_POSITIONS = _position_spellings()
_LEAGUES = _league_spellings()
