"""FairValue: footballers' market values, estimated and audited."""

from fairvalue_assets import installation  # noqa: F401  (it must see the files before any other is imported)

__version__ = "0.3.0"
