"""Where steps run: in the run's own process, or on Celery workers if a broker is named."""

import os

import dagster as dg

from fairvalue_assets.errors import UserError


def on_cluster() -> bool:
    return bool(os.environ.get("FAIRVALUE_BROKER"))


def executor() -> dg.ExecutorDefinition:
    if not on_cluster():
        # A process for each step would spend longer importing than working. Steps use threads inside.
        return dg.in_process_executor
    try:
        from dagster_celery import celery_executor
    except ImportError:
        raise UserError(
            "FAIRVALUE_BROKER is set, but FairValue's `cluster` extra is not installed."
        ) from None
    broker = {"env": "FAIRVALUE_BROKER"}  # by name, so that its password stays out of the run's record
    return celery_executor.configured({"broker": broker, "backend": broker})
