"""Build one distribution, accept it, and write the SHA-256 of the very files that passed.

Nothing is published. Usage: release.py NAME...
"""

import hashlib
import shutil
import subprocess
import sys
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from support.distributions import FOLDERS, ROOT, declared, package, siblings
from support.installs import Shell, build_wheels, make_venv
from support.pages import run_examples
from support.stories import STORIES, TINY, play, tell

PYTHONS = ("3.11", "3.13")
RESOLUTIONS = ("highest", "lowest-direct")


def install(name, wheels, place, python, resolution, extra=None):
    """A user with this distribution alone. Naming its dependencies makes them direct ones."""
    needed = declared(name, extra) + [
        each for member in siblings(name) for each in declared(member)
    ]
    outside = [str(each) for each in needed if each.name not in FOLDERS]
    options = ("--only-binary", ":all:", "--resolution", resolution, *outside)
    venv = make_venv(place / "venv", wheels, [name], *options, python=python)
    return Shell(venv, place / "work", git=True)


def accept(name, wheels, scratch):
    """Run its README without extras; then with them, run each of its commands."""
    for python, resolution in product(PYTHONS, RESOLUTIONS):
        place = scratch / f"{name}-{python}-{resolution}"
        user = install(name, wheels, place / "bare", python, resolution)
        user.run("python", "-c", f"from {package(name).name} import *")
        assert run_examples(FOLDERS[name] / "README.md", user), "the README shows nothing to run"

        user = install(name, wheels, place / "all", python, resolution, "all")
        if story := STORIES.get(name):
            tell(story(user.folder, TINY, "a"), partial(play, user))
        print(f"{name}: accepted on Python {python} with the {resolution} dependencies", flush=True)


def release(name, wheels, scratch):
    files = sorted(wheels[name].parent.glob(f"{name.replace('-', '_')}-*"))
    subprocess.run([sys.executable, "-m", "twine", "check", "--strict", *files], check=True)
    accept(name, wheels, scratch)
    out = ROOT / "dist" / name
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    copies = [Path(shutil.copy(file, out)) for file in files]
    sums = "".join(f"{hashlib.sha256(c.read_bytes()).hexdigest()}  {c.name}\n" for c in copies)
    (out / "SHA256SUMS").write_text(sums)
    print(sums, end="")


with TemporaryDirectory() as folder:
    built = build_wheels(Path(folder, "wheels"))
    for chosen in sys.argv[1:] or FOLDERS:
        release(chosen, built, Path(folder))
