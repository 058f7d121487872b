"""How far a tree can be trusted, and which other trees would do as well."""
