"""The values that a release's keyword columns may hold, and what each means."""

import polars as pl

NATIONAL_TEAM_COMPETITIONS = ("FIWC", "EURO", "COPA", "AFCN", "AFAC")
EUROPEAN_COMPETITIONS = ("CL", "CLQ", "EL", "ELQ", "UCOL", "ECLQ", "USC", "KLUB")

SUB_POSITIONS = {
    "Goalkeeper": ("Goalkeeper",),
    "Defender": ("Centre-Back", "Left-Back", "Right-Back"),
    "Midfield": (
        "Defensive Midfield",
        "Central Midfield",
        "Attacking Midfield",
        "Left Midfield",
        "Right Midfield",
    ),
    "Attack": ("Centre-Forward", "Second Striker", "Left Winger", "Right Winger"),
}
POSITIONS = tuple(SUB_POSITIONS)
POSITION_OF = {role: position for position, roles in SUB_POSITIONS.items() for role in roles}
ALL_SUB_POSITIONS = tuple(POSITION_OF)
FEET = ("left", "right", "both")
HEIGHTS_CM = (150, 215)


def one_of(name: str, allowed: tuple[str, ...]) -> pl.Expr:
    """Return the column in the spellings of `allowed`. Anything else, such as `Missing`, is null."""
    spellings = {value.lower(): value for value in allowed}
    return folded(name).replace_strict(spellings, default=None, return_dtype=pl.String)


def folded(name: str) -> pl.Expr:
    """Return the column trimmed and in lower case, for comparing."""
    return pl.col(name).str.normalize("NFC").str.strip_chars().str.to_lowercase()
