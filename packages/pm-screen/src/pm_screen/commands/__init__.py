"""The commands that do more than call an operation, such as reading or writing a file."""
