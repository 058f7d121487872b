"""How much each column contributes to each answer."""
