"""Writes the manual's generated pages: `make docs`. A test fails when they have drifted from the code."""

from pathlib import Path

import dagster as dg

from fairvalue_assets.definitions import CALCULATIONS, STAGES
from fairvalue_assets.lineage.lookup import format_value
from fairvalue_assets.settings import Settings
from fairvalue_tests.graph import GRAPH, in_group

ROOT = Path(__file__).parents[1]
GENERATED = "Generated from the code by `make docs`."


def _place(asset):
    """By stage, then as written, whichever stage this process imported first."""
    stages, module = [stage.__name__ for stage in STAGES], CALCULATIONS[asset].code.module
    return stages.index(module) if module in stages else -1, list(CALCULATIONS).index(asset)


def data_dictionary():
    groups = [stage.__name__.split(".")[-2] for stage in STAGES] + ["settings"]
    lines = ["# Data dictionary", "", f"Every asset and its columns. {GENERATED}"]
    described = {}
    for group in groups:
        lines += ["", f"## {group.title()}"]
        for name in sorted(in_group(group), key=_place):
            node, contract = GRAPH.get(dg.AssetKey(name)), CALCULATIONS[name].contract
            scope = "Kept for each snapshot." if node.is_partitioned else "The same for every snapshot."
            lines += ["", f"### {name}", "", f"{' '.join(node.description.split())} {scope}"]
            if contract in described:
                lines += [f"Columns as in [{described[contract]}](#{described[contract]})."]
            elif contract:
                described[contract] = name
                lines += ["", f"Key: {', '.join(contract.key()) or 'the whole row'}."]
                lines += ["", "| Column | Type | Meaning |", "|---|---|---|"]
                lines += [
                    "| `{column}` | {type} | {description} |".format(**row) for row in contract.dictionary()
                ]
    return lines


def settings():
    return [
        "# Settings",
        "",
        "From weakest to strongest: the defaults below, `settings.toml` in the home, `--settings FILE`, and",
        "`--set KEY=VALUE` or the Launchpad. The home's file holds for every run, the UI's and the",
        "schedule's too; the others last for the run that was given them. After `--set`, lists take commas.",
        f"`data/settings.example.toml` is a file to copy. {GENERATED}",
        "",
        "| Setting | Default | Meaning |",
        "|---|---|---|",
        *(
            f"| `{name}` | `{format_value(field.default)}` | {field.description} |"
            for name, field in Settings.model_fields.items()
        ),
    ]


PAGES = {ROOT / "docs" / "data-dictionary.md": data_dictionary, ROOT / "docs" / "settings.md": settings}

if __name__ == "__main__":
    for path, lines in PAGES.items():
        path.write_text("\n".join(lines()) + "\n", encoding="utf-8")
