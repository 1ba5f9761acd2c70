import pytest

from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.serving.spellings import league_code, read_age, read_position


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, ["Attack"]) for typed in ("FW,MF", "FW-MF", "FWMF", "fw / mf", "Winger", "FW (AM, right)")),
        *((typed, ["Defender"]) for typed in ("DF,MF", "full back", "Wing-Back")),
        *((typed, ["Defender", "Centre-Back"]) for typed in ("CB", "center back", "CB/RB", "DF (CB)")),
        ("Attack - Centre-Forward", ["Attack", "Centre-Forward"]),
        ("midfield - Defensive Midfield", ["Midfield", "Defensive Midfield"]),
        ("RW, LW", ["Attack", "Right Winger"]),
        ("MF, LW", ["Midfield"]),
        ("Goalkeeper", ["Goalkeeper"]),
        *((typed, []) for typed in ("", "coach", "coach, FW", "None")),
    ],
)
def test_positions(typed, meant):
    assert list(read_position(typed).values()) == meant


@pytest.mark.parametrize(
    ("typed", "years"),
    [
        *((typed, 23) for typed in ("23", " 23 years ", "23 y/o", "Jun 24, 2001 (23)", "24/06/2001 (23)")),
        *((typed, 23.4) for typed in ("23.4", "23,4", "23-146", "23y 146d", "23 years, 146 days")),
    ],
)
def test_ages(typed, years):
    assert read_age(typed) == pytest.approx(years, abs=0.001)


@pytest.mark.parametrize("typed", ["23-25", "23-400", "U23", "2001-06-24"])
def test_what_may_not_be_an_age_is_refused(typed):
    with pytest.raises(ValueError, match="is not a number of years"):
        read_age(typed)


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        *((typed, "GB1") for typed in ("eng Premier League", "ENG-Premier League", "premier-league", "EPL")),
        *((typed, "RU1") for typed in ("ru Premier League", "Premier Liga (Russia)")),
        ("es La Liga", "ES1"),
        ("Primeira Liga", "PO1"),
        ("super lig", "TR1"),
        *(
            (typed, typed.upper())
            for typed in ("at Bundesliga", "br Serie A", "Super League", "2. Bundesliga")
        ),
    ],
)
def test_leagues(typed, code):
    assert league_code(typed) == code


def test_every_league_goes_by_its_own_name_and_code():
    assert all(league_code(name) == league_code(code.lower()) == code for code, name in LEAGUE_NAMES.items())
