"""Which policy a name means, and which version of it."""

import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from pm_core.refusal import invalid
from pm_digest import sha256

REFERENCE, NOOP = "reference", "noop"


class Source(NamedTuple):
    """A policy's name, and the digest of its module's file if it has one."""

    name: str
    digest: str | None


def check_policy_name(policy: str) -> None:
    is_function = re.fullmatch(r"[\w-]+(\.[\w-]+)*:\w+(\.\w+)*", policy) and ".py:" not in policy
    if not is_function and policy not in (REFERENCE, NOOP):
        problem = "must be reference, noop or module:function."
        raise invalid("policy", problem, "For `play` in agents/mine.py, write agents.mine:play.")


def policy_source(policy: str) -> Source:
    check_policy_name(policy)
    file = None if policy in (REFERENCE, NOOP) else _module_file(policy.partition(":")[0])
    return Source(policy, sha256(file.read_bytes()) if file and file.is_file() else None)


def _module_file(module: str) -> Path | None:
    """`importlib.util.find_spec` would import the module's packages, and so run their code."""
    folders, origin = [str(Path.cwd()), *sys.path], None
    for name in module.split("."):
        found = PathFinder.find_spec(name, folders)
        if found is None:
            return None
        folders, origin = list(found.submodule_search_locations or ()), found.origin
    return Path(origin) if origin else None
