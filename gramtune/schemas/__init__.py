"""The shapes of what goes in and comes out: the task file, records and tables."""
