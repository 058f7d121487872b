"""Compiled passes over rows (the modules named _*.py), and the Python that steers them."""
