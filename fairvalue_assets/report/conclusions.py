"""What to conclude from each chart or table, written from the very rows that it shows."""

import polars as pl

from fairvalue_assets.clear import direction, with_doubt, with_z_test
from fairvalue_assets.fairness.decomposition import RAW, UNEXPLAINED
from fairvalue_assets.fairness.groupings import GROUPING_IN_WORDS, ORIGIN_WORDS
from fairvalue_assets.formatting import listed, percent, signed_percent, whole_percent
from fairvalue_assets.lineage.explanation import Attribution, Explanation
from fairvalue_assets.lineage.wording import cause_in_words
from fairvalue_assets.models.labels import MODEL_LABELS


def _model(rows: pl.DataFrame) -> str:
    return MODEL_LABELS[rows["model"][0]]


def _inputs(ranked: pl.DataFrame) -> str:
    """Return the first three features of a ranked table, in words."""
    return listed(ranked["feature"].head(3).str.replace_all("_", " ").to_list())


def premiums(rows: pl.DataFrame) -> str:
    basis, clear = f"By {_model(rows)}, at this snapshot,", rows["clear"].sum()
    if not clear:
        return f"{basis} none of these gaps is clear."
    groupings = rows.group_by(GROUPING_IN_WORDS, maintain_order=True).agg(pl.any("clear"))
    with_one = listed(groupings.filter("clear")["grouping"].to_list())
    sentence = (
        f"{basis} {clear} of these {rows.height} gaps {'is' if clear == 1 else 'are'} clear, by {with_one}."
    )
    if without := groupings.remove("clear")["grouping"].to_list():
        return f"{sentence} There is no clear gap by {' or by '.join(without)}."
    return sentence


def years(rows: pl.DataFrame) -> str:
    """Return whether each premium differs between the first year and the last.

    The two years share players, so their errors go together, and a test that ignores this is cautious.
    """
    year, estimate, error = pl.col("year"), pl.col("estimate"), pl.col("standard_error")
    ends = rows.group_by("group").agg(
        first_year=year.first(),
        last_year=year.last(),
        first=estimate.first(),
        last=estimate.last(),
        estimate=estimate.last() - estimate.first(),
        standard_error=(error.first() ** 2 + error.last() ** 2).sqrt(),
    )
    ends = ends.filter(pl.col("first_year") < pl.col("last_year")).sort("group", descending=True)
    if ends.is_empty():
        return "One year cannot show a change."
    verdicts = {"higher": "has clearly risen", "lower": "has clearly fallen", None: "has not clearly changed"}
    clauses = [
        f"for {ORIGIN_WORDS[row['group']]} {verdicts[direction(row)]}, from "
        f"{signed_percent(row['first'], 0)} in {row['first_year']} to "
        f"{signed_percent(row['last'], 0)} in {row['last_year']}"
        for row in with_z_test(ends).to_dicts()
    ]
    return f"By {_model(rows)}, the premium {'; that '.join(clauses)}."


def newcomers(rows: pl.DataFrame, pooled_years: str) -> str:
    """Return the premiums of newcomers and of settled players, over the years and then at the snapshot."""
    stays = {
        "0-1.5": "in their first 18 months here",
        "1.5-4": "from 18 months to four years",
        "4+": "after four years",
    }
    sentences = []
    for scope, basis in [("pooled", f"Pooled over {pooled_years}"), ("snapshot", "At this snapshot alone")]:
        clauses = []
        for group, players in ORIGIN_WORDS.items():
            found = rows.filter(scope=scope, group=group).to_dicts()
            figures = [
                f"{signed_percent(row['estimate'], 0)}{'' if row['clear'] else ' (not clear)'} "
                + stays[row["years_here"]]
                for row in found[:1] + found[1:][-1:]  # the shortest stay, and the longest
            ]
            if figures:
                clauses.append(f"{players} are at {listed(figures)}")
        if clauses:
            sentences.append(f"{basis}, by {_model(rows)}, {'; '.join(clauses)}.")
    return " ".join(sentences)


def decomposition(rows: pl.DataFrame) -> str:
    clauses = []
    for group, players in ORIGIN_WORDS.items():
        if by_part := {row["part"]: row for row in rows.filter(group=group).to_dicts()}:
            raw, left = by_part[RAW], by_part[UNEXPLAINED]
            clauses.append(
                f"for {players}, a raw gap of {raw['estimate']:+z.3f} in logs leaves "
                f"{left['estimate']:+z.3f} unexplained, which is {'a' if left['clear'] else 'no'} clear gap, "
                + with_doubt(left)
            )
    return f"By {_model(rows)}, at this snapshot: {'; '.join(clauses)}. A part names no cause."


def by_league(rows: pl.DataFrame) -> str:
    if not rows["estimate"].count():
        return "The groups are too small to compare."
    overall = "clear" if rows.filter(stratum="all")["clear"].item() else "not clear"
    clear = rows.filter("clear", pl.col("stratum") != "all").to_dicts()
    leagues = listed([f"{row['league']} ({signed_percent(row['estimate'], 0)})" for row in clear])
    return (
        f"By {_model(rows)}, at this snapshot, the gap is {overall} over all leagues. "
        f"Taken one at a time, it is clear in {leagues or 'none of them'}."
    )


