"""FairValue: footballers' market values, estimated and audited."""

__version__ = "0.2.0"
