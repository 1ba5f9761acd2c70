"""FBref's Big Five player tables in worldfootballR's layout: a row per player, club and season.

Games, minutes, goals, assists and cards are the totals of the release's league appearances. The rest
are drawn around them. As in life, there is no shared id and some names are spelt differently.
"""

import numpy as np
import polars as pl

from fairvalue_assets.simulation import names
from fairvalue_assets.simulation.geography import BIG_FIVE, COUNTRIES
from fairvalue_assets.simulation.match_tables import look_up
from fairvalue_assets.simulation.matches import History, points_won
from fairvalue_assets.simulation.timeline import season_of
from fairvalue_assets.simulation.world import World

POSITIONS = {"Goalkeeper": "GK", "Defender": "DF", "Midfield": "MF", "Attack": "FW"}
SECOND_POSITIONS = {"Attacking Midfield": "MF,FW", "Left Winger": "FW,MF", "Right-Back": "DF,MF"}
# Each action's rate per 90 by position, in the order above, and how strongly it follows talent.
ACTIONS = {
    "tackles": ((0.02, 1.8, 2.0, 0.8), 0.0),
    "interceptions": ((0.02, 1.2, 0.9, 0.3), 0.0),
    "blocks": ((0.01, 1.3, 1.2, 0.7), -0.05),
    "clearances": ((0.6, 3.5, 1.1, 0.6), -0.1),
    "shots_made_for_others": ((0.15, 1.2, 2.5, 2.4), 0.15),
    "shots_off_target": ((0.0, 0.35, 0.8, 1.3), 0.1),
    "shots_saved": ((0.0, 0.1, 0.3, 0.55), 0.1),
    "progressive_carries": ((0.01, 1.0, 1.6, 2.4), 0.2),
    "other_carries": ((18, 32, 31, 19), 0.15),
    "progressive_passes": ((0.05, 3.1, 4.4, 2.1), 0.2),
    "progressive_receptions": ((0.0, 2.0, 3.3, 6.5), 0.15),
    "other_touches": ((15, 28, 24, 16), 0.1),
    "take_ons": ((0.02, 0.9, 1.9, 3.0), 0.1),
}
KEYS = ("Season_End_Year", "Squad", "Comp", "Player", "Nation", "Pos", "Age", "Born")
NINETIES = pl.col("minutes") / 90


def fbref_tables(rng: np.random.Generator, world: World, history: History) -> dict[str, pl.DataFrame]:
    seasons = _draw_actions(rng, world, _season_totals(history))
    seasons = _identify(rng, world, seasons).sort("Season_End_Year", "Squad", "Player", "player")
    return {
        f"big5_player_{name}": seasons.select(
            *KEYS, *(column.alias(header) for header, column in columns.items()), "Url"
        )
        for name, columns in _layouts().items()
    }


def _season_totals(history: History) -> pl.DataFrame:
    minutes = pl.col("minutes")
    return (
        history.lineups.with_columns(
            league_id=look_up(history.games["competition_id"], "game"),
            season=season_of(history.lineups["day"].to_numpy()),
        )
        .filter(pl.col("league_id").is_in([league.id for league in BIG_FIVE]))
        .group_by("season", "league_id", "club", "player")
        .agg(
            pl.col("minutes", "goals", "assists", "yellow_cards", "red_cards").sum(),
            games=pl.len(),
            starts=(pl.col("on") == 0).sum(),
            points=points_won(pl.col("scored"), pl.col("conceded")).sum(),
            # The goals of a game are shared out by time on the pitch.
            goals_for=(pl.col("scored") * minutes).sum() // 90,
            goals_against=(pl.col("conceded") * minutes).sum() // 90,
        )
        .with_columns(
            goals_for=pl.max_horizontal("goals_for", "goals"),
            club_minutes=minutes.sum().over("season", "club") // 11,
        )
        .sort("season", "club", "player")
    )


