"""The algorithms that the `algorithms` setting compares, each in a file of its own name."""
