"""The Missingness widget, and the views that only it has."""
