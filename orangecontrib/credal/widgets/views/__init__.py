"""The tables, plots and scenes that the widgets show."""
