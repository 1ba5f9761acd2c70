"""The definitions as the UI loads them: its Launchpad opens with the home's settings filled in."""

import dagster as dg

from fairvalue_assets import definitions
from fairvalue_assets.runs.resources import settings_resource
from fairvalue_assets.store.home import Home

defs: dg.Definitions = definitions.with_settings(settings_resource(Home.open().settings().model_dump()))
