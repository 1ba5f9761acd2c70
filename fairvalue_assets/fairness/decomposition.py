"""What explains a gap: Gelbach's (2016) decomposition, whose parts add up in any order.

The raw gap is the group's coefficient with only the cells held equal, and the unexplained gap is its
coefficient with every block of controls too. A block's part is the raw gap in what that block contributes
to the full regression.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fairvalue_assets.fairness.contrasts import NO_GROUP, Estimate, RegressionData, Row
from fairvalue_assets.fairness.gaps import Comparison, HeldOutPredictions, stratum_masks
from fairvalue_assets.fairness.groupings import Grouping
from fairvalue_assets.fairness.schemas import DecompositionSchema
from fairvalue_assets.fairness.significance import with_significance

RAW, UNEXPLAINED = "raw", "unexplained"


def decompose_gaps(
    held_out: HeldOutPredictions,
    groupings: Sequence[Grouping],
    min_group_size: int,
    withins: Sequence[str],
    strata: Mapping[str, pl.Expr] | None = None,
) -> pl.DataFrame:
    """Return rows of `gap_decomposition`: for each group against its reference, every part of the gap."""
    masks = stratum_masks(held_out.rows, strata or {})
    rows = []
    for grouping in groupings:
        comparison = Comparison.of(held_out, grouping, min_group_size)
        for within in withins:
            found = [
                row | {"stratum": "all", "part": RAW, "order": 0}
                for row in comparison.groups.too_small_rows()
            ]
            if comparison.groups.pairs:
                found += _by_stratum(comparison, within, masks)
            rows += [
                row | {"model": held_out.model, "scope": held_out.scope, "within": within} for row in found
            ]
    return with_significance(DecompositionSchema, rows, ["part", "within", pl.col("stratum") == "all"])


def _by_stratum(comparison: Comparison, within: str, masks: Mapping[str, np.ndarray]) -> Iterator[Row]:
    groups, log_value = comparison.groups, comparison.held_out.rows["log_value"].to_numpy()
    everyone = replace(comparison.regression_data(within), outcome=log_value)
    block_sizes = {name: block.width for name, block in comparison.blocks.items()}
    for stratum, in_stratum in masks.items():
        mask = in_stratum & (groups.codes != NO_GROUP)
        if not mask.any():
            continue
        data = everyone.where(mask)
        for pair in groups.pairs:
            sizes = comparison.sizes(data, *pair)
            parts = {} if "reason" in sizes else parts_of_gap(data, block_sizes, *pair)
            for order, part in enumerate([RAW, *block_sizes, UNEXPLAINED]):
                row = groups.labels(*pair) | sizes | {"stratum": stratum, "part": part, "order": order}
                yield (
                    row
                    if "reason" in sizes
                    else row | data.with_standard_error(parts.get(part), sizes["dof"])
                )


def parts_of_gap(
    data: RegressionData, block_sizes: Mapping[str, int], group: int, reference: int
) -> dict[str, Estimate]:
    """Return the raw gap, each block's part and the unexplained gap; none if controls give the group away.

    `block_sizes` says how many of the data's controls each block has, in their order.
    """
    no_controls = replace(data, controls=data.controls[:0])
    raw, unexplained = no_controls.adjusted_premium(group, reference), data.adjusted_premium(group, reference)
    if raw is None or unexplained is None:
        return {}
    raw_weights, full = no_controls.regression_weights(group, reference), data.least_squares
    parts, start = {RAW: raw}, len(full.groups)
    for block, size in block_sizes.items():
        in_block = slice(start, start + size)
        start += size
        contribution = data.coefficients[in_block] @ full.design[in_block]
        group_differences = full.design[in_block] @ raw_weights
        # A part is uncertain twice over: in how far the groups differ in the block, and in what it is worth.
        from_differences = raw_weights * no_controls.residuals_of(contribution)
        from_coefficients = (group_differences @ full.inverse_gram[in_block] @ full.design) * data.residuals
        parts[block] = Estimate(raw_weights @ contribution, influence=from_differences + from_coefficients)
    return parts | {UNEXPLAINED: unexplained}
