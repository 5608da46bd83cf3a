"""Pooled Counts: a weighted pool of small count tables. See doc/pooled.md."""
