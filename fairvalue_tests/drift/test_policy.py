import polars as pl
import pytest

from fairvalue_assets.drift.policy import decide, decide_as_published
from fairvalue_assets.models.registry import MODELS, served_by_default
from fairvalue_assets.settings import DriftSettings


def decided(psi=0.0, noise=0.02, decay=0.0, of="context", built=MODELS, monitored=True, **settings):
    """Our row, and the published decision. A decay's noise is four points."""
    shifts = pl.DataFrame({"feature": "age", "monitored": monitored, "psi": psi, "beyond_noise": psi > noise})
    decays = pl.DataFrame([{"model": model, "decay": decay if model == of else 0.0} for model in MODELS])
    decays = decays.with_columns(decay_low=pl.col("decay") - 0.04)
    ours = decide(shifts, decays, served_by_default(built), DriftSettings(**settings))
    return ours, decide_as_published(shifts, decays)


@pytest.mark.parametrize(
    ("case", "decision", "published", "words"),
    [
        ({"psi": 0.10, "decay": 0.15}, "NO ACTION", "NO ACTION", "No monitored PSI"),
        ({"psi": 0.11}, "WARN", "WARN", "age is 0.110"),
        ({"psi": 0.25}, "WARN", "WARN", "over 0.1"),
        ({"psi": 0.26}, "RETRAIN", "RETRAIN", "over 0.25"),
        ({"decay": 0.16}, "WARN", "RETRAIN", "within its noise"),
        ({"decay": 0.20}, "RETRAIN", "RETRAIN", "Model A's error rose 20.0%"),
        ({"decay": 0.20, "of": "enriched"}, "RETRAIN", "NO ACTION", "Enriched's error rose"),
        ({"decay": 0.50, "of": "performance"}, "NO ACTION", "NO ACTION", "did not rise"),
        ({"decay": 0.50, "of": "performance", "built": ["performance"]}, "RETRAIN", "NO ACTION", "Model B"),
        ({"decay": 0.50, "built": ["enriched"]}, "NO ACTION", "RETRAIN", "Enriched"),
        ({"decay": None, "of": "enriched"}, "NO ACTION", "NO ACTION", "Enriched's decay could not"),
        ({"psi": 0.26, "noise": 0.3}, "NO ACTION", "RETRAIN", "its noise"),
        ({"psi": 3.0, "monitored": False}, "NO ACTION", "NO ACTION", "No monitored PSI"),
        ({"psi": 0.06, "psi_warn": 0.05}, "WARN", "NO ACTION", "over 0.05"),
    ],
)
def test_the_policy_beside_the_published_one(case, decision, published, words):
    ours, theirs = decided(**case)
    assert (ours["decision"], theirs) == (decision, published)
    assert words in ours["reason"]
