"""The six distributions of this checkout, and what each declares."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
FOLDERS = {"pm-digest": ROOT / "shared"} | {
    path.parent.name: path.parent for path in sorted(ROOT.glob("packages/*/pyproject.toml"))
}


def manifest(name):
    return tomllib.loads((FOLDERS[name] / "pyproject.toml").read_text(encoding="utf-8"))


def package(name):
    """The folder of its import package."""
    return FOLDERS[name] / "src" / name.replace("-", "_")


def rules(name):
    """Its rule modules: the pure functions that decide results."""
    listed = manifest(name).get("tool", {}).get("pm-suite", {}).get("rules", [])
    return [package(name) / module for module in listed]


def declared(name, extra=None):
    """What it requires, and what this extra adds."""
    project = manifest(name)["project"]
    added = project.get("optional-dependencies", {}).get(extra, [])
    return list(map(Requirement, project["dependencies"] + added))


def siblings(name):
    """The distributions of this suite that it declares, directly or not."""
    direct = {needed.name for needed in declared(name)} & FOLDERS.keys()
    return direct.union(*map(siblings, direct))
