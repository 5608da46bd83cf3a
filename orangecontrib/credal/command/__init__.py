"""The command line, for jobs that run with nobody at a screen."""
