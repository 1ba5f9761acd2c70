"""Which statistic each of a file's columns holds, however the tool that saved it spelt FBref's headers.

FBref puts a group above each header. Tools keep the two rows, join them in either order, or drop the groups.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fairvalue_assets.pricing.statistics import STATISTICS


def spelling(header: str) -> str:
    """Return a header without what R and pandas swap, spell out or add to make a name unique."""
    text = re.sub(r"unnamed: \d+(_level_\d)?|^x(?=\d)|\.[\dxy]$|\.\.\.\d+$", "", header.lower())
    text = re.sub(r"\+/-|plus_(per__)?minus_?", "±", text).replace("%", "percent")
    return re.sub(r"_per_|_minus_|[^\w±]|_", "", text)


@dataclass(frozen=True)
class _Label:
    """One of FBref's columns for a statistic. Its group and header are as `spelling` gives them."""

    statistic: str
    group: str
    header: str


def _fbref_labels() -> list[_Label]:
    labels = []
    for name, statistic in STATISTICS.items():
        for alternative in statistic.fbref.split("|"):
            group, header = alternative.split("/", 1)
            labels.append(_Label(name, spelling(group), spelling(header)))
    return labels


def _statistics_by_joined_header() -> dict[str, str]:
    """Return the statistic of each header joined to its group, in either order or as worldfootballR does."""
    statistics = {}
    for label in _LABELS:
        statistics[label.header + label.group] = label.statistic
        statistics[label.group + label.header] = label.statistic
    for name, statistic in STATISTICS.items():
        for header in statistic.worldfootballr.split("|"):
            statistics[spelling(header)] = name
    return statistics


_LABELS = _fbref_labels()
_JOINED = _statistics_by_joined_header()
_HEADERS = {label.header for label in _LABELS}
# The statistics that a header can mean when its group is not given.
_MEANINGS = {header: {label.statistic for label in _LABELS if label.header == header} for header in _HEADERS}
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
_COMMON_GROUPS = ("", "playingtime", "performance", "expected", "progression")
_IN_ANY_TABLE = {label.header for label in _LABELS if label.group in _COMMON_GROUPS} & _UNAMBIGUOUS.keys()
_GROUPS = {label.group for label in _LABELS} | {"per90minutes"}
_GROUP = "|".join(sorted(_GROUPS))
# Row numbers, what is never read, and FBref's own sums and figures per 90.
_NEEDLESS = re.compile(
    rf"({_GROUP})(x|\d*|rk|nation|age|matches|(sh|sot|sca|gca|±|xg±)90"
    rf"|ga|ga?pk|(np)?xgxag|(np)?gxg|axag|tklint)({_GROUP})"
    r"|per90minutes.+|(gls|ast|ga|ga?pk|(np)?xg(xag)?|xag)(per|(per)?(90)?(minutes)?)"
)


def is_needless(header: str) -> bool:
    """Return whether a column can be left unread without a warning."""
    return bool(_NEEDLESS.fullmatch(spelling(header)))


def are_groups(row: Sequence[str]) -> bool:
    """Return whether this is a row of groups. One that is a header too, such as Starts, proves nothing."""
    only_groups = _GROUPS - _HEADERS - {""}
    return any(spelling(cell) in only_groups for cell in row)


def under_groups(groups: Sequence[str], headers: Sequence[str]) -> list[str]:
    """Return two header rows as one. A lone label has no group, unless a merged cell hides it."""
    labels = []
    last_group = ""  # a merged cell leaves its text in its first column alone
    for upper, lower in zip(groups, headers, strict=True):
        group = upper if spelling(upper) else ""
        header = lower if spelling(lower) else ""
        last_group = group or last_group
        fits_last_group = spelling(header + last_group) in _JOINED or spelling(last_group) == "per90minutes"
        if header and (group or fits_last_group):
            labels.append(f"{header} {last_group}")
        else:
            labels.append(header or group)
    return labels


def statistics_in(headers: list[str]) -> dict[int, str]:
    """Return the statistic in each column that holds one, by the column's index."""
    spelt = [spelling(header) for header in headers]
    has_groups = any(header in _JOINED and header not in _HEADERS for header in spelt)
    names = (_UNAMBIGUOUS | _JOINED) if has_groups else _UNAMBIGUOUS
    found = {index: names[header] for index, header in enumerate(spelt) if header in names}
    return found if has_groups else found | _by_their_table(spelt)


def _by_their_table(headers: list[str]) -> dict[int, str]:
    """Return the statistic in each column on which all the tables that could have these headers agree.

    Without groups, the other headers tell the table, and its order tells which Att is which.
    """
    telling = (set(headers) & _HEADERS) - _IN_ANY_TABLE
    readings = defaultdict(set)  # by column; "" where a table has that header more or less often
    for groups in _TABLES:
        labels = [label for label in _LABELS if label.group in groups]
        if not telling.issubset(label.header for label in labels):
            continue
        for header in telling:
            names = list(dict.fromkeys(label.statistic for label in labels if label.header == header))
            columns = [index for index, found in enumerate(headers) if found == header]
            for index, name in zip(columns, names, strict=False):
                readings[index].add(name if len(columns) == len(names) else "")
    return {index: min(names) for index, names in readings.items() if len(names) == 1 and "" not in names}
