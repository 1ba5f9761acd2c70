"""Nothing in a folder is lost in silence."""

import polars as pl
import pytest

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_assets.orchestration.run import Run
from fairvalue_assets.pricing import checks
from fairvalue_assets.pricing.archive import BIG_FIVE
from fairvalue_tests.commands import fairvalue

STANDARD = """\
Season_End_Year,Squad,Comp,Player,Pos,Born,MP_Playing,Min_Playing,Gls,Ast,Url
2024,Valdora,Serie A,Nico Farra,MF,1999,25,1800,4,2,https://fbref.com/en/players/0b0b0b01/Nico-Farra
2024,Valdora,Serie A,Ugo Selmi,DF,1994,12,900,1,0,https://fbref.com/en/players/0b0b0b02/Ugo-Selmi
"""
DEFENCE = """\
Season_End_Year,Squad,Comp,Player,Pos,Born,Mins_Per_90,Tkl_Tackles,Url
2024,Valdora,Serie A,Nico Farra,MF,1999,20,30,/en/players/0b0b0b01
2024,Valdora,Serie A,Ugo Selmi,DF,1994,10,40,/en/players/0b0b0b02
"""
STATHEAD = """\
Rk,Player,Gls,Season,Age,Nation,Team,Comp,MP,Min,90s,Gls,Ast,Pos,-9999
1,Nico Farra,4,2023-2024,24,it ITA,Valdora,it Serie A,25,"1,800",20.0,4,2,MF,0b0b0b01
2,Ugo Selmi Jr,1,2023-2024,29,it ITA,Valdora,it Serie A,12,900,10.0,1,0,DF,0b0b0b02
"""
STANDARD_WITH_TACKLES = (
    STANDARD.replace("Url", "Tkl_Tackles,Url").replace("4,2,", "4,2,30,").replace("1,0,", "1,0,40,")
)
NO_IDS = DEFENCE.replace("/en/players/", "/en/comps/")


def warnings_of(home, files):
    run = Run(Ledger(home), "", None, {"big_five": files})
    verdicts = [check(None, run) for check in (checks.every_column_is_read, checks.every_row_is_read)]
    return " ".join(verdict.message for verdict in verdicts if verdict and not verdict.passed)


@pytest.mark.parametrize(
    "files",
    [
        {"defence": DEFENCE.replace("Ugo Selmi,DF,1994", "U. Selmi Prato,DF,1995")},
        {"defence": DEFENCE.replace("Valdora", "AC Valdora")},
        {"defence": NO_IDS.replace("1994", "1995")},
        {"defence": NO_IDS.replace("Valdora", "AC Valdora")},
        {"standard": STATHEAD},
        {"saved_again": STANDARD.replace("Ugo Selmi", "Ugo Selmi Prato")},
        {"defence": STANDARD_WITH_TACKLES},
    ],
)
def test_tables_saved_on_different_days_still_join(take, home, files):
    taken = take(**{"standard": STANDARD, "defence": DEFENCE} | files)
    statistics = BIG_FIVE.table(home, taken, "statistics")
    assert statistics.select("goals_per90", "tackles_per90").rows() == [(0.2, 1.5), (0.1, 4)]
    assert warnings_of(home, taken) == ""


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        ({"defence": DEFENCE.replace("Tkl_Tackles", "Press_Pressures")}, "not read: Press_Pressures."),
        ({"defence": DEFENCE.replace(",30,", ",,").replace(",40,", ",,")}, "empty in every season: tackles."),
        (
            {"defence": NO_IDS.replace("Ugo", "Hugo")},
            "join no row of the standard table, and are left out: Hugo",
        ),
        ({"defence": DEFENCE.rsplit("2024", 1)[0]}, "are missing: Ugo Selmi of Valdora in 2023-24"),
        ({"standard": STANDARD.replace("Ugo Selmi", " ")}, "name no player, and are left out: row 3"),
        ({"standard": STANDARD.replace(",900,", ",,")}, "have no minutes, and are left out: Ugo Selmi"),
        ({"standard": STANDARD.replace("Serie A,Ugo", "Serie B,Ugo")}, "left out (Serie B)"),
        ({"keepers": DEFENCE.replace("MF", "GK").replace("DF", "GK")}, "keepers.csv is a goalkeeper table"),
    ],
)
def test_what_is_lost_is_named_from_the_archive(take, home, files, warning):
    assert warning in warnings_of(home, take(**{"standard": STANDARD} | files))


def test_a_table_of_another_season_is_refused_although_its_total_agrees(take):
    with pytest.raises(UserError, match=r"100% of .* Serie A in 2023-24.*another season"):
        take(standard=STANDARD, defence=DEFENCE.replace(",20,", ",14,").replace(",10,", ",16,"))


def test_tables_archived_without_their_losses_claim_nothing(take, home):
    versions = home.read_json(f"big-five/{take(standard=STANDARD)}", dict[str, str])
    del versions["losses"]
    home.write_json("big-five/earlier", versions)
    assert checks.every_row_is_read(None, Run(Ledger(home), "", None, {"big_five": "earlier"})) is None


def test_a_statistic_that_no_file_has_is_no_fault(study):
    assert not study["player_seasons"]["corners_per90"].count()
    assert study.verdict("vif_pruning", "statistics_are_filled").passed


def test_a_statistic_is_named_with_the_seasons_and_leagues_that_lack_it(study):
    season = pl.col("season_end_year")
    seasons = study["player_seasons"].with_columns(
        tackles_per90=pl.when(season > 2023).then("tackles_per90"),
        shots_per90=pl.when((season != 2023) | (pl.col("league") != "La Liga")).then("shots_per90"),
    )
    verdict = study.but(player_seasons=seasons).verdict("vif_pruning", "statistics_are_filled")
    assert not verdict.passed
    assert "empty in 2021-22, 2022-23: tackles_per90." in verdict.message
    assert "empty in 2022-23 (La Liga): shots_per90." in verdict.message


def test_a_run_that_stops_still_tells_what_was_lost(take, home, tmp_path, small_release):
    take(standard=STANDARD.replace("Ugo Selmi", ""))  # archived already, so the run reads no file
    inputs = ["--source", small_release, "--big-five", tmp_path / "big-five"]
    told = fairvalue(home, "run", *inputs, "--select", "season_population", fails=True).output
    assert "name no player, and are left out: row 3" in told
    assert "2021-22 is not in the FBref tables" in told
