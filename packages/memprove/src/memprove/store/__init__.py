"""Tasks in the ledger.

A Task is one item. Each of its events starts with one record, and a run's event also holds the
buckets of its tree that the Task lacked. Captured output is a second item, which is never shared.
"""
