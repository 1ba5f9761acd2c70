"""Computing one step again from the built home, with some of its inputs replaced."""

import inspect
from dataclasses import fields

from fairvalue_assets.settings import Group


def rebuild(asset, table, **given):
    """A settings parameter that is not given takes its defaults."""
    step = asset.calculation

    def argument(name, kind=None):
        if name in given:
            return given[name]
        if name == "snapshot":
            return table("release")["last_valuation"].item()
        if name in step.bundles:
            return kind(**{part.name: argument(part.name) for part in fields(kind)})
        return kind() if inspect.isclass(kind) and issubclass(kind, Group) else table(name)

    arguments = {
        name: argument(name, found.annotation)
        for name, found in step.parameters.items()
        if found.kind != found.VAR_KEYWORD
    }
    arguments |= {name: argument(read) for name, read in step.reads.items()}
    return step.contract.conform(asset(**arguments))
