"""Slow, obvious twins of the engine. They recurse, copy rows freely and share no code with it."""
