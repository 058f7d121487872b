"""The leaf table: which segments hold the events, and whether they hold on new rows."""
