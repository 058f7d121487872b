"""The working behind a tree, the reasons for a row, and honest figures."""
