"""Build one distribution, accept it, and write the SHA-256 of the very files that passed.

Nothing is published. Usage: release.py NAME...
"""

import hashlib
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from support.distributions import FOLDERS, ROOT, declared, siblings
from support.installs import Shell, build_wheels, make_venv
from support.pages import run_examples

PYTHONS = ("3.11", "3.13")
RESOLUTIONS = ("highest", "lowest-direct")


def accept(name, wheels, scratch):
    """Install it alone, import all that it exports, and run its README."""
    outside = [
        str(needed)
        for member in (name, *siblings(name))
        for needed in declared(member)
        if needed.name not in FOLDERS
    ]
    for python, resolution in product(PYTHONS, RESOLUTIONS):
        place = scratch / f"{name}-{python}-{resolution}"
        options = ("--resolution", resolution, *outside)
        venv = make_venv(place / "venv", wheels, [name], *options, python=python)
        user = Shell(venv, place / "work", git=True)
        user.run("python", "-c", f"from {name.replace('-', '_')} import *")
        assert run_examples(FOLDERS[name] / "README.md", user), "the README shows nothing to run"
        print(f"{name}: accepted on Python {python} with the {resolution} dependencies")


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
