"""The options that commands share, and the rows and learners that they ask for."""
