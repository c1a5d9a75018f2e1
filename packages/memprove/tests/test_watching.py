import subprocess

import pytest
from hypothesis import given, settings, strategies as st

from memprove.rules.watching import Pattern, watches_any

seeded = settings(derandomize=True, deadline=None, max_examples=100)
PATHS = ["a.py", "ab", "b/a.py", "b/b/b.txt", "b/a/ab", "a/b/a.py", "a/new\nline/b", "a/.b"]
NAMES = ["a", "b", "*", "**", "*.py", "a*", "?b", "[ab]", "[!a]", "[^b]*", "*a*", "a.py"]


def watched(*globs, among=PATHS):
    return [path for path in among if watches_any(globs, [path])]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watched")
    subprocess.run(["git", "init", "-q", folder], check=True)
    for path in PATHS:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    return folder


@seeded
@given(
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=3),
    st.sampled_from(["", "/"]),
)
def test_a_pattern_matches_what_git_would_ignore(repository, start, names, end):
    glob = start + "/".join(names) + end
    listed = subprocess.check_output(["git", "ls-files", "-zoi", "-x", glob], cwd=repository)

    assert sorted(watched(glob)) == sorted(listed.decode().split("\0")[:-1])


@seeded
@given(st.text("ab/\\*?[]!^-. \n#", min_size=1, max_size=10), st.sampled_from(PATHS))
def test_any_pattern_is_read_and_the_quick_look_loses_no_match(glob, path):
    pattern = Pattern(glob)
    assert watches_any([glob], [path]) == (pattern.matches(path) and not pattern.excludes)


def test_the_last_pattern_to_match_decides():
    assert watched("*.py", "!b/") == ["a.py"]
    assert watched("!b/", "/a.py", "b/*.py") == ["a.py", "b/a.py"]
    assert watched("*.py", "!b/", "/a/") == ["a.py", *PATHS[-3:]]
    assert watched() == PATHS and not watches_any((), [])


def test_a_path_as_a_shell_or_windows_spells_it_is_a_pattern():
    assert watched("./a.py") == ["a.py"] and watched(r".\b\*.py") == ["b/a.py"]
    assert watched("app/[id].tsx", among=["app/[id].tsx", "app/x.tsx"]) == ["app/[id].tsx"]


def test_many_stars_do_not_explode():
    assert not watched("*a" * 100 + "?", "**/*a*/" * 30 + "[b]", among=["a" * 99, "a/" * 200])
