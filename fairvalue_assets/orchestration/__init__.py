"""The home, versions, the decorators and the IO manager. It knows nothing of football.

`runs/` launches the stages, so it alone may import them.
"""
