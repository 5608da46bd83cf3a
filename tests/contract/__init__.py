"""What every learner promises, whatever the table."""
