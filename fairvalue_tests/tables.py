"""Raw tables for tests of plain functions, and for changing one row of a release."""

import gzip
import shutil
from dataclasses import fields

import polars as pl

from fairvalue_assets.features.playing import Matches, describe_players
from fairvalue_assets.population.eligibility import Tables, assess, select_eligible
from fairvalue_assets.population.people import profiles_of
from fairvalue_assets.settings import PopulationSettings
from fairvalue_assets.sources.archive import take_release


def raw_tables(home, source):
    tables = {
        f"raw_{name}": home.objects.table(version)
        for name, version in take_release(home, str(source)).tables.items()
    }
    return tables | {"player_profiles": profiles_of(tables["raw_players"])}


def bundle(kind, tables):
    return kind(**{part.name: tables[part.name] for part in fields(kind)})


def eligibility_at(tables, snapshot, **settings):
    return assess(
        bundle(Tables, tables), snapshot, PopulationSettings(**{"league_rule": "fixtures", **settings})
    )


def population_and_features(tables, snapshot):
    population = select_eligible(eligibility_at(tables, snapshot))
    return population, describe_players(population, bundle(Matches, tables))


def as_if_real(release, folder):
    """A copy of a simulated release, without its mark."""
    return edited_release(
        release, folder, competitions=lambda table: table.filter(pl.col("competition_id") != "SIMULATED")
    )


def edited_release(release, folder, **edits):
    """A copy of the release, with each named table passed, as text, through its edit."""
    shutil.copytree(release, folder)
    for name, edit in edits.items():
        path = folder / f"{name}.csv.gz"
        path.write_bytes(gzip.compress(edit(pl.read_csv(path, infer_schema=False)).write_csv().encode(), 1))
    return folder
