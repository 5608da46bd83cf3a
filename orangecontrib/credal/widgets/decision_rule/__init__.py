"""The Decision Rule widget, and the views that only it has."""
