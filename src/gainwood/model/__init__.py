"""Fitted models: the tree, its predictions, its wording and its file."""
