"""How long warm requests take, over HTTP on loopback, against `fairvalue serve` on the home's results.

python -m fairvalue_tests.benchmarks.api
"""

import time

import httpx
import numpy as np

from fairvalue_assets.estimates.served_snapshot import ServedSnapshot
from fairvalue_assets.store.records import Ledger
from fairvalue_tests.studio.server import serving

_WARM_UP = 10


def milliseconds(client, path, model, body):
    start = time.perf_counter()
    client.post(path, params={"model": model}, json=body).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def measure(home, snapshot=None, requests=300):
    """One row per model and kind of request. Both kinds of single prediction include SHAP."""
    features = ServedSnapshot.open(Ledger(home), snapshot).tables.table("player_features")
    players = features.sample(requests + _WARM_UP, seed=0, with_replacement=True)
    profiles = players.drop("player_id").to_dicts()
    kinds = {
        "predict": [("/predict", profile) for profile in profiles],
        "what_if": [(f"/players/{id_}/what-if", {"goals_per90": 0.3}) for id_ in players["player_id"]],
    }
    rows = []
    with serving(home, snapshot) as address, httpx.Client(base_url=address, trust_env=False) as client:
        for model in client.get("/about").json()["models"]:
            for kind, calls in kinds.items():
                taken = [milliseconds(client, path, model, body) for path, body in calls][_WARM_UP:]
                median, p95 = np.percentile(taken, [50, 95]).tolist()
                rows.append({"model": model, "request": kind, "median_ms": median, "p95_ms": p95})
    return rows
