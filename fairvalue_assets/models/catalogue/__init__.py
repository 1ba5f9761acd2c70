"""The models, each in a file of its own name."""
