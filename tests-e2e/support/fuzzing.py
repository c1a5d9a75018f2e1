"""Settings and strategies for the tests that feed parsers odd input."""

import os

from hypothesis import HealthCheck, settings, strategies as st


def fuzz(examples):
    """Seeded settings. `PM_FUZZ_TIMES=50` tries fifty times as many examples."""
    return settings(
        derandomize=True,
        deadline=None,
        database=None,
        max_examples=examples * int(os.environ.get("PM_FUZZ_TIMES", 1)),
        suppress_health_check=list(HealthCheck),
    )


def json_values(leaves, names):
    """Small JSON values of any shape, made of these leaves and these members' names."""
    return st.recursive(
        st.sampled_from(leaves),
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(names), inner, max_size=3)
        ),
        max_leaves=6,
    )


def splices(*pieces):
    """Functions that replace a short run of some bytes with one of these pieces, or with noise."""

    def splice(at, removed, added):
        def edited(data):
            start = at % (len(data) + 1)
            return data[:start] + added + data[start + removed :]

        return edited

    added = st.sampled_from(pieces) | st.binary(max_size=3)
    return st.builds(splice, st.integers(0, 4000), st.integers(0, 12), added)
