import json
import logging

import polars as pl
import pytest

from fairvalue_assets.cli.main import main
from fairvalue_assets.cli.output import note, print_json, print_table, say
from fairvalue_assets.errors import UserError
from fairvalue_assets.lineage.picking import rows_where

BREAKS = ["\n", "\r\n", "\x0b", "\x1b", "\x85", "\x9b", "\u2028", "\u202e"]


@pytest.mark.parametrize("mark", BREAKS)
def test_users_text_stays_on_its_line(mark, capsys):
    name = f"Ann{mark}Error"
    main.callback()
    say(name, "next")
    note(name)
    logging.getLogger("fairvalue").warning("%s", name)
    assert capsys.readouterr() == ("Ann Error\nnext\n", "Ann Error\n" * 2)
    assert str(UserError(name, "next")) == "Ann Error\nnext"
    print_table(pl.DataFrame({"name": [name]}))
    assert [line.strip() for line in capsys.readouterr().out.splitlines()] == ["name", "Ann Error"]


@pytest.mark.parametrize("mark", BREAKS)
def test_json_escapes_it_and_loses_nothing(mark, capsys):
    print_json(f"Zé{mark}")
    printed = capsys.readouterr().out.removesuffix("\n")
    assert printed.isprintable()
    assert json.loads(printed) == f"Zé{mark}"


def test_a_table_names_its_leagues_and_a_file_keeps_their_codes(capsys):
    table = pl.DataFrame({"league": ["L1"], "stratum": ["league=IT1"], "name": ["L1"]})
    print_table(table)
    assert capsys.readouterr().out.split()[3:] == ["Bundesliga", "league=Serie", "A", "L1"]
    print_table(table, "csv")
    assert capsys.readouterr().out.endswith("L1,league=IT1,L1\n")
    assert rows_where(table, {"league": "Bundesliga", "stratum": "league=IT1"}).equals(table)
