"""A node's rows, and each column's values on them: presorted, or counted."""