def segments(rows: pl.DataFrame) -> str:
    ranked = rows.sort("log_rmse").to_dicts()
    best, worst = (f"“{row['label']}”, at {percent(row['log_rmse'])}" for row in (ranked[0], ranked[-1]))
    return f"At this snapshot, {_model(rows)} errs least for {best}, and most for {worst}."


def coverage(rows: pl.DataFrame) -> str:
    overall, parts = rows.filter(segment="all")["coverage"].item(), rows.sort("coverage", "label")
    lowest = parts.row(0, named=True)
    short = parts.filter("clear", pl.col("coverage") < pl.col("level"))["label"]
    names = listed([f"“{label}”" for label in short])
    return (
        f"At this snapshot, {_model(rows)}'s intervals hold {overall:.0%} of all values. The lowest share is "
        f"{lowest['coverage']:.0%}, for “{lowest['label']}”. "
        + (f"It is clearly under 90% for {names}." if names else "No share is clearly under 90%.")
    )


def importance(rows: pl.DataFrame) -> str:
    ranked = rows.unique("feature", maintain_order=True)
    return f"At this snapshot, {_model(rows)} leans most on {_inputs(ranked)}."


def drift(rows: pl.DataFrame) -> str:
    moved = rows.filter("beyond_noise").sort("psi", "feature", descending=[True, False])
    if moved.is_empty():
        return f"None of these {rows.height} moved more than chance would give."
    monitored = moved.filter("monitored")["feature"].str.replace_all("_", " ").to_list()
    return (
        f"{moved.height} of these {rows.height} moved more than chance would give, led by {_inputs(moved)}. "
        f"Of those that the retraining policy monitors, {listed(monitored) or 'none'} did."
    )


def effects(rows: pl.DataFrame) -> str:
    """Return how many of the effects are clear, and what goes with an injury."""
    sentence = f"Clear: {rows['clear'].sum()} of these {rows.height} differences. None is a cause."
    for injury in rows.filter(model="injuries").to_dicts():
        figure, subject = whole_percent(injury["percent"]), f"At equal minutes, {injury['label']} go with"
        if direction(injury) == "higher":
            return (
                f"{sentence} {subject} a value that is higher ({figure}). One who plays as much despite an "
                "injury may be picked more often when fit."
            )
        if direction(injury) == "lower":
            return f"{sentence} {subject} a value that is lower ({figure})."
        return f"{sentence} {subject} no clear difference ({figure})."
    return sentence


def fees(rows: pl.DataFrame) -> str:
    answers = [direction(row) for row in rows.to_dicts()]
    if not any(answers):
        return "Fees give no clear sign that the model knows better than the market."
    return " ".join(
        f"In {answers.count(answer)} of these {len(answers)} tests, clubs clearly paid {price}, against "
        "market value, for the players whom the model rated above the market."
        for answer, price in [("higher", "more"), ("lower", "less")]
        if answer in answers
    )


def tracking(backtest: pl.DataFrame) -> str:
    better = backtest.filter(pl.col("rmse_ratio") < 1).height
    return f"It erred less than repeating the last value in {better} of {backtest.height} half-years."


def worst_coverage(backtest: pl.DataFrame, months: pl.DataFrame) -> str:
    """Return the least that the tracker's 90% intervals have held, in a half-year and in a month."""
    kinds = {"coverage_90": "on the day of a valuation", "waiting_coverage_90": "while waiting for one"}
    clauses = [
        f"{row[column]:.0%} of values {when} (after {row['cut']})"
        for column, when in kinds.items()
        for row in backtest.drop_nulls(column).sort(column, "cut").head(1).to_dicts()
    ]
    if not clauses:
        return "Its intervals have not been tested yet."
    sentence = f"In their worst half-years, its 90% intervals held {listed(clauses)}."
    for row in months.head(1).to_dicts():
        held = f"{row['coverage_90']:.0%} of {row['estimates']:,}"
        sentence += f" In their worst month, {row['month']}, they held {held}."
    return sentence


def changes(explanations: list[Explanation]) -> list[str]:
    """Return a sentence for each leading number's move, and then one for each cause."""
    moves = [_move(split) for one in explanations for split in one.attribution if split.change]
    causes = [cause_in_words(cause) for one in explanations for cause in one.causes]
    return moves + list(dict.fromkeys(causes))


def _move(split: Attribution) -> str:
    if split.gap:
        subject, spec = f"The premium for {ORIGIN_WORDS[split.gap.group]}", "+z.1%"
    else:
        subject, spec = f"{MODEL_LABELS[split.model]}'s error", "z.1%"
    before, after = percent(split.before, spec), percent(split.after, spec)
    move = f"went from {before} to {after}" if before != after else f"stayed at {after}"
    return f"{subject} {move}: {'more' if split.beyond_noise else 'no more'} than chance would give."
