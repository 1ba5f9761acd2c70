"""The pricing study's optional files: contracts, injuries and league revenue."""

import numpy as np
import polars as pl

from fairvalue_assets.simulation.geography import BIG_FIVE
from fairvalue_assets.simulation.mark import SIMULATED_MARK
from fairvalue_assets.simulation.match_tables import look_up
from fairvalue_assets.simulation.matches import History
from fairvalue_assets.simulation.timeline import SEASONS
from fairvalue_assets.simulation.world import World, contract_end_year

KNOWN_CONTRACT_SHARE = 0.85
REPEATED_INJURY_EVERY = 200


def pricing_tables(rng: np.random.Generator, world: World, history: History) -> dict[str, pl.DataFrame]:
    return {
        "contracts": _contracts(rng, world),
        "injuries": _injuries(world, history),
        "league_revenue": _league_revenue(rng),
    }


def _contracts(rng: np.random.Generator, world: World) -> pl.DataFrame:
    """Return the contracts as seen each September, which misses some players."""
    players = world.players
    return pl.concat(
        players.select(
            "player_id",
            observed_on=pl.date(season, 9, 1),
            expires_on=pl.date(pl.lit(pl.Series(contract_end_year(players, season))), 6, 30),
        ).filter((world.club_of[2 * number] >= 0) & (rng.random(len(players)) < KNOWN_CONTRACT_SHARE))
        for number, season in enumerate(SEASONS)
    ).sort("player_id", "observed_on")


def _injuries(world: World, history: History) -> pl.DataFrame:
    """Return the spells that kept players out. As in the real file, a few are listed twice."""
    spells = history.injuries.select(
        player_id=look_up(world.players["player_id"], "player"),
        from_date=pl.col("hurt").cast(pl.Date),
        end_date=pl.col("fit").cast(pl.Date),
        days_missed=pl.col("fit") - pl.col("hurt") + 1.0,
    )
    return pl.concat([spells, spells.gather_every(REPEATED_INJURY_EVERY)]).sort("player_id", "from_date")


def _league_revenue(rng: np.random.Generator) -> pl.DataFrame:
    """Return revenues that follow a league's standing, and grow. They start early, for lagged studies."""
    return pl.DataFrame(
        {
            "season": f"{season}-{(season + 1) % 100}",
            "league": league.name,
            "revenue_eur_m": round(1_300 * np.exp(0.75 * league.level + rng.normal(0.04 * year, 0.05))),
            "rounded_to_eur_m": 1,
            "source": SIMULATED_MARK,
        }
        for year, season in enumerate(range(SEASONS.start - 2, SEASONS.stop), start=-2)
        for league in BIG_FIVE
    )
