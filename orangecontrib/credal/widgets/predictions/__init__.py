"""The Credal Predictions widget, and the views that only it has."""
