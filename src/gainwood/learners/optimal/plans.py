"""What the search's plan may hold for a node, instead of a view."""

LEAF = -1
SOME_STUMP = -2
