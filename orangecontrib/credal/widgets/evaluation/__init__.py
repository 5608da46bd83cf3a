"""The Credal Test and Score widget, and the views that only it has."""
