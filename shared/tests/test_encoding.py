import datetime
import enum
import hashlib
import uuid

import pytest
import rfc8785
from hypothesis import given, settings, strategies as st

from pm_digest import JsonError, canonical, digest, loads

SAFE = 2**53 - 1
# Keys from both sides of the surrogate range, where UTF-16 and code-point order differ.
keys = st.text() | st.text(alphabet="a\ud7ff\ue000\uffff\U00010000😀", max_size=3)
plain = st.none() | st.booleans() | st.integers(-SAFE, SAFE) | st.text()
floats = st.floats(allow_nan=False, allow_infinity=False)


def documents(scalars):
    return st.recursive(
        scalars, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=20
    )


@settings(derandomize=True, deadline=None, max_examples=400)
@given(documents(plain) | documents(plain | floats))
def test_bytes_are_those_of_the_reference_encoder(value):
    assert canonical(value) == rfc8785.dumps(value)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(documents(plain))
def test_reading_undoes_encoding(value):
    assert loads(canonical(value)) == value


def test_every_character_is_escaped_as_the_reference_does():
    text = "".join(chr(n) for n in range(0x11000) if not 0xD800 <= n < 0xE000)
    assert canonical(text) == rfc8785.dumps(text)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"\uffff": 1, "😀": 2}, '{"😀":2,"\uffff":1}'),
        ([1e21, 1e-7, -0.0, 100.0, 0.000001], "[1e+21,1e-7,0,100,0.000001]"),
        ({"b": (1, True), "a": None}, '{"a":null,"b":[1,true]}'),
    ],
)
def test_known_encodings(value, expected):
    assert canonical(value) == expected.encode()
    assert digest(value) == hashlib.sha256(expected.encode()).hexdigest()


cycle = []
cycle.append(cycle)
Colour = enum.Enum("Colour", "red")


@pytest.mark.parametrize(
    "value",
    [
        *(float("nan"), float("inf"), SAFE + 1, -SAFE - 1, "\ud800", {"\ud800": 1}, {1: 2}),
        *(datetime.date(2030, 1, 1), uuid.UUID(int=0), Colour.red, b"bytes", {1}, cycle),
    ],
)
def test_what_json_cannot_hold_is_refused_at_any_depth(value):
    for holder in (value, [value], {"a": {"b": value}}):
        with pytest.raises(JsonError):
            canonical(holder)


def test_floats_can_be_forbidden():
    assert canonical({"😀": [1]}, floats=False) == '{"😀":[1]}'.encode()
    with pytest.raises(JsonError, match="floats"):
        canonical({"a": [1.0]}, floats=False)


def test_plain_data_never_needs_the_slow_encoder(monkeypatch):
    monkeypatch.delattr(rfc8785, "dumps")
    assert canonical({"é\uffff": [(1, None)], "a": {}}) == '{"a":{},"é\uffff":[[1,null]]}'.encode()
