"""The real leagues and countries that the invented clubs and players belong to."""

from typing import NamedTuple

import numpy as np


class League(NamedTuple):
    id: str
    name: str
    country: str
    country_id: int
    cup: str | None
    clubs: int
    level: float  # a typical club's standing, in log euros above the average
    non_uefa_share: float


COVERED_LEAGUES = (
    League("GB1", "Premier League", "England", 189, "FAC", 20, 2.15, 0.30),
    League("ES1", "La Liga", "Spain", 157, "CDR", 20, 1.05, 0.22),
    League("IT1", "Serie A", "Italy", 75, "CIT", 20, 1.10, 0.24),
    League("L1", "Bundesliga", "Germany", 40, "DFB", 18, 1.10, 0.17),
    League("FR1", "Ligue 1", "France", 50, None, 18, 0.85, 0.38),
    League("PO1", "Liga Portugal", "Portugal", 136, "POCP", 18, -0.35, 0.45),
    League("NL1", "Eredivisie", "Netherlands", 122, "NLP", 18, -0.50, 0.16),
    League("TR1", "Süper Lig", "Türkiye", 174, None, 18, -0.50, 0.28),
    League("BE1", "Jupiler Pro League", "Belgium", 19, None, 16, -0.30, 0.35),
    League("RU1", "Premier Liga", "Russia", 141, "RUP", 16, -0.35, 0.22),
    League("GR1", "Super League 1", "Greece", 56, "GRP", 14, -1.10, 0.26),
    League("DK1", "Superliga", "Denmark", 39, "DKP", 12, -1.00, 0.17),
    League("SC1", "Scottish Premiership", "Scotland", 190, "SFA", 12, -1.35, 0.17),
    League("UKR1", "Premier Liga", "Ukraine", 177, "UKRP", 16, -1.50, 0.12),
)
BIG_FIVE = COVERED_LEAGUES[:5]

# Upstream lists these leagues' clubs, players and valuations, but none of their appearances.
UNCOVERED_LEAGUES = (
    League("BRA1", "Série A", "Brazil", 26, None, 20, 0.0, 0.97),
    League("A1", "Bundesliga", "Austria", 127, None, 12, -1.0, 0.15),
)

# Each country as Transfermarkt spells it, with its FIFA code.
UEFA_COUNTRIES = {
    "England": "ENG", "Spain": "ESP", "Italy": "ITA", "Germany": "GER", "France": "FRA",
    "Portugal": "POR", "Netherlands": "NED", "Türkiye": "TUR", "Belgium": "BEL", "Russia": "RUS",
    "Greece": "GRE", "Denmark": "DEN", "Scotland": "SCO", "Ukraine": "UKR", "Austria": "AUT",
    "Croatia": "CRO", "Serbia": "SRB", "Sweden": "SWE", "Norway": "NOR", "Poland": "POL",
    "Switzerland": "SUI", "Ireland": "IRL", "Bosnia-Herzegovina": "BIH", "Czech Republic": "CZE",
}  # fmt: skip
SOUTH_AMERICAN_COUNTRIES = {"Brazil": "BRA", "Argentina": "ARG", "Colombia": "COL", "Uruguay": "URU"}
AFRICAN_COUNTRIES = {
    "Senegal": "SEN", "Nigeria": "NGA", "Cote d'Ivoire": "CIV", "Morocco": "MAR", "Ghana": "GHA",
    "Cameroon": "CMR", "Mali": "MLI", "DR Congo": "COD",
}  # fmt: skip
ASIAN_COUNTRIES = {"Japan": "JPN", "Korea, South": "KOR", "Australia": "AUS", "Iran": "IRN"}
NON_UEFA_COUNTRIES = {
    **SOUTH_AMERICAN_COUNTRIES, **AFRICAN_COUNTRIES, **ASIAN_COUNTRIES,
    "United States": "USA", "Mexico": "MEX", "Canada": "CAN", "New Zealand": "NZL",
}  # fmt: skip
COUNTRIES = UEFA_COUNTRIES | NON_UEFA_COUNTRIES

HOME_GROWN_SHARE = 0.6
UNKNOWN_CITIZENSHIP_SHARE = 0.006


def choose_leagues(scale: float) -> list[League]:
    """Return the leagues of a release, resized so that it has about `scale` times upstream's clubs."""
    count = int(np.clip(round(len(COVERED_LEAGUES) * scale**0.5), len(BIG_FIVE), len(COVERED_LEAGUES)))
    covered = COVERED_LEAGUES[:count]
    growth = scale * sum(league.clubs for league in COVERED_LEAGUES) / sum(league.clubs for league in covered)
    return [
        league._replace(clubs=max(4, 2 * round(league.clubs * growth / 2)))
        for league in covered + UNCOVERED_LEAGUES
    ]


def draw_citizenships(rng: np.random.Generator, leagues: list[League], played_in: np.ndarray) -> list:
    """Return a country or None for each player, by his league alone, so features are weak proxies."""
    count = len(played_in)
    non_uefa = rng.random(count) < np.array([league.non_uefa_share for league in leagues])[played_in]
    weights = 1 / np.arange(2, len(NON_UEFA_COUNTRIES) + 2)
    abroad = np.where(
        non_uefa,
        rng.choice(list(NON_UEFA_COUNTRIES), count, p=weights / weights.sum()),
        rng.choice(list(UEFA_COUNTRIES), count),
    )
    home = np.array([league.country for league in leagues])[played_in]
    home_is_in_his_group = np.isin(home, list(NON_UEFA_COUNTRIES)) == non_uefa
    home_grown = (rng.random(count) < HOME_GROWN_SHARE) & home_is_in_his_group
    countries = np.where(home_grown, home, abroad).astype(object)
    countries[rng.random(count) < UNKNOWN_CITIZENSHIP_SHARE] = None
    return list(countries)
