"""The definitions as the UI loads them: its Launchpad opens with the home's settings filled in."""

import os

import dagster as dg

from fairvalue_assets import definitions
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.runs.resources import settings_resource
from fairvalue_assets.process import tune_the_process

tune_the_process()  # each run from the UI imports this module

# `fairvalue ui` starts Dagster in another folder. Paths typed into the UI are relative to the user's.
if working_folder := os.environ.get("FAIRVALUE_WORKING_FOLDER"):
    os.chdir(working_folder)

defs: dg.Definitions = definitions.with_settings(settings_resource(Home.open().settings().model_dump()))
