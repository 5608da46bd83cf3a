"""Lists of rows for people to work through, and reading them back with their outcomes."""
