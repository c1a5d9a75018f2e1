"""No false `verified` and no false `stale`, for each way in which a repository can change."""

import os
import time

import pytest

from memprove import Problem
from memprove.evidence import probe

SETUP = """
umask 022
git init -qb main
printf 'a\\n' > data.sql; printf '* text=auto\\n' > .gitattributes; echo '*.log' > .gitignore
ln -s header.py link; mkdir .hypothesis; echo kept > .hypothesis/tracked
touch $(printf %032d 1).pmb
git init -qb main ../lib; (cd ../lib; echo 1 > lib.txt; git add -A; git commit -qm lib)
git -c protocol.file.allow=always submodule add -q ../lib lib
git add -A; git commit -qm first; git commit -q --allow-empty -m second
echo draft > untracked.txt; echo '# uncommitted' >> header.py
"""
SAME_SIZE = "cp -p data.sql ../old; echo b > data.sql; touch -r ../old data.sql"
COMMIT = "git add -A; git commit -qm tested"

VERIFIED = {
    "nothing": "true",
    "git add": "git add -A",
    "commit what was tested": COMMIT,
    "empty commit": "git commit -q --allow-empty -m empty",
    "amend": f"{COMMIT}; git commit -q --amend -m reworded",
    "rebase to the same tree": f"{COMMIT}; git rebase -q --onto HEAD~2 HEAD~1",
    "new branch": "git switch -qc other",
    "detached HEAD": "git switch -q --detach",
    "soft reset": "git reset -q --soft HEAD~1",
    "stash and pop": "git stash -qu; git stash pop -q",
    "git rm --cached": "git rm -q --cached data.sql",
    "touch": "touch header.py",
    "edit undone": "echo b > data.sql; echo a > data.sql",
    "mode change undone": "chmod +x data.sql; chmod -x data.sql",
    "group write undone": "chmod g+w data.sql; chmod g-w data.sql",
    "caches swept in under another umask": f"umask 002; touch .coverage; {COMMIT}",
    "rename undone": "mv data.sql x; mv x data.sql",
    "ignored file": "echo x > debug.log",
    "empty folder": "mkdir empty",
    "untracked caches": "mkdir __pycache__; touch __pycache__/a.pyc .coverage .hypothesis/new",
    "caches swept into a commit": f"mkdir __pycache__; touch __pycache__/a.pyc .coverage; {COMMIT}",
    "tagged cache folder": "mkdir target; touch target/CACHEDIR.TAG target/binary",
    "tagged cache swept in": f"umask 002; mkdir t; touch t/CACHEDIR.TAG t/binary; {COMMIT}",
    "the tracker's files": "mkdir -p .agents/pm; echo {} > .agents/pm/settings.json",
    "submodule commit of the same content": "cd lib; git commit -q --allow-empty -m empty",
    "a sync's bundle swept in": f"touch {2:032}.pmb; {COMMIT}",
    "garbage collection": "git gc -q",
}
STALE = {
    "source edit": "echo >> header.py",
    "committed edit": f"echo >> header.py; {COMMIT}",
    "data file edit": "echo b >> data.sql",
    "same size and time": SAME_SIZE,
    "line ends under text=auto": "printf 'a\\r\\n' > data.sql; git add -A",
    "assume-unchanged": "git update-index --assume-unchanged data.sql; echo b > data.sql",
    "skip-worktree": "git update-index --skip-worktree data.sql; echo b > data.sql",
    "mode under core.fileMode=false": "git config core.fileMode false; chmod +x data.sql",
    "group write": "chmod g+w data.sql",
    "group write on a tracked cache": "chmod g+w .hypothesis/tracked",
    "private mode": "chmod 600 data.sql",
    "new untracked file": "echo x > conftest.py",
    "new empty file": "touch __init__.py",
    "name that is not UTF-8": "touch \"$(printf 'a\\377')\"",
    "untracked file edit": "echo more >> untracked.txt",
    "untracked file removed": "git clean -fq",
    "tracked file removed": "rm data.sql",
    "rename": "git mv data.sql other.sql",
    "link retargeted": "ln -sf data.sql link",
    "file replaced by a link": "mv data.sql ../moved; ln -s ../moved data.sql",
    "file replaced by a folder": "rm data.sql; mkdir data.sql; touch data.sql/x",
    "stash": "git stash -q",
    "tracked file in a cache folder": "echo changed > .hypothesis/tracked",
    "tracked bundle removed": "rm *.pmb",
    "submodule edit": "echo 2 > lib/lib.txt",
    "new file in a submodule": "touch lib/new",
    "submodule removed": "git submodule deinit -q -f lib",
    "nested repository": "git init -q nested; touch nested/file",
}