def _draw_actions(rng: np.random.Generator, world: World, seasons: pl.DataFrame) -> pl.DataFrame:
    rows = seasons["player"].to_numpy()
    players = world.players[rows]
    position = players["position"].replace_strict(list(POSITIONS), range(len(POSITIONS))).to_numpy()
    relative_talent = players["talent"].to_numpy() - np.mean([league.level for league in BIG_FIVE])
    nineties = seasons["minutes"].to_numpy() / 90
    drawn = {}
    for action, (rates, slope) in ACTIONS.items():
        habit = rng.normal(0, 0.2, len(world.players))[rows]
        drawn[action] = rng.poisson(
            np.array(rates)[position] * nineties * np.exp(slope * relative_talent + habit)
        )
    goals, assists = seasons["goals"].to_numpy(), seasons["assists"].to_numpy()
    penalties = rng.binomial(goals, 0.08)
    misses = drawn["shots_off_target"] + drawn["shots_saved"]
    return seasons.with_columns(
        **drawn,
        penalties=penalties,
        penalties_taken=penalties + rng.binomial(penalties, 0.25),
        tackles_won=rng.binomial(drawn["tackles"], 0.6),
        take_ons_won=rng.binomial(drawn["take_ons"], 0.47),
        goals_created=assists + rng.binomial(drawn["shots_made_for_others"], 0.06),
        npxg=rng.gamma(2 * (goals - penalties) + 0.2 * misses, 0.25).round(1),
        xag=rng.gamma(2 * assists + 0.08 * drawn["shots_made_for_others"], 0.25).round(1),
    )


def _identify(rng: np.random.Generator, world: World, seasons: pl.DataFrame) -> pl.DataFrame:
    """Return `seasons` with FBref's own words for each row's player, club and league."""
    count = len(world.players)
    spelling = pl.lit(pl.Series(rng.random(count)))
    players = world.players.select(
        "born",
        Player=pl.when(spelling < 0.01)
        .then("last_name")
        .when(spelling < 0.03)
        .then(pl.concat_str("first_name", names.last_names(rng, count), "last_name", separator=" "))
        .when(spelling < 0.05)
        .then(pl.concat_str(pl.col("first_name").str.head(4), "last_name", separator=" "))
        .when(spelling < 0.25)
        .then(names.without_accents(pl.col("name")))
        .otherwise("name"),
        Nation=pl.col("citizenship").replace_strict(COUNTRIES),
        Pos=pl.col("sub_position").replace_strict(
            SECOND_POSITIONS, default=pl.col("position").replace_strict(POSITIONS)
        ),
        Url=pl.Series([f"https://fbref.com/en/players/{key:08x}/" for key in rng.permutation(count)]),
    )
    squads = world.clubs.select(
        Squad=pl.when(pl.Series(rng.random(len(world.clubs)) < 0.6))
        .then("town")
        .otherwise(pl.col("club_name").str.replace(" United", " Utd"))
    )
    born = pl.col("born").cast(pl.Date)
    return seasons.hstack(players[seasons["player"]].hstack(squads[seasons["club"]])).with_columns(
        Season_End_Year=pl.col("season") + 1,
        Comp=pl.col("league_id").replace_strict({league.id: league.name for league in BIG_FIVE}),
        Age=pl.col("season") - born.dt.year() - (born.dt.month() >= 8),  # on 1 August
        Born=born.dt.year(),
    )


