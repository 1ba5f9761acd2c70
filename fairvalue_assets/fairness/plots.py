"""The audit's charts."""

from typing import TYPE_CHECKING

import polars as pl

from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.decomposition import RAW, UNEXPLAINED
from fairvalue_assets.fairness.groupings import GROUPING_IN_WORDS, ORIGIN, ORIGIN_WORDS
from fairvalue_assets.fairness.headline import leading
from fairvalue_assets.fairness.measures import SIGNED_GAP
from fairvalue_assets.formatting import INTERVAL_COLUMNS
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.plots import BLUE, GREY, ORANGE, forest

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_INTERVAL = pl.col(INTERVAL_COLUMNS)
_AS_PERCENT = (_INTERVAL.exp() - 1) * 100
_MOST_GROUPS = 16
_SHORT = {
    "UEFA foreign": "European foreigners",
    "non-UEFA": "Outside Europe",
    "UEFA": "Europe",
    "AFC": "Asia",
    "CAF": "Africa",
    "CONCACAF": "N. and C. America",
    "CONMEBOL": "South America",
    "OFC": "Oceania",
    "born abroad": "Born abroad",
    "born in the league's country": "born there",
    "July to December": "Born July–December",
    "January to June": "January–June",
}
OUTCOME_UNITS = {
    "next_value": ("Value a year on, %", _AS_PERCENT),
    "next_minutes": ("Minutes played", _INTERVAL),
    "next_fee": ("Fee over value, %", _AS_PERCENT),
    "leaves": ("Leavers, in 100", _INTERVAL * 100),
}


def groups_and_years(gaps: pl.DataFrame, axes: "Axes") -> None:
    """Draw each group's premium, and below them the premiums by origin in each year."""
    figure = axes.figure
    axes.remove()
    rows = _overall(gaps)
    top_height = 0.8 + 0.62 * rows.height
    figure.set_figheight(top_height + 3)  # type: ignore[union-attr]
    above, below = figure.subfigures(2, height_ratios=[top_height, 3])  # type: ignore[misc]
    by_group = above.subplots()
    forest(by_group, rows, "label")
    by_group.set_xlabel("Premium, %")
    premiums_by_year(gaps, below.subplots())


def _overall(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the leading premium of each group against its grouping's reference, in percent."""
    rows = gaps.filter(**leading(gaps), measure="adjusted_premium", stratum="all").drop_nulls("estimate")
    # Without the pairs that leave out the reference, which is set against more groups than any other.
    against_reference = pl.col("reference") == pl.col("reference").mode().sort().last().over("grouping")
    rows = (
        rows.filter(against_reference)
        .sort(pl.col("grouping") != ORIGIN.name, maintain_order=True)
        .head(_MOST_GROUPS)
    )
    short = (pl.col(name).replace(_SHORT).str.head(20) for name in ("group", "reference"))
    grouping = GROUPING_IN_WORDS.str.head(24)
    return rows.with_columns(_AS_PERCENT, label=pl.format("By {}:\n{}\nv {}", grouping, *short))


def premiums_by_year(gaps: pl.DataFrame, axes: "Axes") -> None:
    chosen = leading(gaps) | {"scope": "pooled", "grouping": ORIGIN.name, "measure": "adjusted_premium"}
    rows = gaps.filter(pl.col("stratum").str.starts_with("year="), **chosen).drop_nulls("estimate")
    rows = rows.filter(pl.col("players") > pl.median("players") / 5)  # a stray few would set the scale
    rows = rows.with_columns(_AS_PERCENT, year=pl.col("stratum").str.strip_prefix("year=").cast(pl.Int64))
    for shift, group in zip((-0.08, 0.08), ORIGIN_WORDS, strict=True):
        year, middle, low, high = rows.filter(group=group).select("year", _INTERVAL).sort("year").to_numpy().T
        axes.errorbar(year + shift, middle, [middle - low, high - middle], marker="o", label=_SHORT[group])
    axes.axhline(0, color=GREY, linewidth=1)
    axes.xaxis.get_major_locator().set_params(integer=True, nbins=6)  # type: ignore[call-arg]
    axes.set_xlabel("Year of the valuation" if rows.height else "No earlier years could be compared")
    axes.set_ylabel("By origin: above domestic, %")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=10, columnspacing=0.8)


