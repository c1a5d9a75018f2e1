"""The inner loops of the search: plain integer Python that numba can also compile.

Compiled, a buffer is a bare address: it has no length, and no index counts from its end.
"""
