"""What joins plain functions to Dagster: the decorators and the IO manager. It knows nothing of football."""
