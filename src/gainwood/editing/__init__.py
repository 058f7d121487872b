"""The editor: a tree that people change a step at a time, and the recipe that repeats their steps."""
