"""Decision rules around any classifier. Saved files name `deciding.model`."""
