"""The Export Model widget, and the views that only it has."""
