"""The Credal Additive Model widget, and the views that only it has."""
