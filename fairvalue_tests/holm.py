"""The reference for Holm's adjustment."""

from unittest.mock import patch

from statsmodels.stats.multitest import multipletests


def statsmodels_holm(p_values):
    with patch("gc.collect"):  # which it calls each time, and which takes a second late in a session
        return multipletests(p_values, method="holm")[1]
