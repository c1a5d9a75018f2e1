"""Lint, types, each distribution's tests, the end-to-end tests, and (on request) benchmarks."""

import signal
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv"
nox.options.error_on_external_run = True

# A shell's background job ignores Ctrl-C and passes that on, but tests send it to real processes.
signal.signal(signal.SIGINT, signal.default_int_handler)

PROJECT = nox.project.load_toml("pyproject.toml")
FOLDERS = {"pm-digest": "shared"} | {
    path.parent.name: path.parent.as_posix()
    for path in sorted(Path("packages").glob("*/pyproject.toml"))
}


def install(session: nox.Session, *groups: str, workspace: bool = True) -> None:
    """Install dependency groups and, from this tree alone, every distribution with its extras."""
    members = [
        f"--editable={folder}" + ("" if folder == "shared" else "[all]")
        for folder in FOLDERS.values()
    ]
    tools = nox.project.dependency_groups(PROJECT, *groups)
    session.install(*tools, *(members if workspace else ()))


@nox.session
def lint(session: nox.Session) -> None:
    install(session, "lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports")


@nox.session
def types(session: nox.Session) -> None:
    install(session, "types")
    for platform in ("linux", "win32"):
        session.run("mypy", "--platform", platform, *(f"{each}/src" for each in FOLDERS.values()))


@nox.session
@nox.parametrize("name", [nox.param(name, id=name) for name in FOLDERS])
def tests(session: nox.Session, name: str) -> None:
    install(session, "test")
    session.run("python", "tests-e2e/covered.py", name, "-n", "auto", *session.posargs)


@nox.session(name="tests-e2e")
def tests_e2e(session: nox.Session) -> None:
    """Build every wheel, install each alone outside the checkout, and use it."""
    install(session, "test")
    # In the order of their names, the long file of faults starts early rather than last.
    by_file = ("-n", "auto", "--dist", "loadfile", "--no-loadscope-reorder")
    session.run("pytest", *by_file, "tests-e2e", *session.posargs)


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Time the built wheels. Name benchmarks after `--` to run only those."""
    install(session, "test")
    session.chdir("tests-e2e")
    session.run("python", "-m", "bench", *session.posargs)


@nox.session(default=False)
def mutate(session: nox.Session) -> None:
    """Mutate the rule modules of the distribution named after `--`, and show the survivors."""
    install(session, "test", "mutate")
    session.run("python", "tests-e2e/mutate.py", *session.posargs)


@nox.session(default=False)
def reference(session: nox.Session) -> None:
    """Write docs/commands.md from the commands themselves."""
    install(session)
    with Path("docs/commands.md").open("w", encoding="utf-8") as page:
        session.run("python", "-X", "utf8", "tests-e2e/reference.py", stdout=page, stderr=None)


@nox.session(default=False)
def release(session: nox.Session) -> None:
    """Build and accept the distributions named after `--` (or all) into dist/. Nothing is sent."""
    install(session, "test", "release", workspace=False)
    session.run("python", "tests-e2e/release.py", *session.posargs)
