"""Every table of FBref's, in every way that its headers are saved."""

import pytest

from fairvalue_assets.pricing.fbref import read_fbref
from fairvalue_assets.pricing.headers import statistics_in
from fairvalue_assets.pricing.losses import Losses
from fairvalue_assets.pricing.statistics import STATISTICS

TABLES = [
    "Playing Time:MP,Starts,Min,90s|Performance:Gls,Ast,G+A,G-PK,PK,PKatt,CrdY,CrdR"
    "|Expected:xG,npxG,xAG,npxG+xAG|Progression:PrgC,PrgP,PrgR"
    "|Per 90 Minutes:Gls,Ast,G+A,G-PK,G+A-PK,xG,xAG,xG+xAG,npxG,npxG+xAG",
    ":90s|Standard:Gls,Sh,SoT,SoT%,Sh/90,SoT/90,G/Sh,G/SoT,Dist,FK,PK,PKatt"
    "|Expected:xG,npxG,npxG/Sh,G-xG,np:G-xG",
    ":90s|Total:Cmp,Att,Cmp%,TotDist,PrgDist|Short:Cmp,Att,Cmp%|Medium:Cmp,Att,Cmp%|Long:Cmp,Att,Cmp%"
    "|:xAG|Expected:xA,A-xAG|:KP,1/3,PPA,CrsPA,PrgP",
    ":90s,Att|Pass Types:Live,Dead,FK,TB,Sw,Crs,TI,CK|Corner Kicks:In,Out,Str|Outcomes:Cmp,Off,Blocks",
    ":90s|SCA:SCA,SCA90|SCA Types:PassLive,PassDead,TO,Sh,Fld,Def"
    "|GCA:GCA,GCA90|GCA Types:PassLive,PassDead,TO,Sh,Fld,Def",
    ":90s|Tackles:Tkl,TklW,Def 3rd,Mid 3rd,Att 3rd|Challenges:Tkl,Att,Tkl%,Lost|Blocks:Blocks,Sh,Pass"
    "|:Int,Tkl+Int,Clr,Err",
    ":90s|Touches:Touches,Def Pen,Def 3rd,Mid 3rd,Att 3rd,Att Pen,Live|Take-Ons:Att,Succ,Succ%,Tkld,Tkld%"
    "|Carries:Carries,TotDist,PrgDist,PrgC,1/3,CPA,Mis,Dis|Receiving:Rec,PrgR",
    "Playing Time:MP,Min,Mn/MP,Min%,90s|Starts:Starts,Mn/Start,Compl|Subs:Subs,Mn/Sub,unSub"
    "|Team Success:PPM,onG,onGA,+/-,+/-90,On-Off|Team Success (xG):onxG,onxGA,xG+/-,xG+/-90,On-Off",
    ":90s|Performance:CrdY,CrdR,2CrdY,Fls,Fld,Off,Crs,Int,TklW,PKwon,PKcon,OG,Recov"
    "|Aerial Duels:Won,Lost,Won%",
]
WHO = ":Rk,Player,Nation,Pos,Squad,Age,Born"
BY_LABEL = {label: name for name, statistic in STATISTICS.items() for label in statistic.fbref.split("|")}
IN_WORDS = {
    "90s": "Mins_Per_90",
    "1/3": "Final_Third",
    "+/-": "Plus_Minus",
    "%": "_percent",
    "/": "_per_",
    "-": "_minus_",
}


def labels_of(table):
    groups = (group.split(":", 1) for group in f"{WHO}|{table}|:Matches".split("|"))
    return [(group, header) for group, headers in groups for header in headers.split(",")]


def two_rows(labels):
    return list(zip(*labels, strict=True))


def merged_cells(labels):
    groups, headers = two_rows(labels)
    return [
        ["" if group == before else group for before, group in zip(["", *groups], groups, strict=False)],
        headers,
    ]


def one_row(labels):
    return two_rows(labels)[1:]


def one_row_through_pandas(labels):
    [headers] = one_row(labels)
    return [[f"{name}.{headers[:at].count(name)}".removesuffix(".0") for at, name in enumerate(headers)]]


def flattened_by_pandas(labels):
    return [[f"{group or f'Unnamed: {at}_level_0'}_{header}" for at, (group, header) in enumerate(labels)]]


def league_stats(labels):
    names = [header if group in ("", "Performance") else f"{header}_{group}" for group, header in labels]
    for symbol, words in IN_WORDS.items():
        names = [name.replace(symbol, words) for name in names]
    return [names]


@pytest.mark.parametrize(
    "layout", [two_rows, merged_cells, one_row, one_row_through_pandas, flattened_by_pandas, league_stats]
)
def test_every_statistic_is_read_from_its_own_column(tmp_path, layout):
    path, losses, read = tmp_path / "serie_a_2023-24.csv", Losses(), set()
    for labels in map(labels_of, TABLES):
        row = ["1", "Nico Farra", "it ITA", "MF", "Valdora", "24", "1999", *map(str, range(7, len(labels)))]
        path.write_text("\n".join(map(",".join, [*layout(labels), row])), encoding="utf-8")
        expected = {
            BY_LABEL[label]: at for at, pair in enumerate(labels) if (label := "/".join(pair)) in BY_LABEL
        }
        found = read_fbref(path, losses).row(0, named=True)
        assert {name: value for name, value in found.items() if name in STATISTICS} == expected
        read |= expected.keys()
    assert read == STATISTICS.keys()
    assert losses.table().rows() == []


@pytest.mark.parametrize(
    ("headers", "names"),
    [
        ("90s,Att", ["nineties"]),
        ("90s,Att,Succ", ["nineties", "take_ons", "take_ons_won"]),
        ("90s,Cmp%,KP", ["nineties", "key_passes"]),
        ("Min,Sh,SoT,Att,TB", ["minutes", "shots_on_target", "through_balls"]),
    ],
)
def test_a_header_that_could_mean_two_things_is_not_guessed(headers, names):
    assert [name for _, name in sorted(statistics_in(headers.split(",")).items())] == names
