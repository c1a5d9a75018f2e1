"""The inner loops of the search: plain integer Python that numba can also compile."""
