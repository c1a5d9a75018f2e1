"""The built-in world: a tracker in memory, from which withheld values are kept out."""
