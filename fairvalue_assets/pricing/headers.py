"""Which statistic each of a file's columns holds, however the tool that saved it spelt FBref's headers.

FBref puts a group above each header. Tools keep the two rows, join them in either order, or drop the groups.
"""

import re
from collections import defaultdict
from itertools import accumulate

from fairvalue_assets.pricing.statistics import STATISTICS


def spelling(header: str) -> str:
    """A header without what R and pandas swap, spell out or add to make a name unique."""
    text = re.sub(r"unnamed: \d+(_level_\d)?|^x(?=\d)|\.[\dxy]$|\.\.\.\d+$", "", header.lower())
    text = re.sub(r"\+/-|plus_(per__)?minus_?", "±", text).replace("%", "percent")
    return re.sub(r"_per_|_minus_|[^\w±]|_", "", text)


_LABELS = [
    (name, *map(spelling, label.split("/", 1)))
    for name, statistic in STATISTICS.items()
    for label in statistic.fbref.split("|")
]
_JOINED = {joined: name for name, group, header in _LABELS for joined in (header + group, group + header)} | {
    spelling(header): name
    for name, statistic in STATISTICS.items()
    for header in statistic.worldfootballr.split("|")
}
_MEANINGS = {bare: {name for name, _, header in _LABELS if header == bare} for _, _, bare in _LABELS}
_UNAMBIGUOUS = {header: min(names) for header, names in _MEANINGS.items() if len(names) == 1}

# The groups of each table that shares a header, such as Att, with another.
_TABLES = [
    {spelling(group) for group in groups}
    for groups in (
        ["Standard"],
        ["Total", "Short", "Medium", "Long", ""],
        ["Pass Types", "Corner Kicks", "Outcomes", ""],
        ["SCA", "SCA Types", "GCA", "GCA Types"],
        ["Tackles", "Challenges", "Blocks"],
        ["Touches", "Take-Ons", "Carries", "Receiving"],
        ["Starts", "Subs", "Team Success", "Team Success (xG)"],
        ["Performance", "Aerial Duels"],
    )
]
_IN_ANY_TABLE = {
    header
    for _, group, header in _LABELS
    if group in ("", "playingtime", "performance", "expected", "progression") and header in _UNAMBIGUOUS
}
_GROUPS = {group for _, group, _ in _LABELS} | {"per90minutes"}
_GROUP = "|".join(sorted(_GROUPS))
# Row numbers, what is never read, and FBref's own sums and figures per 90.
_NEEDLESS = re.compile(
    rf"({_GROUP})(x|\d*|rk|nation|age|matches|(sh|sot|sca|gca|±|xg±)90"
    rf"|ga|ga?pk|(np)?xgxag|(np)?gxg|axag|tklint)({_GROUP})"
    r"|per90minutes.+|(gls|ast|ga|ga?pk|(np)?xg(xag)?|xag)(per|(per)?(90)?(minutes)?)"
)


def is_needless(header: str) -> bool:
    return bool(_NEEDLESS.fullmatch(spelling(header)))


def are_groups(row: list[str]) -> bool:
    """Some groups, such as Starts, are headers too."""
    return any(spelling(cell) in _GROUPS - _MEANINGS.keys() - {""} for cell in row)


def under_groups(groups: list[str], headers: list[str]) -> list[str]:
    """Two header rows as one. A lone label has no group, unless a merged cell hides it."""
    groups, headers = ([cell if spelling(cell) else "" for cell in row] for row in (groups, headers))
    spread: accumulate[str] = accumulate(groups, lambda before, group: group or before)
    return [
        f"{header} {above}"
        if header and (group or spelling(header + above) in _JOINED or spelling(above) == "per90minutes")
        else header or group
        for above, group, header in zip(spread, groups, headers, strict=True)
    ]


def statistics_in(headers: list[str]) -> dict[int, str]:
    """The statistic at each position that holds one."""
    spelt = [spelling(header) for header in headers]
    grouped = any(header in _JOINED and header not in _MEANINGS for header in spelt)
    names = _UNAMBIGUOUS | (_JOINED if grouped else {})
    found = {at: names[header] for at, header in enumerate(spelt) if header in names}
    return found if grouped else found | _by_their_table(spelt)


def _by_their_table(headers: list[str]) -> dict[int, str]:
    """Without groups, the other headers tell the table, and its order tells which Att is which."""
    telling = set(headers) & _MEANINGS.keys() - _IN_ANY_TABLE
    readings = defaultdict(set)
    for groups in _TABLES:
        labels = dict.fromkeys((name, header) for name, group, header in _LABELS if group in groups)
        if telling <= {header for _, header in labels}:
            for header in telling:
                names = [name for name, its_header in labels if its_header == header]
                places = [at for at, found in enumerate(headers) if found == header]
                for at, name in zip(places, names, strict=False):
                    readings[at].add(name if len(places) == len(names) else "")
    return {at: min(names) for at, names in readings.items() if len(names) == 1 and all(names)}
