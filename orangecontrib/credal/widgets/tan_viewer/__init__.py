"""The TAN Viewer widget, and the views that only it has."""
