"""The audit's charts, each after the function that picks its rows."""

from typing import TYPE_CHECKING

import polars as pl

from fairvalue_assets.clear import with_clear
from fairvalue_assets.fairness.audit import headline
from fairvalue_assets.fairness.decomposition import RAW, UNEXPLAINED
from fairvalue_assets.fairness.groupings import GROUPING_IN_WORDS, ORIGIN, ORIGIN_WORDS
from fairvalue_assets.fairness.headline import leading
from fairvalue_assets.fairness.measures import SIGNED_GAP
from fairvalue_assets.formatting import INTERVAL_COLUMNS
from fairvalue_assets.league_names import LEAGUE_NAMES
from fairvalue_assets.models.labels import MODEL_LABELS
from fairvalue_assets.plots import BLUE, GREY, ORANGE, SHOWN, as_shown, clear_legend, dots, forest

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
_OUTCOME_UNITS = {
    "next_value": ("Value a year on, %", _AS_PERCENT),
    "next_minutes": ("Minutes played", _INTERVAL),
    "next_fee": ("Fee over value, %", _AS_PERCENT),
    "leaves": ("Leavers, in 100", _INTERVAL * 100),
}


def groups_and_years(gaps: pl.DataFrame, axes: "Axes") -> None:
    """Draw each group's premium, and below them the premiums by origin in each year."""
    figure = axes.figure
    axes.remove()
    top_height = 1 + 0.62 * group_rows(gaps).height
    figure.set_figheight(top_height + 3.2)  # type: ignore[union-attr]
    above, below = figure.subfigures(2, height_ratios=[top_height, 3.2])  # type: ignore[misc]
    premiums_by_group(gaps, above.subplots())
    premiums_by_year(gaps, below.subplots())


