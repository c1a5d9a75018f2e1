"""`pm package install`, into an environment of its own and from wheels that need no index."""

import os
import site
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest
import uv


def wheel(name, *requirements):
    path, info = Path(f"{name}-1.0-py3-none-any.whl"), f"{name}-1.0.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requirements)
    files = {
        f"{name}.py": "from pm_core.plugins import Plugin\nplugin = Plugin('A test.')",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[pm.plugins]\n{name} = {name}:plugin\n",
        f"{info}/RECORD": "",
    }
    with ZipFile(path, "w") as archive:
        for member, text in files.items():
            archive.writestr(member, text)
    return path


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """Installs go to a new environment that can import this one, and never use the network."""
    folder = tmp_path / "environment"
    venv.create(folder, symlinks=os.name == "posix")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    shared = "".join(f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
    Path(paths["purelib"], "shared.pth").write_text(shared)
    monkeypatch.setattr(sys, "executable", str(Path(paths["scripts"], Path(sys.executable).name)))
    monkeypatch.setenv("PATH", os.path.dirname(uv.find_uv_bin()))
    for name in ("UV_OFFLINE", "PIP_NO_INDEX"):
        monkeypatch.setenv(name, "1")


def test_an_installed_plugin_is_listed_at_once(cli, environment):
    installed = cli("package", "install", wheel("sample", "pm-screen>=99; extra == 'more'"))
    assert {row["name"]: row["status"] for row in installed["data"]["rows"]}["sample"] == "ok"


def test_no_index_is_asked_for_a_part_of_the_suite(cli, environment):
    refusal = cli("package", "install", wheel("sample", "PM_Core>=99"), exit=2)["refusal"]
    assert (refusal["code"], "pm-core" in refusal["remedy"]) == ("dependency_missing", True)


def test_what_cannot_be_installed_says_why(cli, environment, monkeypatch):
    def code(path, exit):
        return cli("package", "install", path, exit=exit)["refusal"]["code"]

    assert code("pm-screen", 2) == "invalid_input"
    wheel("sample").write_bytes(b"not a wheel")
    assert code("sample-1.0-py3-none-any.whl", 5) == "install_failed"
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pip", None)
    assert code(wheel("sample"), 5) == "installer_missing"
