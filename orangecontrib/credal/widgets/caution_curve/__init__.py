"""The Caution Curve widget, and the views that only it has."""
