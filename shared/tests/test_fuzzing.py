"""Mangled input ends in a value or a refusal. `PM_FUZZ` multiplies the examples."""

import json
import os

from hypothesis import given, settings, strategies as st

from pm_digest import JsonError, PointerError, canonical, loads, pointer, resolve

fuzz = settings(
    derandomize=True, deadline=None, max_examples=200 * int(os.environ.get("PM_FUZZ", 1))
)
DOCUMENT = {"a/b": [10, {"~1": -0.5}, None], "é": "😀\n", "": {"0": True}}
PIECES = ["\\ud800", "NaN", "e999", "9" * 17, '"é":1,', "[" * 70, "~", "/", "-", "\ufeff", "\ud800"]
edits = st.lists(
    st.tuples(st.integers(0, 99), st.integers(0, 3), st.sampled_from(PIECES) | st.text(max_size=2)),
    max_size=3,
)


def mangled(text, edits):
    for place, dropped, added in edits:
        at = place % (len(text) + 1)
        text = text[:at] + added + text[at + dropped :]
    return text


@fuzz
@given(edits, st.booleans())
def test_whatever_is_read_means_the_same_to_another_parser_and_can_be_digested(edits, as_bytes):
    text = mangled(json.dumps(DOCUMENT, ensure_ascii=False), edits)
    given = text.encode(errors="surrogatepass") if as_bytes else text
    try:
        value = loads(given)
    except JsonError as error:
        assert len(str(error)) < 80
    else:
        assert value == json.loads(given) == json.loads(canonical(value))


@fuzz
@given(st.sampled_from(["/a~1b/1/~01", "//0", "/a~1b/2"]), edits)
def test_only_a_values_own_pointer_finds_it(path, edits):
    def places(value, *steps):
        yield pointer(*steps), value
        if isinstance(value, dict | list):
            for step in value if isinstance(value, dict) else range(len(value)):
                yield from places(value[step], *steps, step)

    path, known = mangled(path, edits), dict(places(DOCUMENT))
    try:
        assert resolve(DOCUMENT, path) == known[path]
    except PointerError:
        assert path not in known