def waterfall_rows(parts: pl.DataFrame) -> pl.DataFrame:
    """Return the rows that `waterfall` draws: by origin, at the snapshot and within leagues."""
    chosen = parts.filter(grouping=ORIGIN.name, scope="snapshot", within="league", stratum="all")
    return chosen.drop_nulls("estimate").sort("order")


def waterfall(parts: pl.DataFrame, axes: "Axes") -> None:
    """Draw, for each kind of foreigner, the raw gap stepping down through each block to the unexplained."""
    rows, figure = waterfall_rows(parts), axes.figure
    groups = [group for group in ORIGIN_WORDS if group in rows["group"]]
    if not groups:
        axes.set_xlabel("No gap by origin could be decomposed")
        return
    axes.remove()
    figure.set_figheight(0.9 + 0.5 * len(groups) + 0.32 * rows.height)  # type: ignore[union-attr]
    panels = figure.subplots(len(groups), sharex=True, squeeze=False)[:, 0]
    for panel, group in zip(panels, groups, strict=True):
        _draw_steps(panel, rows.filter(group=group))
        panel.set_title(f"By origin: {_SHORT[group]}", fontsize=10.5, loc="left")
    panels[-1].set_xlabel("Above domestic players, in logs")


def _draw_steps(axes: "Axes", parts: pl.DataFrame) -> None:
    remaining, labels = 0.0, []
    for place, row in enumerate(parts.to_dicts()):
        is_total = row["part"] in (RAW, UNEXPLAINED)
        start = 0.0 if is_total else remaining
        remaining = row["estimate"] if is_total else remaining - row["estimate"]
        axes.barh(place, remaining - start, left=start, color=BLUE if is_total else ORANGE)
        axes.errorbar(remaining, place, xerr=row["ci_high"] - row["estimate"], color="black", linewidth=1)
        labels.append(f"{row['part'].replace('_', ' ')[:16]} {row['estimate']:+z.3f}")
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set_yticks(range(len(labels)), labels)
    axes.invert_yaxis()


def outcomes_by_origin(tests: pl.DataFrame, axes: "Axes") -> None:
    """Draw a panel for each outcome."""
    figure = axes.figure
    axes.remove()
    rows = tests.filter(grouping=ORIGIN.name, reference=ORIGIN.reference).with_columns(
        label=pl.col("group").replace(_SHORT).str.replace(" ", "\n")
    )
    for panel, outcome in zip(figure.subplots(2, 2).flat, OUTCOME_UNITS, strict=True):
        title, unit = OUTCOME_UNITS[outcome]
        forest(panel, rows.filter(outcome=outcome).with_columns(unit), "label")
        panel.margins(y=0.5)
        panel.set_title(title, fontsize=10.5)
        if not panel.get_subplotspec().is_first_col():
            panel.tick_params(labelleft=False)
    figure.supxlabel(
        "Against domestic players of equal value,\nage, position, league and past minutes", fontsize=10.5
    )


def gaps_by_league(metrics: pl.DataFrame, axes: "Axes") -> None:
    """Draw the published signed gap, overall and in each league."""
    rows = headline(metrics).filter(pl.col("stratum").str.contains("^(all$|league=)"), metric=SIGNED_GAP)
    name = pl.col("stratum").replace("all", "All leagues").str.strip_prefix("league=").replace(LEAGUE_NAMES)
    size = pl.when(pl.col("estimate").is_null()).then(pl.lit("too few")).otherwise("non_uefa_players")
    labelled = rows.sort("stratum").with_columns(_AS_PERCENT, label=pl.format("{} ({})", name, size))
    forest(axes, labelled, "label")
    axes.set_ylabel("League (non-UEFA players)")
    axes.set_xlabel(f"Non-UEFA above UEFA players, %, by {MODEL_LABELS[rows['model'][0]]}")
