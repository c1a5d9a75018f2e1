"""A screening in the ledger: reading it, indexing it, and the writes that begin and continue it."""
