import os
import shutil
import signal
import sys
import time
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

import memprove
from memprove import Problem
from pm_core import Refusal

PASSED = "echo '1 passed in 0.01s'"
TOKEN = "ghp_" + "a1B2" * 9


def test_a_first_pytest_needs_no_gitignore_and_names_its_cases(project):
    recorded = project.run(sys.executable, "-m", "pytest", "-qq", "-p", "no:hypothesispytest")
    project.fact(cases=["test_header.py::HeaderTest::test_wrong_magic_is_refused"])

    assert (recorded.status, recorded.tests, project.verdicts()) == ("PASS", 3, ["verified"])
    with pytest.raises(Problem, match="not among"):
        project.fact(cases=["magic_is_refused"])


def test_stale_bytecode_cannot_produce_a_pass(project):
    assert project.unittest().status == "PASS"
    assert list(project.folder.glob("__pycache__/header.*.pyc"))

    project.sh("cp -p header.py ../old; sed s/PM/QM/ ../old > header.py; touch -r ../old header.py")

    assert project.unittest().status == "FAIL"


def test_an_upgrade_stales_a_python_command_with_its_own_reason(project, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [site] = (tmp_path / "env").glob("lib/*/site-packages")
    (site / "lib-1.0.dist-info").mkdir()
    project.run("env", "A=1", str(tmp_path / "env/bin/python"), "-m", "unittest")
    project.fact()

    (site / "lib-1.0.dist-info").rename(site / "lib-2.0.dist-info")

    assert "(in_progress): stale (environment_changed)" in project.pack()


@pytest.mark.parametrize(
    ("script", "options", "status"),
    [
        ("echo 'no tests ran in 0.01s'", {"test_format": "pytest"}, "NOT_RUN"),
        ("echo '2 skipped in 0.01s'", {"test_cases": 5}, "NOT_RUN"),
        ("true", {"test": True}, "NOT_RUN"),
        ("echo '1 failed, 1 passed in 0.01s'", {"test": True}, "FAIL"),
        (f"{PASSED}; exit 3", {"test": True}, "FAIL"),
        (PASSED, {}, "PASS"),
    ],
)
def test_only_a_passing_test_run_supports_a_fact(project, script, options, status):
    assert project.run("sh", "-c", script, **options).status == status
    with pytest.raises(Problem):
        project.fact()


def test_a_count_that_is_given_shows_as_self_reported(project):
    project.run("true", test_cases=4)
    project.fact()

    assert project.pack().count("self-reported") == 2


def test_a_report_counts_only_if_the_run_wrote_it_and_is_not_content(proved):
    cases = '<testcase classname="C" name="a"/><testcase name="b"><skipped/></testcase>'
    write = f"echo '<testsuite>{cases}</testsuite>' > out.xml"

    recorded = proved.run("sh", "-c", write, reports=["*.xml"])
    proved.fact(cases=["C.a"])

    assert (recorded.tests, proved.verdicts()) == (1, ["verified", "verified"])
    assert proved.run("true", reports=["*.xml"]).status == "NOT_RUN"


def test_a_later_failure_overrules_a_pass_but_only_in_the_same_folder(project):
    argv = "sh", "-c", f"{PASSED}; test ! -e {project.folder}/../broken"
    project.run(*argv, test=True)
    project.fact()
    project.sh("mkdir sub; touch ../broken")

    project.run(*argv, test=True, cwd="sub")
    assert project.verdicts() == ["verified"]
    project.run(*argv, test=True)
    assert project.verdicts() == ["unconfirmed"]
    project.sh("rm ../broken")
    project.run(*argv, test=True)
    assert project.verdicts() == ["verified"]


def test_rerun_reaffirms_under_the_same_number_only_what_still_passes(project):
    project.unittest()
    project.fact()
    project.fact(cases=["test_wrong_magic_is_refused"])
    project.sh("cp test_header.py ../old; sed s/test_wrong/wrong/ ../old > test_header.py")

    done = project.rerun(echo=(None, None))

    assert (len(done.runs), done.reaffirmed, done.unverified) == (1, "#1", "#3")
    project.sh("cp ../old test_header.py")
    assert project.verdicts() == ["verified", "verified"]


def test_a_copied_ledger_reruns_nothing(proved, tmp_path):
    shutil.copytree(proved.folder, tmp_path / "copy")
    copy = proved.seen_from("../copy")
    copy.sh("echo >> header.py")

    done = copy.rerun()

    assert (done.runs, done.foreign) == ([], "#1")


def test_credentials_are_refused_in_statements_and_masked_in_output(project, monkeypatch):
    monkeypatch.setenv("LEAK", TOKEN)
    project.run("sh", "-c", f"echo seen $LEAK; {PASSED}", test=True)
    for write in (lambda: project.fact(TOKEN), lambda: project.run("echo", TOKEN)):
        with pytest.raises(Refusal, match="credential"):
            write()

    stored = b"".join(p.read_bytes() for p in project.folder.glob(".git/memprove/ledger.db*"))
    assert b"seen [credential]" in stored and TOKEN.encode() not in stored


@pytest.mark.parametrize(
    ("setup", "prefix"),
    [
        ("mv value.py real.txt; ln -s real.txt value.py", ()),
        ("true", ("env", "PYTHONPYCACHEPREFIX=../mirror")),
    ],
)
def test_bytecode_of_a_link_or_in_a_mirror_cannot_produce_a_pass(project, setup, prefix):
    project.sh(f"echo 'ok = 1' > value.py; {setup}")
    argv = *prefix, sys.executable, "-S", "-c", "import value; assert value.ok"
    assert project.run(*argv, test_cases=1).status == "PASS"

    project.sh("cp -pL value.py ../old; echo 'ok = 0' > value.py; touch -r ../old value.py")

    assert project.run(*argv, test_cases=1).status == "FAIL"


@pytest.mark.parametrize("failure", ["1 failed in 0.01s", "Tests: 1 failed, 1 total"])
def test_a_script_cannot_hide_one_runners_failure_behind_anothers_pass(project, failure):
    script = f"echo '{failure}'; echo '2 passed in 0.01s'"
    assert project.run("sh", "-c", script, test=True).status == "FAIL"


def test_the_pack_never_offers_a_reaffirmation_that_would_be_refused(project):
    project.sh("echo 'a.py::test_a PASSED' > said")
    argv = "sh", "-c", "cat said; echo '1 passed in 0.01s'"
    project.run(*argv, test=True)
    project.fact(cases=["test_a"])
    project.fact()
    project.sh("echo 'a.py::test_b PASSED' > said")
    project.run(*argv, test=True)

    pack = project.pack()

    assert "No rerun needed: r2 passed; reaffirm #3\n" in pack and "would confirm #1;" in pack
    with pytest.raises(Problem, match="evidence_stale"):
        project.checkpoint(reaffirm=[1], next="Go on.")
    assert "cases 「test_a」" in pack


def test_a_file_that_a_report_overwrites_stays_content(project):
    write = "echo '<testsuite><testcase name=\"a\"/></testsuite>' | tee out.xml > $0"
    project.sh("echo '<settings/>' > config.xml")

    statuses = [
        project.run("sh", "-c", write, name, reports=["*.xml"]).status
        for name in ("out.xml", "out.xml", "config.xml")
    ]

    assert statuses == ["PASS", "PASS", "DISTURBED"]


@pytest.mark.parametrize("glob", ["**/*.xml", "out/**", "o**t/deep/r.xml", "{}/out/*/r.xml"])
def test_reports_are_found_by_any_glob_among_looping_links(project, glob):
    project.sh("mkdir -p out/deep; ln -s . out/a; ln -s . out/b")
    write = "echo '<testsuite><testcase name=\"a\"/></testsuite>' > out/deep/r.xml"

    recorded = project.run("sh", "-c", write, reports=[glob.format(project.folder)])

    assert (recorded.status, recorded.tests) == ("PASS", 1)


def test_go_is_asked_to_name_its_tests_and_to_use_no_cached_result(project, monkeypatch):
    monkeypatch.setenv("GOFLAGS", "-race")
    script = 'test "$GOFLAGS" = "-v -count=1 -race" && echo "--- PASS: TestA (0s)"'

    assert project.run("sh", "-c", script, test_format="go").status == "PASS"


def test_output_is_whole_on_a_pipe_that_does_not_block(project):
    read, write = os.pipe()
    os.set_blocking(write, False)
    with open(read, "rb") as reader, ThreadPoolExecutor() as pool:
        echoed = pool.submit(lambda: time.sleep(0.3) or reader.read())
        memprove.run(project.host, ["head", "-c", "1000000", "/dev/zero"], echo=(write, None))
        os.close(write)

        assert len(echoed.result()) == 1_000_000


def test_a_reader_that_went_away_does_not_stop_the_tests(project):
    read, write = os.pipe()
    os.close(read)

    recorded = memprove.run(project.host, ["sh", "-c", PASSED], echo=(write, None), test=True)

    os.close(write)
    assert recorded.status == "PASS"


@pytest.mark.parametrize(("ending", "ran"), [("exit 255", 2), ("kill -INT $PPID; sleep 1", 1)])
def test_only_a_signal_stops_a_rerun(project, ending, ran):
    project.run("sh", "-c", f"if test -e broken; then {ending}; fi", test_cases=1)
    project.fact()
    project.run()
    project.fact()
    project.sh("touch broken")
    kept = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert len(project.rerun(echo=(None, None)).runs) == ran
    finally:
        signal.signal(signal.SIGINT, kept)


@pytest.mark.parametrize("cwd", ["..", os.fsdecode(b"caf\xe9")])
def test_a_folder_that_could_not_be_recorded_is_refused_before_anything_runs(project, cwd):
    (project.folder / cwd).mkdir(exist_ok=True)

    with pytest.raises(Refusal, match="invalid_input: cwd"):
        project.run("touch", "ran", cwd=cwd)

    assert not (project.folder / cwd / "ran").exists()


@pytest.mark.parametrize("program", ["./check", "./uv"])
def test_a_script_or_a_project_runner_leads_to_its_python(project, program):
    venv.create(project.folder / ".venv", symlinks=True)
    project.sh(
        "echo .venv > .gitignore; echo '#!/bin/sh' > uv;"
        'echo "#!$PWD/.venv/bin/python" > check; chmod +x uv check'
    )
    project.run(program, test_cases=1)
    project.fact()

    project.sh("cd .venv/lib/*/site-packages; mkdir new-1.0.dist-info")

    assert "stale (environment_changed)" in project.pack()


def test_a_build_that_goes_by_times_sees_a_file_that_came_back_with_an_old_one(project):
    def make():
        script = "test ../built -nt source || cp source ../built; grep -q good ../built"
        return project.run("sh", "-c", script, test_cases=1).status

    project.sh("echo good > source; echo bad > ../backup; touch -d 2001-01-01 source ../backup")
    untouched = (project.folder / "header.py").stat().st_mtime_ns
    assert make() == "PASS"

    project.sh("mv ../backup source")

    assert make() == "FAIL"
    assert (project.folder / "header.py").stat().st_mtime_ns == untouched