def group_rows(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the leading premium of each group against its grouping's reference."""
    rows = gaps.filter(**leading(gaps), measure="adjusted_premium", stratum="all").drop_nulls("estimate")
    # Without the pairs that leave out the reference, which is set against more groups than any other.
    against_reference = pl.col("reference") == pl.col("reference").mode().sort().last().over("grouping")
    rows = (
        rows.filter(against_reference)
        .sort(pl.col("grouping") != ORIGIN.name, maintain_order=True)
        .head(_MOST_GROUPS)
    )
    return as_shown(with_clear(rows), _AS_PERCENT, "%")


def premiums_by_group(gaps: pl.DataFrame, axes: "Axes") -> None:
    short = (pl.col(name).replace(_SHORT).str.head(20) for name in ("group", "reference"))
    label = pl.format("By {}:\n{}\nv {}", GROUPING_IN_WORDS.str.head(24), *short)
    forest(axes, group_rows(gaps).with_columns(label=label), "label")
    axes.set_xlabel(f"Premium, %, by {MODEL_LABELS.get(leading(gaps)['model'])}")
    clear_legend(axes.figure)


def year_rows(gaps: pl.DataFrame) -> pl.DataFrame:
    """Return the leading model's premiums by origin in each `year` that has many players, oldest first."""
    chosen = leading(gaps) | {"scope": "pooled", "grouping": ORIGIN.name, "measure": "adjusted_premium"}
    rows = gaps.filter(pl.col("stratum").str.starts_with("year="), **chosen).drop_nulls("estimate")
    rows = rows.filter(pl.col("players") > pl.median("players") / 5)  # a stray few would set the scale
    rows = rows.with_columns(year=pl.col("stratum").str.strip_prefix("year=").cast(pl.Int64))
    return as_shown(with_clear(rows.sort("group", "year")), _AS_PERCENT, "%")


def premiums_by_year(gaps: pl.DataFrame, axes: "Axes") -> None:
    rows = year_rows(gaps)
    for shift, group, colour in zip((-0.1, 0.1), ORIGIN_WORDS, (BLUE, ORANGE), strict=True):
        of_group = rows.filter(group=group)
        year, middle, low, high = of_group.select("year", *SHOWN).to_numpy().T
        axes.plot(year + shift, middle, color=colour, label=_SHORT[group])
        axes.vlines(year + shift, low, high, color=colour)
        dots(axes, year + shift, middle, of_group, colour)
    axes.axhline(0, color=GREY, linewidth=1)
    axes.xaxis.get_major_locator().set_params(integer=True, nbins=6, min_n_ticks=1)  # type: ignore[call-arg]
    axes.set_xlabel("Year of the valuation" if rows.height else "No earlier years could be compared")
    axes.set_ylabel("Above domestic players, %")
    axes.legend(loc="lower center", bbox_to_anchor=(0.45, 1), ncols=2, fontsize=10, columnspacing=0.8)
    clear_legend(axes.figure)


def waterfall_rows(parts: pl.DataFrame) -> pl.DataFrame:
    """Return the parts of the gaps by origin, at the snapshot and within leagues."""
    chosen = parts.filter(grouping=ORIGIN.name, scope="snapshot", within="league", stratum="all")
    return with_clear(chosen.drop_nulls("estimate").sort("group", "order"))


def waterfall(parts: pl.DataFrame, axes: "Axes") -> None:
    """Draw, for each kind of foreigner, the raw gap stepping down through each block to the unexplained."""
    rows, figure = waterfall_rows(parts), axes.figure
    groups = [group for group in ORIGIN_WORDS if group in rows["group"]]
    if not groups:
        axes.set_xlabel("No gap by origin could be decomposed")
        return
    axes.remove()
    figure.set_figheight(1.1 + 0.5 * len(groups) + 0.32 * rows.height)  # type: ignore[union-attr]
    panels = figure.subplots(len(groups), sharex=True, squeeze=False)[:, 0]
    for panel, group in zip(panels, groups, strict=True):
        _draw_steps(panel, rows.filter(group=group))
        panel.set_title(f"By origin: {_SHORT[group]}", fontsize=10.5, loc="left")
    panels[-1].set_xlabel("Above domestic players, in logs")
    clear_legend(figure, marker="s")


def _draw_steps(axes: "Axes", parts: pl.DataFrame) -> None:
    remaining, labels = 0.0, []
    for place, row in enumerate(parts.to_dicts()):
        is_total = row["part"] in (RAW, UNEXPLAINED)
        start = 0.0 if is_total else remaining
        remaining = row["estimate"] if is_total else remaining - row["estimate"]
        colour = BLUE if is_total else ORANGE
        fill = colour if row["clear"] else "white"
        axes.barh(place, remaining - start, left=start, facecolor=fill, edgecolor=colour)
        axes.errorbar(remaining, place, xerr=row["ci_high"] - row["estimate"], color="black", linewidth=1)
        labels.append(f"{row['part'].replace('_', ' ')[:16]} {row['estimate']:+z.3f}")
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set_yticks(range(len(labels)), labels)
    axes.invert_yaxis()


def outcome_rows(tests: pl.DataFrame) -> pl.DataFrame:
    """Return the gaps in later outcomes against domestic players, each outcome in its own unit."""
    rows = tests.filter(grouping=ORIGIN.name, reference=ORIGIN.reference).drop_nulls("estimate")
    rows = with_clear(rows.sort("group", descending=True))
    return pl.concat(
        as_shown(rows.filter(outcome=outcome), interval, unit)
        for outcome, (unit, interval) in _OUTCOME_UNITS.items()
    )


def outcomes_by_origin(tests: pl.DataFrame, axes: "Axes") -> None:
    """Draw a panel for each outcome."""
    figure = axes.figure
    axes.remove()
    rows = outcome_rows(tests).with_columns(label=pl.col("group").replace(_SHORT))
    figure.set_figheight(5)  # type: ignore[union-attr]
    panels = figure.subplots(len(_OUTCOME_UNITS))
    for panel, (outcome, (title, _)) in zip(panels, _OUTCOME_UNITS.items(), strict=True):
        forest(panel, rows.filter(outcome=outcome), "label")
        panel.margins(y=0.5)
        panel.set_title(title, fontsize=10.5, loc="left")
    panels[-1].set_xlabel("Against domestic players of equal value")
    clear_legend(figure)


def league_rows(metrics: pl.DataFrame) -> pl.DataFrame:
    """Return the published signed gap, overall and in each `league`."""
    rows = headline(metrics).filter(pl.col("stratum").str.contains("^(all$|league=)"), metric=SIGNED_GAP)
    name = pl.col("stratum").replace("all", "All leagues").str.strip_prefix("league=").replace(LEAGUE_NAMES)
    return as_shown(with_clear(rows.sort("stratum").with_columns(league=name)), _AS_PERCENT, "%")


def gaps_by_league(metrics: pl.DataFrame, axes: "Axes") -> None:
    rows = league_rows(metrics)
    size = pl.when(pl.col("estimate").is_null()).then(pl.lit("too few")).otherwise("non_uefa_players")
    forest(axes, rows.with_columns(label=pl.format("{} ({})", "league", size)), "label")
    axes.set_ylabel("League (non-UEFA players)")
    axes.set_xlabel(f"Non-UEFA above UEFA players, %, by {MODEL_LABELS[rows['model'][0]]}")
    clear_legend(axes.figure)
