import pytest
from fastapi.testclient import TestClient

from fairvalue_assets.studio.app import create_app
from fairvalue_tests.estimates.conftest import climber, ids, served  # noqa: F401


@pytest.fixture(scope="session")
def client(served):  # noqa: F811
    with TestClient(create_app(served), base_url="http://127.0.0.1") as client:
        yield client
