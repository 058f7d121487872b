"""Pictures and the report. They read a Model, and never ask which learner made it."""
