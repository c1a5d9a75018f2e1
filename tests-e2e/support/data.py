"""Where test inputs are."""

import os
from pathlib import Path

import pytest

from support.distributions import ROOT

CORPUS = ROOT / "corpus"


def public_data(name):
    """A file or folder of the public data sets, which are not part of the repository."""
    if not (folder := os.environ.get("PM_TEST_DATA")):
        pytest.skip("PM_TEST_DATA does not name the public data sets", allow_module_level=True)
    return Path(folder, name)
