"""The border with Orange's tables: matching columns and targets, recipes, marks and encoding."""
