import pytest

from pm_digest import MAX_DEPTH, JsonError, PointerError, loads, pointer, resolve


@pytest.mark.parametrize(
    ("text", "fault", "where"),
    [
        ('{"a": {"b": 1, "b": 1}}', "twice", "/a/b"),
        ("[0, NaN]", "NaN", "/1"),
        ("[-Infinity]", "infinite", "/0"),
        ("[1e999]", "infinite", "/0"),
        ('{"a": "\\ud800"}', "surrogate", "/a"),
        ('{"a": {"\\udfff": 1}}', "surrogate", "/a"),
        ("[9007199254740992]", "too large", "/0"),
        pytest.param("9" * 5000, "too large", "", id="digits"),
        ("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "deep", "/0" * MAX_DEPTH),
        pytest.param("[" * 200_000, "deep", "", id="brackets"),
        (b'"\xff"', "UTF-8", ""),
    ],
)
def test_ambiguous_json_is_refused_with_its_place(text, fault, where):
    with pytest.raises(JsonError, match=fault) as caught:
        loads(text)
    assert caught.value.pointer == where


def test_a_syntax_error_has_a_line_and_column():
    with pytest.raises(JsonError) as caught:
        loads('{\n  "a": oops}')
    assert (caught.value.line, caught.value.column) == (2, 8)


def test_values_at_the_limits_are_read():
    text = b'\xef\xbb\xbf[-9007199254740991, 0.5, "\\ud83d\\ude00"]'
    assert loads(text) == [1 - 2**53, 0.5, "😀"]
    assert resolve(loads("[" * MAX_DEPTH + "]" * MAX_DEPTH), "/0" * (MAX_DEPTH - 1)) == []


DOCUMENT = {"": 0, "a/b": [10, {"~1": 20}], "n": None, "~2": 0}


@pytest.mark.parametrize(
    ("steps", "path", "value"),
    [
        ((), "", DOCUMENT),
        (("",), "/", 0),
        (("n",), "/n", None),
        (("a/b", 1, "~1"), "/a~1b/1/~01", 20),
    ],
)
def test_pointers_are_written_and_followed(steps, path, value):
    assert pointer(*steps) == path
    assert resolve(DOCUMENT, path) == value


@pytest.mark.parametrize("path", ["n", "/~2", "/x", "/n/0", "/a~1b/2", "/a~1b/01", "/a~1b/-"])
def test_a_pointer_to_nothing_is_refused(path):
    with pytest.raises(PointerError):
        resolve(DOCUMENT, path)


def test_bytes_are_never_guessed_to_be_another_encoding():
    with pytest.raises(JsonError):
        loads("[1]".encode("utf-16"))
