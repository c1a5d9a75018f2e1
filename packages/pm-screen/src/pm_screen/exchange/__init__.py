"""Records and votes on their way into a screening, and out of it."""
