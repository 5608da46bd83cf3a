"""The Credal Scorecard: a weighted pool of small count tables. See doc/scorecard.md."""
