"""Files for people and programs that have no Orange."""
