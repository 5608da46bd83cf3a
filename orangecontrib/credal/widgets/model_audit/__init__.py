"""The Model Audit widget, and the views that only it has."""
