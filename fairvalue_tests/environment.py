"""The environment of the tests and of their processes. Libraries read it on import, so it comes first."""

import os

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
# On small tables, handing work to threads takes longer than the work.
os.environ["POLARS_MAX_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command compiles the package again
