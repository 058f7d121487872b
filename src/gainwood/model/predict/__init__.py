"""How a model answers: new rows are read, routed down its trees, and voted on."""