def _layouts() -> dict[str, dict[str, pl.Expr]]:
    """Return each table's columns after the keys, under worldfootballR's headers."""
    col = pl.col
    goals, assists, penalties = col("goals"), col("assists"), col("penalties")
    npxg, xag = col("npxg"), col("xag")
    xg = (npxg + 0.78 * col("penalties_taken")).round(1)
    on_target = goals - penalties + col("shots_saved")
    shots = on_target + col("shots_off_target")
    shots_created = col("shots_made_for_others") + assists
    carries = col("progressive_carries") + col("other_carries")
    plus_minus = col("goals_for") - col("goals_against")
    nineties = NINETIES.round(1)
    return {
        "standard": {
            "MP_Playing": col("games"),
            "Starts_Playing": col("starts"),
            "Min_Playing": col("minutes"),
            "Mins_Per_90_Playing": nineties,
            "Gls": goals,
            "Ast": assists,
            "G+A": goals + assists,
            "G_minus_PK": goals - penalties,
            "PK": penalties,
            "PKatt": col("penalties_taken"),
            "CrdY": col("yellow_cards"),
            "CrdR": col("red_cards"),
            "xG_Expected": xg,
            "npxG_Expected": npxg,
            "xAG_Expected": xag,
            "npxG+xAG_Expected": (npxg + xag).round(1),
            "PrgC_Progression": col("progressive_carries"),
            "PrgP_Progression": col("progressive_passes"),
            "PrgR_Progression": col("progressive_receptions"),
            "Gls_Per": _per_90(goals),
            "Ast_Per": _per_90(assists),
            "G+A_Per": _per_90(goals + assists),
            "xG_Per": _per_90(xg),
            "xAG_Per": _per_90(xag),
            "npxG_Per": _per_90(npxg),
            "npxG+xAG_Per": _per_90(npxg + xag),
        },
        "playing_time": {
            "MP_Playing.Time": col("games"),
            "Min_Playing.Time": col("minutes"),
            "Mn_per_MP_Playing.Time": col("minutes") // col("games"),
            "Min_percent_Playing.Time": _percent(col("minutes"), col("club_minutes")),
            "Mins_Per_90_Playing.Time": nineties,
            "Starts_Starts": col("starts"),
            "Subs_Subs": col("games") - col("starts"),
            "PPM_Team.Success": (col("points") / col("games")).round(2),
            "onG_Team.Success": col("goals_for"),
            "onGA_Team.Success": col("goals_against"),
            "plus_per__minus__Team.Success": plus_minus,
            "plus_per__minus_90_Team.Success": _per_90(plus_minus),
        },
        "defense": {
            "Mins_Per_90": nineties,
            "Tkl_Tackles": col("tackles"),
            "TklW_Tackles": col("tackles_won"),
            "Blocks_Blocks": col("blocks"),
            "Int": col("interceptions"),
            "Tkl+Int": col("tackles") + col("interceptions"),
            "Clr": col("clearances"),
        },
        "gca": {
            "Mins_Per_90": nineties,
            "SCA_SCA": shots_created,
            "SCA90_SCA": _per_90(shots_created),
            "GCA_GCA": col("goals_created"),
            "GCA90_GCA": _per_90(col("goals_created")),
        },
        "possession": {
            "Mins_Per_90": nineties,
            "Touches_Touches": carries + col("other_touches"),
            "Att_Take": col("take_ons"),
            "Succ_Take": col("take_ons_won"),
            "Succ_percent_Take": _percent(col("take_ons_won"), col("take_ons")),
            "Carries_Carries": carries,
            "PrgC_Carries": col("progressive_carries"),
            "PrgR_Receiving": col("progressive_receptions"),
        },
        "shooting": {
            "Mins_Per_90": nineties,
            "Gls_Standard": goals,
            "Sh_Standard": shots,
            "SoT_Standard": on_target,
            "SoT_percent_Standard": _percent(on_target, shots),
            "Sh_per_90_Standard": _per_90(shots),
            "PK_Standard": penalties,
            "PKatt_Standard": col("penalties_taken"),
            "xG_Expected": xg,
            "npxG_Expected": npxg,
            "G_minus_xG_Expected": (goals - xg).round(1),
        },
    }


def _per_90(count: pl.Expr) -> pl.Expr:
    return (count / NINETIES).round(2)


def _percent(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    return pl.when(whole > 0).then((100 * part / whole).round(1))
