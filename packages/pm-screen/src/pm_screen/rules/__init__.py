"""What follows from those values. Nothing here reads a ledger, a file or a clock."""
