"""The mathematics: arrays in, arrays out. Private; nothing here knows Orange or Qt."""
