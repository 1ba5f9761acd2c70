"""Asking the served models: look-up, what-ifs and typed profiles."""
