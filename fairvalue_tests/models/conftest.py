import pytest

from fairvalue_assets.models.registry import MODELS


@pytest.fixture(scope="session")
def rows(table):
    """Each model's rows in the built home."""
    return {name: model.rows(table(f"training_rows_{name}")) for name, model in MODELS.items()}
