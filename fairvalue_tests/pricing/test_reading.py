import unicodedata

import polars as pl
import pytest

from fairvalue_assets.errors import UserError
from fairvalue_assets.pricing import folder as folder_module
from fairvalue_assets.pricing.archive import BIG_FIVE
from fairvalue_assets.pricing.fbref import read_fbref
from fairvalue_assets.pricing.losses import Losses

WORLDFOOTBALLR = """\
Season_End_Year,Squad,Comp,Player,Nation,Pos,Age,Born,MP_Playing,Min_Playing,Gls,Ast,xAG_Expected,Gls_Per
2024,Málton,Premier League,José Abel,ENG,"FW,MF",25,1998,30,1800,10,2,1.5,0.5
2024,Brookby,Premier League,Tom Bell,NA,DF,30,1993,9,450,0,1,NA,0
"""
FBREF = """\
--- When using SR data, please cite us and provide a link and/or a mention.

,,,,,,,,Playing Time,Playing Time,Performance,Performance,Expected,Per 90 Minutes,Per 90 Minutes,
Rk,Player,Nation,Pos,Squad,Comp,Age,Born,MP,Min,Gls,Ast,xAG,Gls,xAG,Matches
1,José Abel\\Abel,eng ENG,"FW,MF",Málton,eng Premier League,25-026,1998,30,"1,800",10,2,1.5,0.5,0.08,Matches
Rk,Player,Nation,Pos,Squad,Comp,Age,Born,MP,Min,Gls,Ast,xAG,Gls,xAG,Matches
2,Tom Bell,,DF,Brookby,eng Premier League,30-100,1993,9,450,0,1,,0,,Matches
"""
MERGED_CELLS = FBREF.replace("Time,Playing Time,Performance,Performance", "Time,,Performance,").replace(
    "Minutes,Per 90 Minutes", "Minutes,"
)
SOCCERDATA = """\
,,,,nation,pos,age,born,Playing Time,Playing Time,Performance,Performance,Expected,Per 90 Minutes
,,,,,,,,MP,Min,Gls,Ast,xAG,Gls
league,season,team,player,,,,,,,,,,
ENG-Premier League,2324,Brookby,Tom Bell,,DF,30,1993.0,9,450,0,1,,0
GER-2. Bundesliga,2324,Unterau,Jan Zell,GER,DF,30,1993.0,9,450,0,1,,0
ENG-Premier League,2324,Málton,José Abel,ENG,"FW,MF",25,1998.0,30,1800,10,2,1.5,0.5
"""
SOCCERDATA_WITHOUT_INDEX = SOCCERDATA.replace(",,,,nation", "league,season,team,player,nation").replace(
    "league,season,team,player,,,,,,,,,,\n", ""
)
DEFENCE = """\
Season_End_Year,Squad,Comp,Player,Pos,Born,Mins_Per_90,Tkl_Tackles,Tkl_percent_Challenges
2024,Málton,Premier League,José Abel,FW,1998,20.0,30,47.5
"""
SQUADS = ",,Playing Time,Playing Time\nSquad,# Pl,MP,Min\nBrookby,25,38,3420\n"
KEEPERS = "Season_End_Year,Squad,Comp,Player,Pos,Born,Mins_Per_90\n2024,Brookby,Serie A,Al Cole,GK,1990,38\n"
OVERRIDES = "season_end_year,player,squad,player_id\n"


@pytest.mark.parametrize(
    "text",
    [
        FBREF,
        MERGED_CELLS,
        SOCCERDATA,
        SOCCERDATA_WITHOUT_INDEX,
        unicodedata.normalize("NFD", WORLDFOOTBALLR).replace("Tom Bell", "Tom\u00a0Bell"),
        WORLDFOOTBALLR.replace(",", ";").replace("1.5", "1,5").replace("1800", "1.800"),
        WORLDFOOTBALLR.replace("ENG", "BRA"),
    ],
)
def test_every_layout_gives_the_same_tables(take, home, text):
    found, expected = take(standard_2023_2024=text), take(anything=WORLDFOOTBALLR)
    for name in ("players", "statistics"):
        assert BIG_FIVE.table(home, found, name).equals(BIG_FIVE.table(home, expected, name))


