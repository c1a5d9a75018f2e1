"""The ways in which the suite and its plugins get installed."""

import json
import shutil
import subprocess

import pytest

from support.data import ROOT
from support.distributions import FOLDERS
from support.installs import Shell, installer_settings, make_venv
from support.pages import run_examples


@pytest.fixture
def own_shell(wheels, tmp_path):
    """A virtualenv with pip that a test may change."""

    def make(*requirements):
        venv = make_venv(tmp_path / "venv", wheels, ["pip", *requirements])
        user = Shell(venv, tmp_path / "work", git=True)
        user.env |= installer_settings()
        return user

    return make


@pytest.mark.parametrize("name", FOLDERS)
def test_each_distribution_imports_with_only_what_it_declares(shell, name):
    module = name.replace("-", "_")
    check = f"from {module} import *; import {module}; print({module}.__path__[0])"

    folder = shell(name).run("python", "-c", check).stdout.strip()

    assert not folder.startswith(str(ROOT))
    assert (ROOT / folder / "py.typed").exists()


def test_a_git_url_installs_all_six_without_looking_any_up(own_shell, tmp_path):
    listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listed, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "origin" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "origin" / name)
    user = own_shell()
    for command in (["init"], ["add", "-A"], ["commit", "-m", "Publish"]):
        user.run("git", *command, cwd=tmp_path / "origin")

    url = f"git+{(tmp_path / 'origin').as_uri()}"
    user.run("pip", "install", "--no-compile", "--report", "report.json", url)

    report = json.loads((user.folder / "report.json").read_text(encoding="utf-8"))["install"]
    direct = {each["metadata"]["name"] for each in report if each["is_direct"]}
    assert direct == {"pm-suite", *FOLDERS}
    rows = user.pm("package", "list")["data"]["rows"]
    assert {row["name"]: row["status"] for row in rows} == dict.fromkeys(
        ("case", "episode", "screen"), "ok"
    )


def test_the_plugin_in_the_manual_installs_and_works(own_shell):
    user = own_shell("pm-core")

    run_examples(ROOT / "docs/plugins.md", user)

    assert len((user.folder / "pm-time/pm_time.py").read_text().splitlines()) <= 30
    assert "Log time" in user.run("pm", "--help").stdout
    assert user.pm("time", "log", "login", "--minutes", "5")["data"]["total"] == 30
    assert user.pm("verify")["ok"]


def test_a_wheel_installs_but_never_sends_pip_to_look_for_a_sibling(own_shell, wheels):
    user = own_shell("pm-core")
    project = user.folder / "needy"
    project.mkdir()
    (project / "needy.py").touch()
    (project / "pyproject.toml").write_text(
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        '[project]\nname = "needy"\nversion = "1"\ndependencies = ["PM_Episodes"]\n'
    )

    assert user.pm("package", "install", project, exit=2)["refusal"]["code"] == "dependency_missing"
    installed = user.pm("package", "install", project, wheels["pm-episodes"])

    assert [row["name"] for row in installed["data"]["rows"]] == ["episode"]


def test_messages_are_utf_8_whatever_the_code_page(shell):
    user = shell("memprove")
    user.run("memprove", "begin", "--new-task", "Harden it")
    edit = ("python", "-c", "open('不在', 'w').close()")

    said = user.run("memprove", "run", "--", *edit, env={"PYTHONIOENCODING": "cp1252"}).stderr

    assert "「不在」 changed" in said
