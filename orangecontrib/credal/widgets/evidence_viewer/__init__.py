"""The Evidence Viewer widget, and the views that only it has."""
