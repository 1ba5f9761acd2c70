"""Warm requests to `fairvalue serve`, over HTTP on loopback, beside 0.2.0. Every prediction includes SHAP."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

from fairvalue_assets.notebook import load
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.serving.server import server_process

_WARM_UP, _CLIENTS, _BATCH = 20, 20, 10_000
_TYPED = ("age", "position", "league", "minutes", "goals_per90", "assists_per90")


def against_the_release(home, released, requests=400):
    """Both are asked about the players whom both have."""
    theirs = Ledger(Home.open(released.home))
    both = load("player_features", home=home).join(
        theirs.table(theirs.latest("population")), on="player_id", how="semi"
    )
    now = dict(measure(home, both, requests))
    with released.in_use():
        then = dict(measure(released.home, both, requests))
    for (work, figure), value in now.items():
        ratio = value / then[work, figure] if figure == "a second" else then[work, figure] / value
        yield {
            "work": work,
            "figure": figure,
            "now": value,
            "0.2.0": then[work, figure],
            "times_better": ratio,
        }


def measure(home, features, requests):
    """Pairs of a figure's name and its value. A request that is refused is an error."""
    ordinary = features.filter(features["minutes"] > 1500, features["age"] < 35)
    players = ordinary.sample(_BATCH, seed=0, with_replacement=True)
    ids, typed = players["player_id"][:requests], players.select(_TYPED).to_dicts()
    singles = {
        "Known player, enriched": [(f"/players/{id_}/what-if?model=enriched", {}) for id_ in ids],
        "What-if, enriched": [(f"/players/{id_}/what-if?model=enriched", {"age": 35}) for id_ in ids],
        "Typed profile, enriched": [("/predict?model=enriched", one) for one in typed[:requests]],
        "Typed profile, Model A": [("/predict?model=context", one) for one in typed[:requests]],
    }
    batches = {"whole": players.drop("player_id").to_dicts(), "partial": typed}
    with server_process(Home.open(home)) as (address, pid):
        for work, calls in singles.items():
            yield (work, "95th percentile, ms"), 1000 * np.percentile(_post(address, calls)[_WARM_UP:], 95)
            yield (work, "a second"), len(calls) / _together(address, calls, _CLIENTS)
        for kind, profiles in batches.items():
            for model, path in {"default": "/batch", "enriched": "/batch?model=enriched"}.items():
                seconds = min(_post(address, [(path, profiles)] * 2))
                yield (f"{_BATCH:,} {kind} profiles, {model} model", "seconds"), seconds
        for clients in (1, 4, 12):
            _together(address, [("/batch", batches["whole"])] * clients, clients)
            kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
            yield (f"The server, after {clients} such at once", "peak GB"), int(kilobytes) / 1e6


def _post(address, calls):
    """The seconds of each. The standard library's client leaves most of the processor to the server."""
    taken = []
    with closing(HTTPConnection(address.removeprefix("http://"))) as connection:
        for path, body in calls:
            sent, start = json.dumps(body).encode(), time.perf_counter()
            connection.request("POST", path, sent, {"Content-Type": "application/json"})
            answer = connection.getresponse()
            text = answer.read()
            taken.append(time.perf_counter() - start)
            if answer.status != 200:
                raise RuntimeError(f"{path}: {text}")
    return taken


def _together(address, calls, clients):
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda first: _post(address, calls[first::clients]), range(clients)))
    return time.perf_counter() - start
