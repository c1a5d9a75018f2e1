"""Many episodes on any executor: saving, resuming, and what they add up to."""
