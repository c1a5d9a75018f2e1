"""Every example in the manual runs against the installed wheels."""

import re

import pytest

from support.data import CORPUS, ROOT
from support.distributions import FOLDERS
from support.pages import examples, run_examples

SUITE = tuple(name if name == "pm-digest" else f"{name}[all]" for name in FOLDERS)
PAGES = [
    *sorted(ROOT.glob("docs/*.md")),
    *(folder / "README.md" for folder in (ROOT, *FOLDERS.values())),
]
INSTALLS_A_PLUGIN = ROOT / "docs/plugins.md"  # test_installing.py gives it a virtualenv of its own


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page) and page != INSTALLS_A_PLUGIN],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_the_examples_run(shell, page):
    run_examples(page, shell(*SUITE, "pytest", git=True))


def test_the_tour_runs_without_extras_or_git(shell):
    printed = shell(*FOLDERS).run("python", CORPUS / "tour.py").stdout
    assert "included: 1" in printed
    assert printed.index("#1 verified") < printed.index("#1 fact stale")


def test_the_command_reference_is_current(shell):
    generated = shell(*SUITE).run("python", ROOT / "tests-e2e/reference.py").stdout
    written = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert generated == written, "run `nox -s reference`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_files_that_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
