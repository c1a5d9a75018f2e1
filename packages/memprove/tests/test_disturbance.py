"""Whatever changes while the tests run gives no fact, even if it is put back."""

import venv

import pytest

from memprove import Problem
from memprove.evidence import folders

SETUP = """
mkdir -p src/deep ../other; echo 1 > src/deep/a.txt; echo 1 > removed.txt
git init -qb main; git add -A; git commit -qm first
git switch -qc more; touch conftest.py; git add -A; git commit -qm more; git switch -q main
"""
SWAP = "mv {0} {1}; mkdir {0}; rmdir {0}; mv {1} {0}"

DISTURBING = {
    "file edited": ("cp -p header.py ../old; : > header.py; cp -p ../old header.py", "header.py"),
    "file swapped": ("mv header.py ../old; mv ../old header.py", "header.py"),
    "file edited through a link": ("ln header.py ../link; : >> ../link; rm ../link", "header.py"),
    "folder swapped": (SWAP.format("src", "../away"), "src/"),
    "inner folder swapped": (SWAP.format("src/deep", "src/away"), "src/deep/"),
    "workspace swapped": (SWAP.format('"$PWD"', '"$PWD-away"'), "./"),
    "its parent swapped": (SWAP.format('"${PWD%/*}"', '"${PWD%/*}-away"'), "./"),
    "branch with one more file": ("git switch -q more; git switch -q main", "conftest.py"),
}
HARMLESS = {
    "caches": "mkdir src/__pycache__ .pytest_cache; touch src/__pycache__/a.pyc .coverage",
    "scratch files": "touch src/t src/deep/t t; rm src/t src/deep/t t",
    "scratch folders": "mkdir src/t; touch src/t/x; mv src/t src/deep/u; rm -r src/deep/u",
    "commit": "git commit -q --allow-empty -m during",
    "new branch": "git switch -qc other",
}


@pytest.fixture
def during(make_project):
    project = make_project(SETUP)
    project.begin(new_task="Task")
    return lambda script: (project, project.run("sh", "-ec", script, test_cases=1))


@pytest.fixture
def without_inotify(monkeypatch):
    monkeypatch.setattr(folders._Moves, "watch", lambda *_: False)


@pytest.mark.parametrize("change", DISTURBING)
def test_a_change_that_is_undone_is_named_and_gives_no_fact(during, change):
    script, name = DISTURBING[change]

    project, recorded = during(script)

    assert (recorded.status, recorded.touched) == ("DISTURBED", [name])
    with pytest.raises(Problem, match=f"evidence_stale.*「{name}」"):
        project.fact()


@pytest.mark.parametrize("change", HARMLESS)
def test_what_ordinary_runs_do_disturbs_nothing(during, change):
    assert during(HARMLESS[change])[1].status == "PASS"


def test_a_swap_is_not_hidden_by_a_cache_made_after_it(during):
    script = f"{DISTURBING['folder swapped'][0]}; {HARMLESS['caches']}"
    assert during(script)[1].touched == ["src/"]


def test_without_inotify_the_times_tell_a_swap_from_caches_and_scratch(during, without_inotify):
    assert during("; ".join(HARMLESS.values()))[1].status == "PASS"
    assert during(DISTURBING["folder swapped"][0])[1].touched == ["src/"]
    assert during("rm -r src")[1].touched == ["src/deep/a.txt"]


def test_a_stash_that_brings_back_a_deleted_file_is_noticed_and_a_commit_is_not(during):
    during("rm removed.txt")

    assert during("git commit -q --allow-empty -m during")[1].status == "PASS"
    assert during("git stash -q; git stash pop -q")[1].touched == ["removed.txt"]


@pytest.mark.parametrize(("own", "status"), [(False, "DISTURBED"), (True, "PASS")])
def test_an_upgrade_that_is_undone_disturbs_but_rebuilding_the_project_does_not(
    project, tmp_path, own, status
):
    venv.create(tmp_path / "env", symlinks=True)
    [site] = (tmp_path / "env").glob("lib/*/site-packages")
    project.sh(f"cd {site}; mkdir a-1.dist-info; touch -d 2001-01-01 a-1.dist-info/RECORD")
    if own:
        (site / "a-1.dist-info/direct_url.json").touch()
    reinstall = f"open('{site}/a-1.dist-info/RECORD', 'w').close()"

    recorded = project.run(str(tmp_path / "env/bin/python"), "-c", reinstall, test_cases=1)

    assert recorded.status == status
