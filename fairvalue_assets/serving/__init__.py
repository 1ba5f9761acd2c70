"""Asking the served models: look-up, what-ifs and typed profiles; and the HTTP API and the studio."""
