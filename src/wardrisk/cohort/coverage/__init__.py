"""When each table, and the testing for an outcome, was live on each unit. Training, scoring and reports share it."""
