"""Computing one step again from the built home, with some of its inputs replaced."""

import inspect
from types import SimpleNamespace

from fairvalue_assets.orchestration.decorators import settings_table
from fairvalue_assets.settings import Group


def rebuild(asset, table, **given):
    """Inputs are given by their assets' names. Settings that are not given take their defaults."""
    signature = asset.calculation.signature
    for parameter, kind in signature.annotations.items():
        if inspect.isclass(kind) and issubclass(kind, Group):
            name = signature.reads[parameter]
            given[name] = settings_table(given.get(name, kind()).model_dump())
    run = SimpleNamespace(snapshot=given.get("snapshot") or table("release")["last_valuation"].item())
    arguments = signature.arguments(
        dict.fromkeys(signature.assets), run, lambda name: given[name] if name in given else table(name)
    )
    return asset.calculation.contract.conform(asset(**arguments))
