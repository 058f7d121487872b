"""How a model reads: its conditions, numbers, node summaries, listings and aligned tables."""