@pytest.mark.parametrize("change", [*VERIFIED, *STALE])
def test_each_change_gets_its_verdict(make_project, change):
    project = make_project(SETUP)
    project.begin(new_task="Task")
    project.run()
    project.fact()

    project.sh((VERIFIED | STALE)[change])

    assert project.verdicts() == ["verified" if change in VERIFIED else "stale"]


def test_worktrees_of_a_bare_repository_share_facts_and_judge_their_own_content(make_project):
    origin = make_project()
    origin.sh(
        "git clone -q --bare . ../bare; cd ../bare; git worktree add ../a; git worktree add ../b"
    )
    a, b = origin.seen_from("../a"), origin.seen_from("../b")
    a.begin(new_task="Task")
    a.run()
    a.fact()
    assert b.verdicts() == ["verified"]

    b.sh("echo >> header.py")

    assert (a.verdicts(), b.verdicts()) == (["verified"], ["stale"])
    assert origin.list_tasks().total == 0


def test_the_group_write_bit_counts_only_where_the_run_was_made(proved):
    proved.sh("chmod g-w *.py")
    proved.run()
    proved.checkpoint(reaffirm=[1], next="Go on.")
    proved.sh("umask 002; git worktree add -q ../other; cp -r . ../copy; chmod g+w ../copy/*.py")
    assert proved.seen_from("../other").verdicts() == ["verified"]
    assert proved.seen_from("../copy").verdicts() == ["verified"]

    proved.sh("chmod g+w header.py")
    assert "changed since: 「header.py」\n#1 fact stale" in proved.pack()
    assert proved.rerun(echo=(None, None)).reaffirmed == "#1"


def test_memory_begun_without_git_survives_git_init_and_the_first_commit(make_project):
    project = make_project("true")
    project.begin(new_task="Task")
    project.unittest()
    project.fact()
    project.host.close()

    project.sh("git init -q")
    assert project.seen_from().verdicts() == ["verified"]
    project.sh("git add -A; git commit -qm first; git clean -fdxq")
    assert project.seen_from().verdicts() == ["verified"]


def test_git_sees_nothing_of_it(make_project):
    project = make_project()
    look = "git --no-optional-locks status -s --ignored; git show-ref; cksum .git/index"
    before = project.sh(look)

    project.begin(new_task="Task")
    project.run()
    project.fact()
    project.pack()
    project.complete()

    assert project.sh(look) == before


def test_only_changed_files_are_read_again(proved, monkeypatch):
    time.sleep(0.1)
    proved.pack()
    read, real = [], probe._read
    monkeypatch.setattr(probe, "_read", lambda path: read.append(path) or real(path))

    proved.sh("cp -p header.py ../old; sed s/6/7/ ../old > header.py; touch -r ../old header.py")

    assert proved.verdicts() == ["stale"]
    assert list(map(os.path.basename, read)) == [b"header.py"]


def test_a_watch_narrows_what_stales_a_fact_and_the_pack_says_so(project):
    project.run()
    project.fact(watch=["**/header.py"])

    project.sh("echo >> test_header.py")
    assert project.verdicts() == ["verified"]
    assert "watches only 「**/header.py」" in project.pack()
    project.sh("mkdir new; touch new/header.py")
    assert project.verdicts() == ["stale"]


def test_a_broken_index_confirms_nothing(proved):
    proved.sh("echo junk > .git/index")

    assert proved.verdicts() == ["unconfirmed"]
    assert "Cannot: complete the Task (workspace_unavailable)" in proved.pack()
    with pytest.raises(Problem, match="workspace_unavailable"):
        proved.complete()


def test_a_new_file_beside_a_tag_that_was_already_tracked_is_content(project):
    project.sh(f"mkdir t; touch t/CACHEDIR.TAG; {COMMIT}")
    project.run()
    project.fact()
    project.sh("touch t/new.py")
    assert project.verdicts() == ["stale"]


def test_a_repository_is_still_read_where_git_is_not_installed(proved, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert proved.verdicts() == ["verified"]

    (proved.folder / "new.py").touch()

    assert proved.verdicts() == ["stale"]


def test_a_ledger_that_came_with_a_clone_is_not_adopted(make_project):
    origin = make_project("true")
    origin.begin(new_task="Theirs")
    origin.host.close()
    origin.sh("git init -q; git add -f .memprove; git commit -qm first; git clone -q . ../clone")

    assert origin.seen_from("../clone").list_tasks().total == 0
