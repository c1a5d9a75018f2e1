"""Mutate one distribution's rule modules with mutmut, and show the mutants that its tests miss.

Usage: mutate.py NAME [MODULE...] [--tests FILE...]

MODULE is a path under the import package, and FILE a name in its tests folder; naming a few of
each is much quicker. The work is done on a copy. mutmut leaves decorated functions and
module-level tables alone, and does not see what a test runs in another process.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from support.distributions import FOLDERS, ROOT, package, rules

# mutmut asks pytest for tests by id, which fails for ids made of odd text, so number them instead.
PLAIN_IDS = "def pytest_make_parametrize_id():\n    return 'case'\n"


def configure(name, modules, tests):
    settings = {
        "source_paths": ["src"],
        "only_mutate": [module.relative_to(FOLDERS[name]).as_posix() for module in modules],
        "pytest_add_cli_args_test_selection": [f"tests/{file}" for file in tests] or ["tests"],
        "pytest_add_cli_args": ["--import-mode=importlib", "-p", "no:cov", "-p", "no:xdist"],
        "also_copy": ["conftest.py"],
        "disable_mutation_types": ["string.lower", "string.upper"],
        "timeout_multiplier": 4,
    }
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    return "[tool.mutmut]\n" + "".join(lines)


def show_survivors(copy, survivors):
    """Print the changed lines of each. One process does it, since mutmut is slow to start."""
    script = (
        "import sys\nfrom mutmut.__main__ import show\nfor n in sys.stdin: show.callback(n.strip())"
    )
    shown = subprocess.check_output(
        [sys.executable, "-c", script], input="\n".join(survivors), cwd=copy, text=True
    )
    print(*(line for line in shown.splitlines() if line[:2] in ("# ", "- ", "+ ")), sep="\n")


def main(name, modules, tests):
    modules = [package(name) / module for module in modules] or rules(name)
    with TemporaryDirectory() as copy:
        for folder in ("src", "tests"):
            shutil.copytree(FOLDERS[name] / folder, Path(copy, folder))
        Path(copy, "pyproject.toml").write_text(configure(name, modules, tests))
        Path(copy, "conftest.py").write_text(PLAIN_IDS)
        env = os.environ | {"PYTHONPATH": str(ROOT / "tests-e2e")}
        mutmut = [sys.executable, "-m", "mutmut"]
        options = {"cwd": copy, "env": env, "encoding": "utf-8", "capture_output": True}
        ran = subprocess.run([*mutmut, "run", "--max-children", "1"], **options)
        if ran.returncode:
            sys.exit(ran.stdout[-6000:] + ran.stderr)
        listed = subprocess.run([*mutmut, "results", "--all", "true"], **options).stdout
        fates = dict(line.strip().split(": ") for line in listed.splitlines())
        show_survivors(
            copy, [mutant for mutant in fates if fates[mutant] in ("survived", "no tests")]
        )
    print(f"{name}: {len(fates)} mutants:", dict(Counter(fates.values())))


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("name", choices=FOLDERS)
parser.add_argument("modules", nargs="*")
parser.add_argument("--tests", nargs="+", default=[])
main(**vars(parser.parse_args()))
