"""What the records mean. Every function here goes from values to values."""
