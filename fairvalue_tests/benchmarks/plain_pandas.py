"""The population and its features in plain pandas, from the CSVs: a baseline, and a second opinion."""

import numpy as np
import pandas as pd

from fairvalue_assets.sources.vocabulary import EUROPEAN_COMPETITIONS, NATIONAL_TEAM_COMPETITIONS

DAY = pd.Timedelta(days=1)


def population_and_features(folder, snapshot):
    def read(name, *dates):
        return pd.read_csv(folder / f"{name}.csv.gz", parse_dates=list(dates), low_memory=False)

    snapshot = pd.Timestamp(snapshot)
    appearances = read("appearances", "date")
    appearances = appearances[
        ~appearances.competition_id.isin(NATIONAL_TEAM_COMPETITIONS)
        & appearances.minutes_played.between(0, 130)
    ]
    leagues = read("competitions").query("type == 'domestic_league'").competition_id
    results = _results(read("games", "date"), leagues)

    valuations = read("player_valuations", "date")
    players = (
        valuations[valuations.date.between(snapshot - 365 * DAY, snapshot, inclusive="right")]
        .sort_values("date")
        .drop_duplicates("player_id", keep="last")
        .rename(columns={"date": "valued"})[["player_id", "valued", "market_value_in_eur"]]
    )
    players = _with_league(_with_club(players, appearances, read("transfers", "transfer_date")), results)
    players = players[players.league.isin(appearances.competition_id.unique())]
    players = players.merge(read("players", "date_of_birth")[["player_id", "date_of_birth"]])
    players["age"] = (players.valued - players.date_of_birth).dt.days / 365.25

    features = players.merge(_output(players, appearances, read("game_events")), on="player_id")
    year = players.merge(results, on="club_id")
    year = year[(year.valued - year.date).dt.days.between(0, 364)]
    features["club_points_per_game"] = features.player_id.map(year.groupby("player_id").points.mean())
    eligible = (features.minutes >= 450) & features.age.between(15, 45) & (features.market_value_in_eur > 0)
    return features[eligible].sort_values("player_id")


def _results(games, leagues):
    games = games[games.competition_id.isin(leagues)]
    margin = np.sign(games.home_club_goals - games.away_club_goals)
    points = {1: 3, 0: 1, -1: 0}
    home = games.assign(club_id=games.home_club_id, points=margin.map(points))
    away = games.assign(club_id=games.away_club_id, points=(-margin).map(points))
    return pd.concat([home, away])[["club_id", "date", "season", "competition_id", "points"]].sort_values(
        "date"
    )


def _with_club(players, appearances, transfers):
    moves = transfers.rename(columns={"transfer_date": "date", "to_club_id": "club_id"})
    departures = pd.MultiIndex.from_frame(moves[["player_id", "date", "from_club_id"]])
    moves["order"] = np.where(
        pd.MultiIndex.from_frame(moves[["player_id", "date", "club_id"]]).isin(departures), 1, 2
    )
    played = appearances.rename(columns={"player_club_id": "club_id"}).assign(order=0)
    columns = ["date", "order", "club_id", "player_id"]
    sightings = pd.concat([played[columns], moves[columns]]).sort_values(columns)
    found = pd.merge_asof(
        players, sightings, left_on="valued", right_on="date", by="player_id", tolerance=365 * DAY
    )
    found = found.rename(columns={"date": "seen"}).drop(columns="order")
    return found.dropna(subset="club_id").astype({"club_id": int})


def _with_league(players, results):
    games = results.rename(columns={"competition_id": "league"}).drop(columns="points")
    games["played"] = games.groupby(["club_id", "season"]).cumcount() + 1
    found = pd.merge_asof(players, games, left_on="valued", right_on="date", by="club_id").dropna(
        subset="league"
    )
    reached = games.assign(reached=games.groupby("league").season.cummax(), valued=games.date + 30 * DAY)
    found = pd.merge_asof(found, reached[["valued", "league", "reached"]], on="valued", by="league")
    has_left = (found.played >= 2) & ((found.seen - pd.DateOffset(months=6)).dt.year < found.season)
    return found.loc[~(found.season < found.reached) & ~has_left, [*players.columns, "league"]]


def _output(players, appearances, events):
    games = appearances.merge(players[["player_id", "valued", "club_id"]])
    games["ago"] = (games.valued - games.date).dt.days
    games = games[games.ago.between(0, 729)].copy()
    came_on = pd.MultiIndex.from_frame(events.query("type == 'Substitutions'")[["game_id", "player_in_id"]])
    games["started"] = ~pd.MultiIndex.from_frame(games[["game_id", "player_id"]]).isin(came_on)
    games["european"] = games.minutes_played * games.competition_id.isin(EUROPEAN_COMPETITIONS)
    games["recent"] = games.minutes_played * (games.ago < 365)
    games["at_club"] = games.minutes_played * (games.player_club_id == games.club_id)
    games["goal_contributions"] = games.goals + games.assists
    counts = ["goals", "assists", "goal_contributions", "yellow_cards", "red_cards"]
    by_player = games.groupby("player_id")
    totals = by_player[["minutes_played", "european", "recent", "at_club", *counts]].sum()
    minutes = totals.minutes_played
    return pd.DataFrame(
        {
            "appearances": by_player.size(),
            "minutes": minutes,
            "minutes_per_appearance": minutes / by_player.size(),
            "start_share": by_player.started.mean(),
            **{f"{count}_per90": 90 * totals[count] / minutes for count in counts},
            "european_minute_share": totals.european / minutes,
            "minutes_last_365": totals.recent,
            "days_since_last_match": by_player.ago.min(),
            "current_club_minute_share": totals.at_club / minutes,
        }
    ).reset_index()
