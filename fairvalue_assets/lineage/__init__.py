"""Which results belong together, what is stale, what changed, and why."""
