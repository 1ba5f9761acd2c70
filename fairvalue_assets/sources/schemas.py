"""Contracts of the raw tables: the columns that the studies use, under upstream's names."""

from datetime import date

import polars as pl

from fairvalue_assets.contract import Table, column, optional


class PlayersSchema(Table):
    player_id: int = column("Transfermarkt's id.")
    name: str = column("As Transfermarkt shows it.", nullable=True)
    country_of_citizenship: str = column("For the audit alone.", nullable=True)
    country_of_birth: str = column("For the audit alone.", nullable=True)
    date_of_birth: date = column("Date of birth.", nullable=True)
    position: str = column("As of the last scrape.", nullable=True)
    sub_position: str = column("As of the last scrape.", nullable=True)
    foot: str = column("As of the last scrape.", nullable=True)
    height_in_cm: float = column("As of the last scrape.", nullable=True)
    contract_expiration_date: date = column("As of the last scrape.", nullable=True)

    class Config:
        unique = ("player_id",)


class AppearancesSchema(Table):
    game_id: int = column("The game.")
    player_id: int = column("The player.")
    player_club_id: int = column("The side that he played for.")
    date: date = column("The day of the game.")
    competition_id: str = column("The competition.")
    yellow_cards: int = column("A second yellow counts as two.", ge=0)
    red_cards: int = column("Straight reds.", ge=0)
    goals: int = column("Goals scored.", ge=0)
    assists: int = column("Assists given.", ge=0)
    minutes_played: int = column("Minutes on the pitch.", ge=0, le=130)

    class Config:
        unique = ("game_id", "player_id")


class GamesSchema(Table):
    game_id: int = column("The game.")
    competition_id: str = column("The competition.")
    season: int = column("The year in which the season starts.")
    date: date = column("The day of the game.")
    home_club_id: int = column("The home side.")
    away_club_id: int = column("The away side.")
    home_club_goals: int = column("Includes shoot-out goals.", nullable=True)
    away_club_goals: int = column("Includes shoot-out goals.", nullable=True)
    attendance: int = column("Spectators.", nullable=True)

    class Config:
        unique = ("game_id",)


class GameEventsSchema(Table):
    """Of all the events, only substitutes coming on."""

    game_id: int = column("The game.")
    player_in_id: int = column("The player who came on.")

    class Config:
        unique = ("game_id", "player_in_id")


class ValuationsSchema(Table):
    player_id: int = column("The player.")
    date: date = column("The day of the valuation.")
    market_value_in_eur: int = column("Transfermarkt's crowd estimate.", ge=0)
    current_club_id: int = column(
        "His club at publication, or in the 2026 layout that of his last transfer by then.", nullable=True
    )
    player_club_domestic_competition_id: str = column("His league, as the release has it.", nullable=True)

    class Config:
        unique = ("player_id", "date")


class TransfersSchema(Table):
    player_id: int = column("The player.")
    transfer_date: date = column("May lie in the future.")
    from_club_id: int = column("The club that he left.")
    to_club_id: int = column("The club that he joined.")
    transfer_fee: float = column("In euros; 0 is a free transfer, a loan or a return.", nullable=True)

    class Config:
        unique = ("player_id", "transfer_date", "from_club_id", "to_club_id")


class ClubsSchema(Table):
    club_id: int = column("Transfermarkt's id.")
    name: str = column("The club's name.", nullable=True)

    class Config:
        unique = ("club_id",)


class CompetitionsSchema(Table):
    competition_id: str = column("Transfermarkt's code.")
    name: str = column("The competition's name.", nullable=True)
    type: str = column("`domestic_league` marks a league.", nullable=True)

    class Config:
        unique = ("competition_id",)


RAW_SCHEMAS: dict[str, type[Table]] = {
    "players": PlayersSchema,
    "appearances": AppearancesSchema,
    "games": GamesSchema,
    "game_events": GameEventsSchema,
    "player_valuations": ValuationsSchema,
    "transfers": TransfersSchema,
    "clubs": ClubsSchema,
    "competitions": CompetitionsSchema,
}


class ReleaseSchema(Table):
    release_id: str = column("A hash of the parsed tables, whatever files they came in.")
    last_valuation: date = column("The day of its last valuation: a snapshot's default date.")
    pinned: bool = column("Whether this is the published study's release.")
    simulated: bool = column("Whether its players are invented.")

    class Config:
        unique = ("release_id",)


class WindowSchema(Table):
    table: str = column("The raw table concerned.")
    league: str = column("The league concerned, if it is one alone.", nullable=True)
    season: int = column("The year in which the season starts.", nullable=True)
    severity: str = column(
        "`damage` stops a snapshot, `warning` and `partial` flag it, and `note` does neither.",
        isin=["damage", "warning", "partial", "note"],
    )
    message: str = column("What was found, without counts.")
    column: str = optional("Its column, or the columns that disagree.")


class HealthSchema(WindowSchema):
    first_date: date = column("The first day concerned; missing if there is no first.", nullable=True)
    last_date: date = column("The last day concerned; missing if there is no last.", nullable=True)
    detail: str = column("The counts behind the finding.", nullable=True)


def with_every_column(name: str, table: pl.DataFrame) -> pl.DataFrame:
    """Return a raw table in today's columns. One that was stored before a column was read has it empty."""
    return pl.concat([RAW_SCHEMAS[name].no_rows(), table], how="diagonal")
