"""Wheels built from the checkout, virtualenvs that hold them, and a user's shell in one."""

import json
import os
import subprocess
import sys
from pathlib import Path

from packaging.requirements import Requirement
from uv import find_uv_bin

from support.distributions import FOLDERS, siblings


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *map(str, arguments)], check=True)


def build_wheels(out):
    """Build each distribution's wheel from its sdist."""
    for folder in FOLDERS.values():
        uv("build", "--out-dir", out, folder)
    return {name: next(out.glob(f"{name.replace('-', '_')}-*.whl")) for name in FOLDERS}


def make_venv(folder, wheels, requirements, *options, python=sys.executable):
    """A fresh virtualenv. A requirement on this suite, such as `pm-core[mcp]`, means its wheel."""
    uv("venv", "--python", python, folder)
    wanted = {Requirement(line).name: line for line in requirements}
    for name in wanted.keys() & FOLDERS.keys():
        wanted = {sibling: sibling for sibling in siblings(name)} | wanted
    lines = [
        f"{line} @ {wheels[n].as_uri()}" if n in wheels else line for n, line in wanted.items()
    ]
    if lines:
        uv("pip", "install", "--compile-bytecode", "--python", folder, *options, *lines)
    return folder


class Shell:
    """A user's terminal: one folder, an empty home, and only the virtualenv on PATH."""

    def __init__(self, venv, folder, *, git=False):
        self.bin = Path(venv, "Scripts" if os.name == "nt" else "bin")
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        home = self.folder.with_name(f"{self.folder.name}-home")
        home.mkdir(exist_ok=True)
        self.env = {
            "PATH": os.pathsep.join([str(self.bin), *[os.environ["PATH"]] * git]),
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "PM_AUTHOR": "tester",
        }
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "tester", f"GIT_{role}_EMAIL": "tester@example.org"}

    def start(self, *command, env=None, **options):
        options = {"cwd": self.folder, "encoding": "utf-8"} | options
        return subprocess.Popen(list(map(str, command)), env=self.env | (env or {}), **options)

    def run(self, *command, exit=0, input=None, **options):
        """Run a command, check its exit status (unless `exit` is None), and return it."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.start(*command, **pipes | options) as process:
            try:
                out, err = process.communicate(input, timeout=600)
            finally:
                process.kill()
        assert exit in (None, process.returncode), f"{command}: {process.returncode}\n{out}{err}"
        assert "Traceback" not in (err or ""), err
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def pm(self, *arguments, **options):
        """Run `pm ... --json` and return its envelope."""
        return json.loads(self.run("pm", *arguments, "--json", **options).stdout)


def installer_settings():
    """The caller's index, proxy and certificate settings, for a shell that runs pip."""
    wanted = ("PIP_", "UV_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    settings = {
        name: value for name, value in os.environ.items() if name.upper().startswith(wanted)
    }
    return settings | {"HOME": str(Path.home())}
