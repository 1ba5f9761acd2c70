"""The guard on the asset graph: no path leads from a demographic column to a feature or a model."""

from collections.abc import Iterable, Mapping

import dagster as dg

from fairvalue_assets.contract import Table
from fairvalue_assets.errors import UserError
from fairvalue_assets.features.guard import FeatureTable, demographic_columns
from fairvalue_assets.sources.tags import BLIND, DOOR

Contracts = Mapping[str, type[Table] | None]  # by asset
_BLIND_GROUPS = ("features", "models")


def refuse_demographic_paths(specs: Iterable[dg.AssetSpec], contracts: Contracts) -> None:
    """Raise if a feature or model descends from a table with a demographic column.

    The one exception is a raw table that is read by an asset tagged DOOR, which passes no such column on.
    """
    by_name = {spec.key.path[-1]: spec for spec in specs}
    sources = {name for name, spec in by_name.items() if spec.group_name == "sources"}
    # The way from each asset to its nearest feature or model. Breadth first, so a message names the shortest.
    paths = {name: [name] for name in sorted(by_name) if _must_be_blind(by_name[name], contracts.get(name))}
    doors = {name for name, spec in by_name.items() if _is_tagged(spec, DOOR) and name not in paths}
    waiting = list(paths)
    while waiting:
        child = waiting.pop(0)
        for parent in sorted(dep.asset_key.path[-1] for dep in by_name[child].deps):
            path = [parent, *paths[child]]
            contract = contracts.get(parent)
            columns = demographic_columns(contract) if contract else []
            is_exempt = child in doors and parent in sources
            if columns and not is_exempt:
                raise UserError(
                    f"{parent} holds demographic columns ({', '.join(columns)}), and would reach a feature "
                    f"or a model: {' -> '.join(path)}.",
                    f"Take {parent} out of the inputs of {child}. Models are blind to who a player is and "
                    "where he is from; player_profiles holds what they may know of him.",
                )
            if parent in by_name and parent not in paths:
                paths[parent] = path
                waiting.append(parent)


def _must_be_blind(spec: dg.AssetSpec, contract: type[Table] | None) -> bool:
    holds_features = contract is not None and issubclass(contract, FeatureTable)
    return holds_features or spec.group_name in _BLIND_GROUPS or _is_tagged(spec, BLIND)


def _is_tagged(spec: dg.AssetSpec, tag: Mapping[str, str]) -> bool:
    return tag.items() <= spec.tags.items()