def test_counts_become_rates_and_rates_stay(take, home):
    statistics = BIG_FIVE.table(home, take(standard=WORLDFOOTBALLR, defence=DEFENCE), "statistics")
    found = statistics.select("position", "minutes", "goals_per90", "tackles_per90", "challenge_percent")
    assert found.rows() == [("DF", 450, 0, None, None), ("FW", 1800, 0.5, 1.5, 47.5)]
    assert set(statistics.select(pl.selectors.string()).columns) == {"league", "position"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"standard": SQUADS}, "standard.csv is a squad table"),
        ({"standard": None, "keepers": KEEPERS}, r"no standard table.*keepers.csv \(a goalkeeper table\)"),
        ({"standard": None, "defence": DEFENCE}, r"no standard table.*defence.csv \(no MP, Min, Gls, Ast\)"),
        ({"standard": WORLDFOOTBALLR.replace(",Ast,", ",Assists,")}, r"standard.csv \(no Ast\)"),
        ({"standard": WORLDFOOTBALLR.replace("Min_Playing", "Time")}, "no column Min or 90s"),
        ({"defence": DEFENCE.replace("2024", "2022")}, "Add the standard table of 2021-22"),
        ({"standard": FBREF}, "does not say which season"),
        ({"standard": WORLDFOOTBALLR.replace("Player", "Who")}, "no column Player"),
        ({"standard": WORLDFOOTBALLR.replace(",10,", ",0.5,")}, "goals, row 2: '0.5' is not a whole number"),
        ({"standard": WORLDFOOTBALLR.replace(",450,", ",-450,")}, "minutes, row 3: '-450' is negative"),
        ({"standard": WORLDFOOTBALLR.replace("Premier League", "Eredivisie")}, "'Eredivisie' is none of"),
        ({"defence": DEFENCE.replace("20.0", "10.0")}, "50% of the standard table's.*part season"),
        ({"earlier": WORLDFOOTBALLR.replace("1800", "900")}, "José Abel of Málton has two different rows"),
        ({"injury": "player_id,from_date\n1,2020-01-01\n"}, "injury.csv is not an FBref player table"),
        ({"injuries": "player_id,from_date,end_date\n1,2020-02-01,2020-01-01\n"}, "before its start"),
        ({"league_revenue": "season,league,revenue_eur_m\n2023-24,Serie A,2.9\n"}, "revenue_eur_m, row 2"),
        ({"match_overrides": OVERRIDES + "2024,Tim Bell,Brookby,1\n"}, "Tim Bell.*not in the FBref tables"),
    ],
)
def test_a_wrong_file_is_named_for_what_it_is(take, files, message):
    with pytest.raises(UserError, match=message):
        take(**{name: text for name, text in ({"standard": WORLDFOOTBALLR} | files).items() if text})


def test_the_optional_files_reach_their_rows(take, home):
    files = take(
        standard=WORLDFOOTBALLR,
        match_overrides=OVERRIDES + "2023-24,Tom Bell,Brookby,7\n2024,José Abel,Málton,\n",
        league_revenue="season,league,revenue_eur_m\n2023,Premier League,7000\n2025,Premier League,9000\n",
    )
    players = BIG_FIVE.table(home, files, "players")
    assert players.select("overridden", "override_id").rows() == [(True, 7), (True, None)]
    assert BIG_FIVE.table(home, files, "statistics")["league_revenue_eur_bn"].to_list() == [7, 7]


def test_a_folder_is_read_again_only_when_it_changes(take, home, tmp_path, monkeypatch):
    first = take(standard=WORLDFOOTBALLR)
    with monkeypatch.context() as patch:
        patch.setattr(folder_module, "read_folder", None)
        assert BIG_FIVE.take(home, tmp_path / "big-five") == first
    assert take(standard=WORLDFOOTBALLR.replace(",10,", ",11,")) != first


@pytest.mark.real_data
def test_files_as_people_saved_them(shared_data, take):
    squads, keepers, standard = sorted((shared_data / "fbref-layouts").iterdir())
    with pytest.raises(UserError, match="squad table"):
        read_fbref(squads, Losses())
    with pytest.raises(UserError, match="a goalkeeper table"):
        take(keepers=keepers.read_text(encoding="utf-8"))
    assert read_fbref(standard, Losses()).select(pl.len(), pl.n_unique("squad")).row(0) == (2852, 96)
